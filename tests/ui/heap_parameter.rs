use hcv::prelude::*;

#[map]
fn kernel(v: f32, #[param] weights: Vec<f32>) -> f32 {
    v * weights[0]
}

fn main() {
    let _ = kernel::STATS.loads;
}
