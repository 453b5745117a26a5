use hcv::prelude::*;

#[mapreduce(sum)]
fn kernel(v: f32) -> bool {
    v > 0.0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image);
    let _ = kernel::STATS.loads;
}
