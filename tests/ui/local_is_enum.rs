use hcv::prelude::*;

#[derive(Clone, Copy)]
enum Mode {
    Fast,
    Exact,
}

#[map]
fn kernel(v: f32) -> f32 {
    let mode = if v > 0.5 { Mode::Fast } else { Mode::Exact };
    if let Mode::Fast = mode { v } else { v.sqrt() }
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
