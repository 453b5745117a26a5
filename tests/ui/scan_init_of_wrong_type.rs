use hcv::prelude::*;

#[scan(axis = y, init = 0)]
fn running(sum: f32, v: f32) -> (f32, f32) {
    (sum + v, sum)
}

fn main() {}
