use hcv::prelude::*;

#[helper]
fn shout(v: f32) -> f32 {
    println!("{v}");
    v
}

#[map]
fn kernel(v: f32) -> f32 {
    shout(v) * 2.0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
