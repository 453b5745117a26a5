use hcv::prelude::*;

struct Gain {
    by: f32,
}

#[map]
fn kernel(v: f32) -> f32 {
    let gain = Gain { by: 2.0 };
    v * gain.by
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
