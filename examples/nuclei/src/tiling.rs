//! How a field of view is cut into tiles.

use hcv::prelude::*;
use std::array::from_fn;

/// The pixels from `start` up to `end`, each as x and y.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Rect {
    pub start: [usize; 2],
    pub end: [usize; 2],
}

impl Rect {
    pub fn new(start: [usize; 2], Shape { width, height, .. }: Shape) -> Rect {
        Rect { start, end: [start[0] + width, start[1] + height] }
    }

    pub fn extent(self) -> [usize; 2] {
        from_fn(|axis| self.end[axis] - self.start[axis])
    }

    pub fn meet(self, other: Rect) -> Option<Rect> {
        let start = from_fn(|axis| self.start[axis].max(other.start[axis]));
        let end = from_fn(|axis| self.end[axis].min(other.end[axis]));
        (start[0] < end[0] && start[1] < end[1]).then_some(Rect { start, end })
    }

    /// The same pixels, counted from the start of `outer`.
    pub fn within(self, outer: Rect) -> Rect {
        Rect::new(from_fn(|axis| self.start[axis] - outer.start[axis]), self.extent().into())
    }

    pub fn cut<P: Pixel>(self, image: &Image<P>) -> Image<P> {
        image.crop([self.start[0], self.start[1], 0], self.extent())
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Tile {
    /// The pixels whose labels it decides. Each pixel is in one core.
    pub core: Rect,
    /// The core and its halo.
    pub reach: Rect,
    /// What is segmented, which covers the reach. All windows have one shape, so they share a plan and its buffers.
    /// Each starts on a pixel that halving the field keeps.
    pub window: Rect,
}

/// Tiles in raster order.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub area: Rect,
    pub halo: usize,
    core: [usize; 2],
}

impl Tiling {
    /// The cores are nearly equal, and at most `side` wide and high.
    pub fn new(area: Rect, side: usize, halo: usize) -> Tiling {
        let core = area.extent().map(|extent| extent.div_ceil(extent.div_ceil(side).max(1)).max(1));
        Tiling { area, halo, core }
    }

    fn counts(&self) -> [usize; 2] {
        from_fn(|axis| self.area.extent()[axis].div_ceil(self.core[axis]).max(1))
    }

    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    pub fn tile(&self, index: usize) -> Tile {
        let place = [index % self.counts()[0], index / self.counts()[0]];
        let [x, y] = [0, 1].map(|axis| {
            let (whole, core) = (self.area.extent()[axis], self.core[axis]);
            let own = [place[axis] * core, whole.min((place[axis] + 1) * core)];
            let reach = [own[0].saturating_sub(self.halo), whole.min(own[1] + self.halo)];
            let last_start = whole.saturating_sub(core + 2 * self.halo + 1) & !1;
            let start = (reach[0] & !1).min(last_start);
            [own, reach, [start, start + whole - last_start]].map(|ends| ends.map(|end| end + self.area.start[axis]))
        });
        let [core, reach, window] = from_fn(|at| Rect { start: [x[at][0], y[at][0]], end: [x[at][1], y[at][1]] });
        Tile { core, reach, window }
    }
}
