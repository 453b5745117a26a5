use hcv::prelude::*;

#[stencil(radius = reach + 1)]
fn kernel(w: Window<f32>, #[param] reach: i32) -> f32 {
    w.at(reach + 1, 0)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image, 1).to_vec();
    let _ = kernel::STATS.loads;
}
