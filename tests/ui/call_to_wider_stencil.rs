use hcv::prelude::*;

#[stencil(radius = 2)]
fn far(w: Window<f32>) -> f32 {
    w.at(2, 0)
}

#[stencil(radius = 1)]
fn kernel(w: Window<f32>) -> f32 {
    far(w)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
