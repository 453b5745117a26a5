use hcv::prelude::*;

#[mapreduce(sum, axis = t)]
fn total(v: u32) -> u32 {
    v
}

fn main() {}
