use hcv::prelude::*;

#[derive(Clone, Copy, Data)]
struct Gain(f32);

impl std::ops::Mul<f32> for Gain {
    type Output = f32;

    fn mul(self, v: f32) -> f32 {
        self.0 * v
    }
}

#[map]
fn kernel(v: f32) -> f32 {
    Gain(v) * v + 1.0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
