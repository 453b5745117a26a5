use hcv::prelude::*;

#[stencil(radius = 0, stride = 3, upsample = 2)]
fn resample(w: Window<u8>) -> u8 {
    w.center()
}

fn main() {}
