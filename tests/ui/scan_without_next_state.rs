use hcv::prelude::*;

#[scan(axis = y, init = 0)]
fn running(sum: u32, v: u32) -> u32 {
    sum + v
}

fn main() {}
