use hcv::prelude::*;

#[derive(Clone, Copy)]
pub enum Mode {
    Fast,
}

#[map]
fn kernel(v: f32, #[param] _mode: Mode) -> f32 {
    v
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image, Mode::Fast);
}
