use hcv::prelude::*;

#[derive(Clone, Copy, Data)]
struct Gain(f32);

#[helper]
impl PartialEq for Gain {
    fn eq(&self, other: &Gain) -> bool {
        (self.0 - other.0).abs() < 0.1
    }
}

#[map]
fn kernel(v: f32) -> bool {
    Gain(v) == Gain(1.0)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
