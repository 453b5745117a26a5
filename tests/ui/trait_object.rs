use hcv::prelude::*;

trait Curve {
    fn at(&self, v: f32) -> f32;
}

impl Curve for f32 {
    fn at(&self, v: f32) -> f32 {
        self * v
    }
}

#[map]
fn kernel(v: f32, #[param] curve: &dyn Curve) -> f32 {
    curve.at(v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image, &2.0).to_vec();
    let _ = kernel::STATS.loads;
}
