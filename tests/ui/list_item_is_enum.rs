use hcv::prelude::*;

#[derive(Clone, Copy, Data)]
struct Depth(Option<f32>);

#[map]
fn kernel(v: f32) -> Option<Depth> {
    Some(Depth((v > 0.0).then_some(v)))
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
