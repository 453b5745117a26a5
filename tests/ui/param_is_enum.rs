use hcv::prelude::*;

#[derive(Clone, Copy)]
pub enum Mode {
    Fast,
    Exact,
}

#[map]
fn kernel(v: f32, #[param] mode: Mode) -> f32 {
    match mode {
        Mode::Fast => v,
        Mode::Exact => v.sqrt(),
    }
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image, Mode::Fast).to_vec();
    let _ = kernel::STATS.loads;
}
