use hcv::prelude::*;

#[derive(Clone, Copy)]
struct Colour;

#[map]
fn kernel(_colour: Colour) -> u8 {
    0
}

fn main() {
    let _ = kernel::STATS.loads;
}
