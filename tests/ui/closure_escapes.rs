use hcv::prelude::*;

#[helper]
fn scaler(gain: f32) -> impl Fn(f32) -> f32 {
    move |v| v * gain
}

fn main() {
    let _ = scaler(2.0)(1.0);
}
