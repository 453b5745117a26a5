use hcv::prelude::*;

#[scan(axis = x, init = 0)]
fn running(sum: u32, w: Window<u32>) -> (u32, u32) {
    (sum + w.center(), sum)
}

fn main() {}
