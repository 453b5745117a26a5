//! The part of an image that a tile needs.

use super::{Input, Stage};
use std::array::from_fn;
use std::ops::Range;

/// For a tile `start..end` of a unit: on each axis, from `start * scale / divisor - margin` to
/// `(end - 1) * scale / divisor + margin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub scale: [usize; 3],
    /// Over 1 only for a source that is upsampled.
    pub divisor: [usize; 3],
    pub margin: [usize; 3],
}

impl Footprint {
    pub const TILE: Footprint = Footprint { scale: [1; 3], divisor: [1; 3], margin: [0; 3] };

    /// The footprint of one input of the stage that has this one.
    pub fn through(self, stage: &Stage, input: &Input) -> Footprint {
        let stride = stage.stride();
        let divisor = stage.upsample();
        let reach = stage.reach(input);
        Footprint {
            scale: from_fn(|axis| self.scale[axis] * stride[axis]),
            divisor,
            margin: from_fn(|axis| (self.margin[axis] * stride[axis]).div_ceil(divisor[axis]) + reach[axis]),
        }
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
