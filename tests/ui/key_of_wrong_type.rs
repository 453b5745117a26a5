use hcv::prelude::*;

#[mapreduce(sum, by_key)]
fn kernel(v: u8) -> (u8, u32) {
    (v, 1)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply([8, 1], &image).to_vec();
    let _ = kernel::STATS.loads;
}
