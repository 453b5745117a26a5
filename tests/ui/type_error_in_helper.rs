use hcv::prelude::*;

#[helper]
fn level(v: f32) -> u8 {
    v
}

#[map]
fn kernel(v: f32) -> u8 {
    level(v) + 1
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
