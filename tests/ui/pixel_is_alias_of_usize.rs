use hcv::prelude::*;

type Count = usize;

#[map]
fn kernel(v: f32) -> Count {
    v as usize
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
