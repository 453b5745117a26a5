use hcv::prelude::*;

#[mapreduce(sum, by_key, axis = x)]
fn count(v: u8) -> (u32, u32) {
    (v as u32, 1)
}

fn main() {}
