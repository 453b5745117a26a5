//! What the pixels of one label add up to.

use super::Region;
use super::outline::Outline;
use crate::channels::Channels;
use hcv::Scalar;
use std::array;
use std::ops::Add;

/// Moments of position are integers, so nothing cancels in the covariance of a small region far from the origin.
#[derive(Clone)]
pub(super) struct Sums<I> {
    area: u64,
    outline: Outline,
    first: [usize; 3],
    last: [usize; 3],
    positions: [u64; 3],
    products: [[i128; 3]; 3],
    min: I,
    max: I,
    /// Of the strips that have ended. Adding up each strip apart keeps the rounding of a large region small.
    total: I,
    strip_total: I,
    strip: usize,
}

/// The intensity whose channels are those of two others, combined.
#[inline]
fn combined<I: Channels<Channel = f64>>(a: I, b: I, combine: impl Fn(f64, f64) -> f64) -> I {
    I::from_channels(|channel| combine(a.channels()[channel], b.channels()[channel]))
}

impl<I: Channels<Channel = f64>> Sums<I> {
    pub fn none() -> Self {
        let all = |value: f64| I::from_channels(|_| value);
        Sums {
            area: 0,
            outline: Outline::default(),
            first: [usize::MAX; 3],
            last: [0; 3],
            positions: [0; 3],
            products: [[0; 3]; 3],
            min: all(f64::INFINITY),
            max: all(f64::NEG_INFINITY),
            total: all(0.0),
            strip_total: all(0.0),
            strip: 0,
        }
    }

    /// It holds a place until the real one is known.
    pub fn blank_region() -> Region<I> {
        Sums { first: [0; 3], ..Sums::none() }.region(0)
    }

    pub fn of_run<P: Channels>(first: [usize; 3], steps: &[u8], values: &[P]) -> Self {
        let ([x, y, z], area) = (first.map(|at| at as u64), values.len() as u64);
        let positions = [area * x + area * (area - 1) / 2, area * y, area * z];
        let [along_y, along_z] = [y, z].map(|at| positions.map(|sum| sum as i128 * at as i128));
        let squares_below = |end: u64| (end as i128 - 1) * end as i128 * (2 * end as i128 - 1) / 6;
        let along_x = [squares_below(x + area) - squares_below(x), along_y[0], along_z[0]];
        let last = [first[0] + values.len() - 1, first[1], first[2]];
        let products = [along_x, along_y, along_z];
        let mut sums: Self =
            Sums { area, outline: Outline::of(steps), first, last, positions, products, ..Sums::none() };
        for pixel in values {
            let v = I::from_channels(|channel| pixel.channels()[channel].cast());
            sums.min = combined(sums.min, v, f64::min);
            sums.max = combined(sums.max, v, f64::max);
            sums.total = combined(sums.total, v, f64::add);
        }
        sums
    }

    /// Runs come in raster order.
    #[inline]
    pub fn add(&mut self, other: &Self, strip: usize) {
        self.area += other.area;
        self.outline.add(other.outline);
        for axis in 0..3 {
            self.first[axis] = self.first[axis].min(other.first[axis]);
            self.last[axis] = self.last[axis].max(other.last[axis]);
            self.positions[axis] += other.positions[axis];
            self.products[axis].iter_mut().zip(other.products[axis]).for_each(|(sum, product)| *sum += product);
        }
        self.min = combined(self.min, other.min, f64::min);
        self.max = combined(self.max, other.max, f64::max);
        if strip != self.strip {
            self.total = combined(self.total, self.strip_total, f64::add);
            self.strip_total = I::from_channels(|_| 0.0);
            self.strip = strip;
        }
        self.strip_total = combined(self.strip_total, other.total, f64::add);
    }

    pub fn region(&self, label: u32) -> Region<I> {
        let area = self.area as f64;
        let covariance = |a: usize, b: usize| {
            let scaled =
                self.products[a][b] * self.area as i128 - self.positions[a] as i128 * self.positions[b] as i128;
            scaled as f64 / (area * area)
        };
        Region {
            label,
            area: self.area,
            perimeter: self.outline.length(),
            origin: self.first,
            shape: array::from_fn::<_, 3, _>(|axis| self.last[axis] - self.first[axis] + 1).into(),
            centroid: self.positions.map(|sum| sum as f64 / area),
            covariance: array::from_fn(|a| array::from_fn(|b| covariance(a, b))),
            min: self.min,
            max: self.max,
            mean: combined(self.total, self.strip_total, |ended, open| (ended + open) / area),
        }
    }
}
