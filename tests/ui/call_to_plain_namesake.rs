use hcv::prelude::*;

fn min(a: f32, b: f32) -> f32 {
    a + b
}

#[map]
fn kernel(v: f32) -> f32 {
    min(v, 1.0) * 2.0
}

fn main() {
    let _ = kernel::apply(&Image::from_fn([4, 4], |_, _, _| 0.0f32)).to_vec();
}
