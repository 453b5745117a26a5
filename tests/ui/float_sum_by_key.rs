use hcv::prelude::*;

#[mapreduce(sum, by_key)]
fn kernel(v: f32) -> (u32, f32) {
    (v as u32, v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply([8, 1], &image).to_vec();
    let _ = kernel::STATS.loads;
}
