use hcv::prelude::*;

#[stencil(radius = reach)]
fn kernel(w: Window<u8>, #[param] reach: i32) -> f32 {
    let mut sum = 0.0;
    for dx in -reach..=reach {
        let tap: f32 = w.at(dx, 0);
        sum += tap;
    }
    sum
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply(&image, 1).to_vec();
    let _ = kernel::STATS.loads;
}
