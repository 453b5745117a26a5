//! Branches: `match` with a guard, `&&`, and an `if` that only limits a value.

use hcv::prelude::*;

#[map]
pub fn classify(v: i16, mask: u8) -> i16 {
    match v {
        0 | 1 => -v,
        2..100 if mask != 0 && v % 2 == 0 => v >> 1,
        other => {
            if other > 170 {
                170
            } else {
                other
            }
        }
    }
}
