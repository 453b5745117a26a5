use hcv::prelude::*;

#[map]
fn kernel<T: Copy>(v: T) -> T {
    v
}

fn main() {
    let _ = kernel::apply(&Image::from_fn([4, 4], |_, _, _| 0u8));
    let _ = kernel::<u8>::STATS.loads;
}
