use hcv::prelude::*;

#[helper]
fn scale(v: f32, #[param] by: f32) -> f32 {
    v * by
}

#[map]
fn kernel(v: f32) -> f32 {
    scale(v, 2.0)
}

fn main() {
    let _ = kernel::STATS.loads;
}
