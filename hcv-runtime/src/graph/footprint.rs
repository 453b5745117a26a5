//! The part of an image that a tile needs.

use super::{Input, Stage};
use std::array::from_fn;
use std::ops::Range;

/// For a tile `start..end` of a unit: on each axis, from `start * scale / divisor - margin` to
/// `(end - 1) * scale / divisor + margin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub scale: [usize; 3],
    /// Over 1 only for what is upsampled.
    pub divisor: [usize; 3],
    pub margin: [usize; 3],
}

impl Footprint {
    pub const TILE: Footprint = Footprint { scale: [1; 3], divisor: [1; 3], margin: [0; 3] };

    /// The footprint of one input of the stage that has this one.
    pub fn through(self, stage: &Stage, input: &Input) -> Footprint {
        let stride = stage.stride();
        let factor = stage.upsample();
        let reach = stage.reach(input);
        // The stride multiplies a coordinate that was rounded down, so the product can be that much less.
        let rounding = |axis: usize| if self.divisor[axis] > 1 { stride[axis] - 1 } else { 0 };
        Footprint {
            scale: from_fn(|axis| self.scale[axis] * stride[axis]),
            divisor: from_fn(|axis| self.divisor[axis] * factor[axis]),
            margin: from_fn(|axis| {
                (self.margin[axis] * stride[axis]).div_ceil(factor[axis]) + rounding(axis) + reach[axis]
            }),
        }
    }

    /// The same part of an image, with its scale in lowest terms.
    pub fn reduced(self) -> Footprint {
        fn common(a: usize, b: usize) -> usize {
            if b == 0 { a } else { common(b, a % b) }
        }
        let common: [usize; 3] = from_fn(|axis| common(self.scale[axis], self.divisor[axis]));
        let [scale, divisor] = [self.scale, self.divisor].map(|terms| from_fn(|axis| terms[axis] / common[axis]));
        Footprint { scale, divisor, ..self }
    }

    pub fn is_scaled(self) -> bool {
        self.scale != self.divisor
    }

    /// Whether it has just the tile's own coordinates on an axis.
    pub fn is_in_step(self, axis: usize) -> bool {
        self.margin[axis] == 0 && self.scale[axis] == self.divisor[axis]
    }

    /// The last coordinate that a tile needs once it has come this far on one axis.
    pub fn front(self, axis: usize, at: isize) -> isize {
        let scaled = at * self.scale[axis] as isize;
        // Tiles ask this for every row, and a division would be most of the time.
        let center = if self.divisor[axis] == 1 { scaled } else { scaled.div_euclid(self.divisor[axis] as isize) };
        center + self.margin[axis] as isize
    }

    /// The footprint that covers both, if they advance together.
    pub fn union(self, other: Footprint) -> Option<Footprint> {
        let margin = from_fn(|axis| self.margin[axis].max(other.margin[axis]));
        ((self.scale, self.divisor) == (other.scale, other.divisor)).then_some(Footprint { margin, ..self })
    }

    /// The coordinates for a tile's own on one axis. They may reach outside the image.
    pub fn reach(self, axis: usize, tile: &Range<usize>) -> Range<isize> {
        let [first, last] = [tile.start, tile.end - 1].map(|at| (at * self.scale[axis] / self.divisor[axis]) as isize);
        first - self.margin[axis] as isize..last + self.margin[axis] as isize + 1
    }

    /// The greatest extent on one axis for a tile of `size`.
    pub fn extent(self, axis: usize, size: usize) -> usize {
        ((size - 1) * self.scale[axis]).div_ceil(self.divisor[axis]) + 2 * self.margin[axis] + 1
    }

    pub fn volume(self, tile: [usize; 3]) -> usize {
        (0..3).map(|axis| self.extent(axis, tile[axis])).product()
    }
}
