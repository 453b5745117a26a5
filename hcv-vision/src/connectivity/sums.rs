//! What the pixels of one label add up to.

use super::Region;
use hcv::Scalar;
use std::array;

/// Moments of position are integers, so nothing cancels in the covariance of a small region far from the origin.
#[derive(Clone)]
pub(super) struct Sums {
    area: u64,
    first: [usize; 3],
    last: [usize; 3],
    positions: [u64; 3],
    products: [[i128; 3]; 3],
    min: f64,
    max: f64,
    /// Of the strips that have ended. Adding up each strip apart keeps the rounding of a large region small.
    total: f64,
    strip_total: f64,
    strip: usize,
}

impl Sums {
    pub const NONE: Sums = Sums {
        area: 0,
        first: [usize::MAX; 3],
        last: [0; 3],
        positions: [0; 3],
        products: [[0; 3]; 3],
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        total: 0.0,
        strip_total: 0.0,
        strip: 0,
    };

    pub fn of_run<T: Scalar>(first: [usize; 3], values: &[T]) -> Sums {
        let ([x, y, z], area) = (first.map(|at| at as u64), values.len() as u64);
        let positions = [area * x + area * (area - 1) / 2, area * y, area * z];
        let [along_y, along_z] = [y, z].map(|at| positions.map(|sum| sum as i128 * at as i128));
        let squares_below = |end: u64| (end as i128 - 1) * end as i128 * (2 * end as i128 - 1) / 6;
        let along_x = [squares_below(x + area) - squares_below(x), along_y[0], along_z[0]];
        let last = [first[0] + values.len() - 1, first[1], first[2]];
        let mut sums = Sums { area, first, last, positions, products: [along_x, along_y, along_z], ..Sums::NONE };
        for v in values.iter().map(|v| v.cast::<f64>()) {
            (sums.min, sums.max, sums.total) = (sums.min.min(v), sums.max.max(v), sums.total + v);
        }
        sums
    }

    /// Runs come in raster order.
    #[inline]
    pub fn add(&mut self, other: &Sums, strip: usize) {
        self.area += other.area;
        for axis in 0..3 {
            self.first[axis] = self.first[axis].min(other.first[axis]);
            self.last[axis] = self.last[axis].max(other.last[axis]);
            self.positions[axis] += other.positions[axis];
            self.products[axis].iter_mut().zip(other.products[axis]).for_each(|(sum, product)| *sum += product);
        }
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        if strip != self.strip {
            (self.total, self.strip_total, self.strip) = (self.total + self.strip_total, 0.0, strip);
        }
        self.strip_total += other.total;
    }

    pub fn region(&self, label: u32) -> Region {
        let area = self.area as f64;
        let covariance = |a: usize, b: usize| {
            let scaled =
                self.products[a][b] * self.area as i128 - self.positions[a] as i128 * self.positions[b] as i128;
            scaled as f64 / (area * area)
        };
        Region {
            label,
            area: self.area,
            origin: self.first,
            shape: array::from_fn::<_, 3, _>(|axis| self.last[axis] - self.first[axis] + 1).into(),
            centroid: self.positions.map(|sum| sum as f64 / area),
            covariance: array::from_fn(|a| array::from_fn(|b| covariance(a, b))),
            min: self.min,
            max: self.max,
            mean: (self.total + self.strip_total) / area,
        }
    }
}
