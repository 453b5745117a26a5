use hcv::prelude::*;

#[derive(Clone, Copy, Data)]
struct Gain(f32);

impl From<f32> for Gain {
    fn from(by: f32) -> Gain {
        Gain(by)
    }
}

#[map]
fn kernel(v: f32) -> f32 {
    let gains: [Gain; 1] = [v.into()];
    gains[0].0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
