use hcv::prelude::*;
use image::Rgb;

#[map]
fn kernel(Rgb([r, g, b]): Rgb<u8>) -> u8 {
    r.max(g).max(b)
}

fn main() {
    let _ = kernel::STATS.loads;
}
