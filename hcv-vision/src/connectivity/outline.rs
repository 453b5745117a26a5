//! The perimeter of a label, by Benkrid and Crookes's estimate, which scikit-image uses too.
//!
//! A label's outline is its pixels that share a side with something else. Each of those stands for a length that
//! follows from how many of its neighbours are on the outline too.

use hcv::prelude::*;
use std::f64::consts::SQRT_2;

/// A pixel's length is half a step to each of two neighbours. These count the straight and the diagonal halves.
const STRAIGHT: u8 = 1;
const DIAGONAL: u8 = 16;

/// The label on its outline, and 0 elsewhere.
#[stencil(radius = 1)]
fn outlines<L: Scalar>(w: Window<L>) -> L {
    let own = w.center();
    let is_inner = (w.at(-1, 0) == own) & (w.at(1, 0) == own) & (w.at(0, -1) == own) & (w.at(0, 1) == own);
    if is_inner { L::ZERO } else { own }
}

#[stencil(radius = 1)]
fn half_steps<L: Scalar>(w: Window<L>) -> u8 {
    let own = w.center();
    let count = |offsets: [(i32, i32); 4]| offsets.map(|(dx, dy)| (w.at(dx, dy) == own) as u8).into_iter().sum::<u8>();
    let sides = count([(-1, 0), (1, 0), (0, -1), (0, 1)]);
    let corners = count([(-1, -1), (1, -1), (-1, 1), (1, 1)]);
    match (sides, corners) {
        _ if own == L::ZERO => 0,
        (2 | 3, 0..=2) => 2 * STRAIGHT,
        (0, 2) | (1, 3) => 2 * DIAGONAL,
        (1, 1 | 2) => STRAIGHT + DIAGONAL,
        _ => 0,
    }
}

/// What each pixel adds to the outline of its label, for [`Outline::of`].
#[inline]
pub(super) fn steps(labels: &Image<u32>) -> Image<u8> {
    half_steps::apply(&outlines::apply(&labels.with_border(Border::Constant(0.0))))
}

/// In half steps, whose sums are exact.
#[derive(Clone, Copy, Default)]
pub(super) struct Outline {
    straight: u64,
    diagonal: u64,
}

impl Outline {
    #[inline]
    pub fn of(steps: &[u8]) -> Outline {
        Outline {
            straight: steps.iter().map(|steps| u64::from(steps % DIAGONAL)).sum(),
            diagonal: steps.iter().map(|steps| u64::from(steps / DIAGONAL)).sum(),
        }
    }

    #[inline]
    pub fn add(&mut self, other: Outline) {
        self.straight += other.straight;
        self.diagonal += other.diagonal;
    }

    #[inline]
    pub fn length(self) -> f64 {
        (self.straight as f64 + self.diagonal as f64 * SQRT_2) / 2.0
    }
}
