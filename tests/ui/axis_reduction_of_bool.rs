use hcv::prelude::*;

#[mapreduce(max, axis = z)]
fn any(v: u8) -> bool {
    v > 0
}

fn main() {}
