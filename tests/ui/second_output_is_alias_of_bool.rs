use hcv::prelude::*;

type Flag = bool;

#[map]
fn kernel(v: f32) -> (f32, Flag) {
    (v, v > 0.5)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let (values, flags) = kernel::apply(&image);
    let _ = (values.to_vec(), flags.to_vec());
}
