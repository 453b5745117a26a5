use hcv::prelude::*;

#[map]
fn kernel(v: f32) -> f32 {
    let curve = if v > 0.5 { |x: f32| x * x } else { |x: f32| x };
    curve(v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
