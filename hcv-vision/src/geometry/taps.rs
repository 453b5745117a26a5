//! The old pixels that make up each new one along a resized axis, and their weights.
//!
//! Distances are whole numbers, in which an old pixel is `2 * to` wide and a new one `2 * from`. So a weight that
//! should be 0 is exactly that.

use super::interpolation::{Interpolation, KEYS};
use hcv::in_default_float_mode;
use hcv::prelude::*;
use std::f64::consts::PI;

/// A pass along x reads this many neighbours at a time.
pub(super) const RUN: usize = 4;

/// The longest period of weights that is looked for.
const KEPT: usize = 16;

pub(super) struct Taps {
    /// One row, with the first old pixel of each new one, and the old pixel that it weighs most.
    pub spans: Image<[i32; 2]>,
    /// A column for each new pixel, and a row for each tap.
    pub weights: Image<f32>,
    /// What each column adds up to.
    pub total: f32,
}

/// How one axis is resized.
#[derive(Clone, Copy)]
pub(super) struct Resampling {
    from: i64,
    to: i64,
    how: Interpolation,
}

impl Resampling {
    #[inline]
    pub fn new(from: usize, to: usize, how: Interpolation) -> Resampling {
        // Every filter leaves such an axis as it is, and this one does so with one tap.
        Resampling { from: from as i64, to: to as i64, how: if from == to { Interpolation::Area } else { how } }
    }

    /// The distance that is 1 to the filter.
    #[inline]
    fn unit(self) -> i64 {
        2 * if self.follows_border() { self.to } else { self.to.max(self.from) }
    }

    #[inline]
    fn follows_border(self) -> bool {
        matches!(self.how, Interpolation::Linear | Interpolation::Cubic)
    }

    /// The least distance from which all weights are 0.
    #[inline]
    fn reach(self) -> i64 {
        match self.how {
            Interpolation::Area => self.from + self.to,
            Interpolation::Cubic => 2 * self.unit(),
            Interpolation::Lanczos => 3 * self.unit(),
            _ => self.unit(),
        }
    }

    /// The first and the last old pixel within reach of a new one.
    #[inline]
    pub fn span(self, new: usize) -> [i64; 2] {
        let centre = (2 * new as i64 + 1) * self.from - self.to;
        let ends =
            [centre - self.reach() + 2 * self.to, centre + self.reach() - 1].map(|at| at.div_euclid(2 * self.to));
        if self.follows_border() { ends } else { ends.map(|end| end.clamp(0, self.from - 1)) }
    }

    /// A quick bound on the old pixels that a new one has.
    #[inline]
    pub fn most_taps(self) -> usize {
        (self.reach() as usize).div_ceil(self.to as usize)
    }

    /// The most old pixels that a new one has.
    #[inline]
    fn count(self) -> usize {
        (0..self.to as usize).map(|new| self.span(new)).map(|[first, last]| last - first + 1).max().unwrap_or(1)
            as usize
    }

    /// Fills in the weights of neighbouring old pixels, of which the first is at `distance`.
    #[inline]
    fn weigh(self, distance: i64, (turn_sine, turn_cosine): (f64, f64), weights: &mut [f64]) {
        let (step, unit) = (2 * self.to, self.unit());
        let per_unit = 1.0 / unit as f64;
        let distances = weights.iter_mut().zip((0..).map(|tap| distance + tap * step));
        if self.how == Interpolation::Lanczos {
            // One sine is turned from tap to tap. The other is that of three times its angle.
            let (mut sine, mut cosine) = libm::sincos(PI / 3.0 * per_unit * distance as f64);
            for (weight, distance) in distances {
                let angle = PI / 3.0 * per_unit * distance as f64;
                *weight = match distance.abs() {
                    0 => 1.0,
                    whole if whole == unit || whole == 2 * unit => 0.0,
                    _ => sine * sine * (3.0 - 4.0 * sine * sine) / (3.0 * angle * angle),
                };
                (sine, cosine) = (sine * turn_cosine + cosine * turn_sine, cosine * turn_cosine - sine * turn_sine);
            }
            return;
        }
        for (weight, distance) in distances {
            // How far the pixel lies within the filter's first lobe.
            let within = (unit - distance.abs()) as f64 * per_unit;
            let keys = f64::from(KEYS);
            *weight = match self.how {
                Interpolation::Area => ((self.reach() - distance.abs()) / 2).min(self.from).min(self.to) as f64,
                Interpolation::Cubic if within > 0.0 => {
                    1.0 + (1.0 - within) * (1.0 - within) * (-1.0 - (keys + 2.0) * within)
                }
                Interpolation::Cubic => -keys * within * (1.0 + within) * (1.0 + within),
                _ => within,
            };
        }
    }

    /// What the weights of a new pixel add up to. By area a whole pixel has the weight 1, so that sums of integers are
    /// exact and ties are seen.
    #[inline]
    fn total(self) -> f64 {
        if self.how == Interpolation::Area { self.from as f64 / self.to as f64 } else { 1.0 }
    }

    /// Visits each new pixel, with its first old pixel and its weights times `gain`.
    #[inline]
    pub fn for_each_pixel(self, gain: f64, mut visit: impl FnMut(usize, i64, &[f32])) {
        let mut exact = vec![0.0; self.most_taps()];
        let turn = libm::sincos(PI / 3.0 * (2 * self.to) as f64 / self.unit() as f64);
        // The weights of one pixel are kept for the next that lies between old pixels in the same way.
        let mut known: [(i64, Vec<f32>); KEPT] = std::array::from_fn(|_| (0, Vec::new()));
        let period = (1..=KEPT).find(|&period| period as i64 * self.from % self.to == 0).unwrap_or(1);
        for (new, place) in (0..self.to as usize).zip((0..period).cycle()) {
            let [first, last] = self.span(new);
            let count = (last - first + 1) as usize;
            let distance = (2 * first + 1) * self.to - (2 * new as i64 + 1) * self.from;
            let (known_distance, weights) = &mut known[place];
            if *known_distance != distance || weights.len() != count {
                self.weigh(distance, turn, &mut exact[..count]);
                let scale = gain * self.total() / exact[..count].iter().sum::<f64>();
                *known_distance = distance;
                weights.clear();
                weights.extend(exact[..count].iter().map(|weight| (weight * scale) as f32));
            }
            visit(new, first, weights);
        }
    }

    /// The weights times `gain`, in a whole number of groups of taps.
    #[inline]
    pub fn taps(self, group: usize, gain: f64) -> Taps {
        in_default_float_mode(|| {
            let (to, count) = (self.to as usize, self.count().next_multiple_of(group));
            let mut table = vec![0.0; to * count];
            let mut spans = Vec::with_capacity(to);
            self.for_each_pixel(gain, |new, first, weights| {
                // Taps that only fill up the column stay inside the image if they can, where reads are quickest.
                let start = if self.follows_border() { first } else { first.min(self.from - count as i64).max(0) };
                for (tap, &weight) in ((first - start) as usize..).zip(weights) {
                    table[tap * to + new] = weight;
                }
                spans.push([start as i32, ((2 * new as i64 + 1) * self.from / (2 * self.to)) as i32]);
            });
            Taps {
                spans: Image::from_vec([to, 1], spans).expect("it is one row"),
                weights: Image::from_vec([to, count], table).expect("the table has that shape"),
                total: self.total() as f32,
            }
        })
    }
}
