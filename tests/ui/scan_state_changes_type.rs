use hcv::prelude::*;

#[scan(axis = y, init = 0)]
fn running(sum: u8, v: u32) -> (u32, u32) {
    (sum as u32 + v, v)
}

fn main() {}
