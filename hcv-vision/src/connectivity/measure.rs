//! The size, place, shape and brightness of each label.

use crate::channels::Channel;
use crate::counting::pixel_count;
use hcv::Error;
use hcv::prelude::*;
use rayon::prelude::*;
use std::array;
use std::collections::BTreeMap;

/// The pixels of one task. It does not depend on the threads, so neither does the order of a float sum.
const STRIP: usize = 1 << 16;

/// The measures of one label. Positions are `[x, y, z]` in pixels, and a pixel's centre is a whole number.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The label, which is never 0.
    pub label: u32,
    /// The number of pixels.
    pub area: u64,
    /// The first corner of the bounding box.
    pub origin: [usize; 3],
    /// The extent of the bounding box, so that `image.crop(region.origin, region.shape)` cuts it out.
    pub shape: Shape,
    /// The mean position.
    pub centroid: [f64; 3],
    /// The covariance of the positions.
    pub covariance: [[f64; 3]; 3],
    /// The least intensity that is not NaN.
    pub min: f64,
    /// The greatest intensity that is not NaN.
    pub max: f64,
    /// The mean intensity.
    pub mean: f64,
}

impl Region {
    /// The lengths of the major and the minor axis of the ellipse that has the same covariance in x and y.
    ///
    /// ```
    /// use hcv::Image;
    /// use hcv_vision::measure;
    ///
    /// let is_inside = |x: usize, y: usize| (x as f32 - 9.5).hypot(2.0 * (y as f32 - 4.5)) < 10.0;
    /// let labels = Image::from_fn([20, 10], |x, y, _| u32::from(is_inside(x, y)));
    /// let ellipse = &measure(&labels, &Image::from_fn([20, 10], |_, _, _| 0u8))?[0];
    /// assert_eq!(ellipse.ellipse_axes().map(f64::round), [20.0, 10.0]);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    #[must_use]
    pub fn ellipse_axes(&self) -> [f64; 2] {
        let [[xx, xy, _], [_, yy, _], _] = self.covariance;
        let (middle, spread) = ((xx + yy) / 2.0, ((xx - yy) * (xx - yy) / 4.0 + xy * xy).sqrt());
        [middle + spread, middle - spread].map(|variance| 4.0 * variance.max(0.0).sqrt())
    }
}

/// Measures each label that occurs, but for 0, in rising order. Labels may have gaps, and need not be connected.
///
/// Both images are evaluated on the global runtime if they are pending, and read on the host.
///
/// # Errors
/// Whatever stops the evaluation, or [`Error::Argument`] if the shapes differ or have 2^32 pixels or more.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::measure;
///
/// let labels = Image::from_vec([3, 1], vec![0u32, 7, 7])?;
/// let photo = Image::from_vec([3, 1], vec![9u8, 10, 20])?;
/// let region = &measure(&labels, &photo)?[0];
/// assert_eq!((region.label, region.area, region.centroid[0], region.mean), (7, 2, 1.5, 15.0));
/// # Ok::<(), hcv::Error>(())
/// ```
#[track_caller]
pub fn measure<T: Channel>(labels: &Image<u32>, intensity: &Image<T>) -> Result<Vec<Region>, Error> {
    let (shape, other) = (labels.shape(), intensity.shape());
    if shape != other || u32::try_from(pixel_count(shape)).is_err() {
        let cause = format!("`measure` needs images of one shape, below 2^32 pixels, but has {shape} and {other}");
        Image::<u8>::refused(shape, cause).pixels()?;
    }
    hcv::eval((labels, intensity))?;
    let width = shape.width.max(1);
    let rows = STRIP.div_ceil(width);
    let strips = labels.pixels()?.par_chunks(rows * width).zip(intensity.pixels()?.par_chunks(rows * width));
    let strips = strips.enumerate().map(|(strip, (labels, values))| sum_strip(labels, values, shape, strip * rows));
    let mut all = BTreeMap::new();
    for (label, sums) in strips.collect::<Vec<_>>().into_iter().flatten() {
        all.entry(label).or_insert(Sums::NONE).add(&sums);
    }
    Ok(all.into_iter().map(|(label, sums)| sums.region(label)).collect())
}

fn sum_strip<T: Scalar>(labels: &[u32], values: &[T], shape: Shape, first_row: usize) -> BTreeMap<u32, Sums> {
    let mut sums = BTreeMap::new();
    for ((labels, values), row) in labels.chunks(shape.width).zip(values.chunks(shape.width)).zip(first_row..) {
        let mut x = 0;
        for run in labels.chunk_by(PartialEq::eq) {
            if run[0] != 0 {
                let run_sums = Sums::of_run([x, row % shape.height, row / shape.height], &values[x..][..run.len()]);
                sums.entry(run[0]).or_insert(Sums::NONE).add(&run_sums);
            }
            x += run.len();
        }
    }
    sums
}

/// Moments of position are integers, so nothing cancels in the covariance of a small region far from the origin.
struct Sums {
    area: u64,
    first: [usize; 3],
    last: [usize; 3],
    positions: [u64; 3],
    products: [[i128; 3]; 3],
    min: f64,
    max: f64,
    total: f64,
}

impl Sums {
    const NONE: Sums = Sums {
        area: 0,
        first: [usize::MAX; 3],
        last: [0; 3],
        positions: [0; 3],
        products: [[0; 3]; 3],
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        total: 0.0,
    };

    fn of_run<T: Scalar>(first: [usize; 3], values: &[T]) -> Sums {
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

    fn add(&mut self, other: &Sums) {
        self.area += other.area;
        for axis in 0..3 {
            self.first[axis] = self.first[axis].min(other.first[axis]);
            self.last[axis] = self.last[axis].max(other.last[axis]);
            self.positions[axis] += other.positions[axis];
            self.products[axis].iter_mut().zip(other.products[axis]).for_each(|(sum, product)| *sum += product);
        }
        (self.min, self.max, self.total) = (self.min.min(other.min), self.max.max(other.max), self.total + other.total);
    }

    fn region(&self, label: u32) -> Region {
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
            mean: self.total / area,
        }
    }
}
