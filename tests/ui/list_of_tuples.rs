use hcv::prelude::*;

#[map]
fn kernel(v: u8, p: Pos) -> Option<(i32, i32)> {
    (v > 0).then_some((p.x, p.y))
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
