//! Where a part of an image lies in the whole, so that a kernel on the part sees the coordinates of the whole.

use super::Shape;

/// It travels as a param of the type `[i32; 12]`, and so is no part of a graph.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Excerpt {
    /// What is added to the part's own coordinates.
    pub origin: [i32; 3],
    pub whole: [i32; 3],
    /// From this coordinate of its own on, the part lies a further `gap` along. A table has no gap.
    pub seam: [i32; 3],
    pub gap: [i32; 3],
}

impl Excerpt {
    pub fn all_of(shape: Shape) -> Excerpt {
        Excerpt { origin: [0; 3], whole: shape.axes().map(|size| size as i32), seam: [0; 3], gap: [0; 3] }
    }

    #[inline(always)]
    pub fn in_whole(&self, axis: usize, at: i32) -> i32 {
        at + self.origin[axis] + if at >= self.seam[axis] { self.gap[axis] } else { 0 }
    }
}
