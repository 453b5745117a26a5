use hcv::prelude::*;

#[helper]
fn boxed<T: Scalar>(v: T) -> T {
    let held = Box::new(v);
    *held
}

#[map]
fn kernel(v: f32) -> f32 {
    boxed::<f32>(v) * boxed(v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
