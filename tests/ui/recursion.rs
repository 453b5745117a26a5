use hcv::prelude::*;

#[helper]
fn factorial(n: i32) -> i32 {
    if n < 2 { 1 } else { n * factorial(n - 1) }
}

#[map]
fn kernel(v: i32) -> i32 {
    factorial(v)
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0i32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
