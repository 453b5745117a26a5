use hcv::prelude::*;

#[helper]
fn product(a: f32, b: f32) -> f32 {
    a * b
}

#[mapreduce(combine = product, identity = 1u8)]
fn kernel(v: f32) -> f32 {
    v
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image);
    let _ = kernel::STATS.loads;
}
