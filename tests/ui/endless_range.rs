use hcv::prelude::*;

#[map]
fn kernel(v: i32) -> i32 {
    for i in 0.. {
        if i * i > v {
            return i;
        }
    }
    0
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0i32);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
