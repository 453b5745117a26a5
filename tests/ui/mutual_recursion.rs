use hcv::prelude::*;

#[helper]
fn even(n: u8) -> bool {
    n == 0 || odd(n - 1)
}

#[helper]
fn odd(n: u8) -> bool {
    n != 0 && even(n - 1)
}

#[map]
fn kernel(v: u8) -> u8 {
    even(v) as u8
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
