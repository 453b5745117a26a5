//! Roots of unity, with the same bits on every platform.

use std::f64::consts::FRAC_PI_2;

/// `exp(-2πi * turn / whole)`. The angle is reduced in integers, so whole quarter turns are exact.
#[inline]
pub(super) fn root(turn: usize, whole: usize) -> [f64; 2] {
    let quarters = (4 * turn + whole / 2) / whole;
    let rest = (4 * turn) as i64 - (quarters * whole) as i64;
    // Not the standard library's, whose last bit depends on the system.
    let (sin, cos) = libm::sincos(FRAC_PI_2 * (rest as f64 / whole as f64));
    match quarters % 4 {
        0 => [cos, -sin],
        1 => [-sin, -cos],
        2 => [-cos, sin],
        _ => [sin, cos],
    }
}

/// The inverse transform is not scaled.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

impl Direction {
    /// The turn or the frequency of the forward transform that stands for this one.
    #[inline]
    pub fn index(self, index: usize, whole: usize) -> usize {
        match self {
            Direction::Forward => index,
            Direction::Inverse => (whole - index) % whole,
        }
    }
}
