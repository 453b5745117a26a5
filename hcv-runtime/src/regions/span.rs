//! Parts of an image: a box, or the image with its middle cut out.
//!
//! A window that wraps reads at both edges. Its part keeps both, so the border applies to it as to the whole.

use crate::data::{Border, Shape};
use crate::graph::Region;
use std::array::from_fn;
use std::ops::Range;

/// One or two runs of coordinates on one axis, in order and apart. A second run that is absent is empty.
#[derive(Clone, Copy, PartialEq)]
pub struct Span([[usize; 2]; 2]);

/// Every combination of the coordinates of three spans. It is never empty.
#[derive(Clone, Copy, PartialEq)]
pub struct Area(pub [Span; 3]);

impl Span {
    pub fn of(run: Range<usize>) -> Span {
        Span([[run.start, run.end], [run.end; 2]])
    }

    /// What must be there for reads from `low` to `high` to give the pixels of the whole axis.
    pub fn read_by([low, high]: [i64; 2], size: usize, border: Border) -> Span {
        let size = size as i64;
        let clipped =
            |low: i64, high: i64| Span::of(low.clamp(0, size - 1) as usize..high.clamp(0, size - 1) as usize + 1);
        let (before, after) = match border {
            Border::Clamp | Border::Constant(_) => return clipped(low, high),
            Border::Mirror | Border::Reflect => (clipped(0, -low), clipped(2 * size - 2 - high, size)),
            Border::Wrap => (clipped(size + low, size), clipped(0, high - size)),
        };
        let folded = [(low < 0).then_some(before), (high >= size).then_some(after)];
        folded.into_iter().flatten().fold(clipped(low, high), Span::union)
    }

    pub fn runs(self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.0.into_iter().map(|[start, end]| start..end).filter(|run| !run.is_empty())
    }

    pub fn cover(self) -> Range<usize> {
        self.0[0][0]..self.0[1][1]
    }

    /// The length of the first run, and how many coordinates are left out after it.
    pub fn seam(self) -> (usize, usize) {
        (self.0[0][1] - self.0[0][0], self.0[1][0] - self.0[0][1])
    }

    pub fn length(self) -> usize {
        self.cover().len() - self.seam().1
    }

    /// The place of one of its coordinates among them all.
    pub fn local(self, at: usize) -> usize {
        at - self.0[0][0] - if at >= self.0[1][0] { self.seam().1 } else { 0 }
    }

    pub fn in_whole(self, local: usize) -> usize {
        let (seam, gap) = self.seam();
        self.0[0][0] + local + if local >= seam { gap } else { 0 }
    }

    /// Only the widest hole stays.
    pub fn union(self, other: Span) -> Span {
        if self == other {
            return self;
        }
        let mut runs = [self.0[0], self.0[1], other.0[0], other.0[1]];
        runs.sort_unstable();
        let (mut reached, mut hole) = (runs[0][1], 0..0);
        for [start, end] in runs {
            if start > reached + hole.len() {
                hole = reached..start;
            }
            reached = reached.max(end);
        }
        if hole.is_empty() {
            Span::of(runs[0][0]..reached)
        } else {
            Span([[runs[0][0], hole.start], [hole.end, reached]])
        }
    }

    pub fn map(self, change: impl Fn(Range<usize>) -> Span) -> Span {
        self.runs().map(change).reduce(Span::union).expect("a span is never empty")
    }
}

impl Area {
    pub fn of(region: &Region) -> Area {
        Area(region.clone().map(Span::of))
    }

    pub fn all(shape: Shape) -> Area {
        Area(shape.axes().map(|size| Span::of(0..size)))
    }

    pub fn from_fn(span: impl FnMut(usize) -> Span) -> Area {
        Area(from_fn(span))
    }

    pub fn shape(self) -> Shape {
        self.0.map(Span::length).into()
    }

    pub fn union(self, other: Area) -> Area {
        Area::from_fn(|axis| self.0[axis].union(other.0[axis]))
    }

    pub fn cover(self) -> Region {
        self.0.map(Span::cover)
    }

    pub fn boxes(self) -> impl Iterator<Item = Region> {
        let [columns, rows, slices] = self.0;
        let layer = move |z: Range<usize>| rows.runs().map(move |y| (y, z.clone()));
        slices.runs().flat_map(layer).flat_map(move |(y, z)| columns.runs().map(move |x| [x, y.clone(), z.clone()]))
    }

    /// A box inside it, in its own coordinates.
    pub fn local(self, region: &Region) -> Region {
        from_fn(|axis| {
            let start = self.0[axis].local(region[axis].start);
            start..start + region[axis].len()
        })
    }
}
