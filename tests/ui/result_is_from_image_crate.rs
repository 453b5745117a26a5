use hcv::prelude::*;
use image::Rgb;

#[map]
fn kernel(v: u8) -> Rgb<u8> {
    Rgb([v, v, 0])
}

fn main() {
    let _ = kernel::apply(&Image::from_fn([4, 4], |_, _, _| 0u8));
}
