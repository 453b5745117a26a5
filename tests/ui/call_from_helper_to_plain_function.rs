use hcv::prelude::*;

fn half(v: f32) -> f32 {
    v / 2.0
}

#[helper]
fn quarter(v: f32) -> f32 {
    half(v) / 2.0
}

#[map]
fn kernel(v: f32) -> f32 {
    quarter(v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
