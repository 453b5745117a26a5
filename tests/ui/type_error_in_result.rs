use hcv::prelude::*;

#[map]
fn kernel(v: f32) -> u8 {
    v * 255.0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
