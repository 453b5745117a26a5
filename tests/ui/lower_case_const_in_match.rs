use hcv::prelude::*;

#[allow(non_upper_case_globals)]
const background: u8 = 7;

#[map]
fn kernel(v: u8) -> u8 {
    match v {
        background => 0,
        _ => 255,
    }
}

fn main() {
    let image = Image::from_fn([4, 4], |_, _, _| 0u8);
    let _ = kernel::apply(&image).to_vec();
    let _ = kernel::STATS.loads;
}
