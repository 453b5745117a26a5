//! Helpers for kernels in this crate and in others.

use hcv::prelude::*;

const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

#[helper]
fn weigh(v: f32, tap: usize) -> f32 {
    v * WEIGHTS[tap]
}

/// A blur along the row, through a private helper and a private constant.
#[helper]
#[must_use]
pub fn smooth(w: Window<'_, f32>) -> f32 {
    weigh(w.at(-1, 0), 0) + weigh(w.center(), 1) + weigh(w.at(1, 0), 2)
}

/// The greatest of the channels.
#[helper]
#[must_use]
pub fn peak<T: Scalar, const N: usize>(channels: [T; N]) -> T {
    let mut best = channels[0];
    for channel in channels {
        if channel > best {
            best = channel;
        }
    }
    best
}

/// The sum of the row within `reach`.
#[helper]
#[must_use]
pub fn row_sum<T: Scalar>(w: Window<T>, reach: i32) -> T {
    let mut sum = T::ZERO;
    for dx in -reach..=reach {
        sum += w.at(dx, 0);
    }
    sum
}

/// The greatest common divisor.
#[helper]
#[must_use]
pub const fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
