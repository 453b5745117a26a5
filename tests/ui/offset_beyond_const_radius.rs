use hcv::prelude::*;

const RADIUS: i32 = 1;

#[stencil(radius = RADIUS)]
fn kernel(w: Window<f32>) -> f32 {
    w.at(2, 0) + w.at(3, 0)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
