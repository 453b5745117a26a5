use hcv::prelude::*;

#[map]
fn kernel(v: u8) -> u8 {
    v.checked_add(1).unwrap_or(0)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
