//! An open loop, which `break` and `return` leave.

use hcv::prelude::*;

#[map]
pub fn escape_time(c: f32) -> u32 {
    let mut z = 0.0;
    let mut steps = 0;
    while steps < 100 {
        z = z * z + c;
        if z > 2.0 {
            return steps;
        }
        if z == c * c {
            break;
        }
        steps += 1;
    }
    u32::MAX
}
