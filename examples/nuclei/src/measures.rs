//! What the pixels of a nucleus add up to.

/// The measures of a nucleus, or of a piece of one. Those of positions are whole sums, so pieces add up exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Measures {
    /// The number of pixels.
    pub area: u64,
    /// The least intensity.
    pub min: f32,
    /// The greatest intensity.
    pub max: f32,
    total: f64,
    /// The sums of x, y, xx, xy and yy.
    moments: [i128; 5],
}

impl Measures {
    /// Of these values, from `x` on in row `y`.
    pub(crate) fn of_run(x: usize, y: usize, values: &[f32]) -> Measures {
        let [x, y, count] = [x, y, values.len()].map(|number| number as i128);
        let steps = values.len() as u64 * (values.len() as u64 - 1) / 2;
        let squares = steps * (2 * values.len() as u64 - 1) / 3;
        let (steps, squares) = (i128::from(steps), i128::from(squares));
        let xs = count * x + steps;
        Measures {
            area: values.len() as u64,
            min: values.iter().copied().fold(f32::INFINITY, f32::min),
            max: values.iter().copied().fold(f32::NEG_INFINITY, f32::max),
            total: values.iter().copied().map(f64::from).sum(),
            moments: [xs, count * y, count * x * x + 2 * x * steps + squares, xs * y, count * y * y],
        }
    }

    pub(crate) fn add(&mut self, other: &Measures) {
        self.area += other.area;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.total += other.total;
        self.moments.iter_mut().zip(other.moments).for_each(|(sum, other)| *sum += other);
    }

    /// The mean intensity.
    pub fn mean(&self) -> f32 {
        (self.total / self.area as f64) as f32
    }

    /// The mean x and y.
    pub fn centroid(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.moments[axis] as f64 / self.area as f64)
    }

    /// The major and the minor axis of the ellipse with the same second moments.
    pub fn axes(&self) -> [f64; 2] {
        let ([x, y, xx, xy, yy], area) = (self.moments, self.area as f64);
        let covariance =
            |(product, a, b): (i128, i128, i128)| (product * i128::from(self.area) - a * b) as f64 / (area * area);
        let [xx, xy, yy] = [(xx, x, x), (xy, x, y), (yy, y, y)].map(covariance);
        let spread = ((xx - yy) * (xx - yy) / 4.0 + xy * xy).sqrt();
        [spread, -spread].map(|offset| 4.0 * (xx.midpoint(yy) + offset).max(0.0).sqrt())
    }
}
