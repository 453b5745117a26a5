//! Which pixels touch.

/// Which pixels are neighbours. `Four` and `Eight` keep a volume's slices apart, and on a flat image `Six` and
/// `TwentySix` are the same as they.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// Pixels of a slice that share a side.
    Four,
    /// Pixels of a slice that share a side or a corner.
    Eight,
    /// Voxels that share a face.
    Six,
    /// Voxels that share a face, an edge or a corner.
    TwentySix,
}

impl Connectivity {
    pub(super) fn has_corners(self) -> bool {
        matches!(self, Connectivity::Eight | Connectivity::TwentySix)
    }

    pub(super) fn joins_slices(self, shape: hcv::Shape) -> bool {
        matches!(self, Connectivity::Six | Connectivity::TwentySix) && shape.depth > 1
    }

    /// The steps to each neighbour, in raster order.
    pub(super) fn steps(self, shape: hcv::Shape) -> Vec<[isize; 3]> {
        let all = (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1]);
        let is_neighbour = |step: &[isize; 3]| {
            let axes = step.iter().filter(|&&offset| offset != 0).count();
            (axes == 1 || (axes > 1 && self.has_corners())) && (step[2] == 0 || self.joins_slices(shape))
        };
        all.filter(is_neighbour).collect()
    }
}
