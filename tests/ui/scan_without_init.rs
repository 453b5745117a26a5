use hcv::prelude::*;

#[scan(axis = x)]
fn running(sum: u32, v: u32) -> (u32, u32) {
    (sum + v, sum)
}

fn main() {}
