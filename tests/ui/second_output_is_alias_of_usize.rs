use hcv::prelude::*;

type Count = usize;

#[map]
fn kernel(v: f32) -> (f32, Count) {
    (v, v as usize)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0.0f32);
    let (values, counts) = kernel::apply(&image);
    let _ = (values.to_vec(), counts.to_vec());
}
