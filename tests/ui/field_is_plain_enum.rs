use hcv::prelude::*;

#[derive(Clone, Copy)]
pub enum Mode {
    Fast,
    Exact,
}

#[derive(Clone, Copy, Data)]
struct Settings {
    mode: Mode,
    gain: f32,
}

#[map]
fn kernel(v: f32, #[param] settings: Settings) -> f32 {
    if let Mode::Fast = settings.mode { v } else { v * settings.gain }
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image, Settings { mode: Mode::Fast, gain: 1.0 }).to_vec();
    let _ = kernel::STATS.loads;
}
