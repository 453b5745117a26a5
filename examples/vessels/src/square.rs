//! A tilted gantry shears the grid. Filters that go axis by axis need right angles, so lines are slid into place first.

use hcv::prelude::*;
use std::array::from_fn;

/// A smaller cosine between two axes is a file's rounding.
const LEAST_LEAN: f32 = 1e-3;
/// The sine of the least angle between an axis and those before it.
const LEAST_RISE: f32 = 0.2;

/// The grid with right angles that covers an oblique one. It has the same x axis, and the same planes of equal z.
#[derive(Clone, Debug)]
pub struct SquareGrid {
    /// The size of its voxels.
    pub spacing: [f32; 3],
    /// The unit vectors along which its x, y and z grow.
    pub axes: [[f32; 3]; 3],
    /// Of the oblique grid.
    shape: Shape,
    /// For x and for y, how many voxels a line is displaced by each step in y and in z.
    slopes: [[f32; 2]; 2],
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl SquareGrid {
    /// `axes` are unit vectors. It gives `None` if they lie so nearly in one plane that they span no volume.
    pub fn new(shape: Shape, spacing: [f32; 3], axes: [[f32; 3]; 3]) -> Option<SquareGrid> {
        let mut grid = SquareGrid { spacing, axes, shape, slopes: [[0.0; 2]; 2] };
        for axis in 1..if shape.depth == 1 { 2 } else { 3 } {
            let mut rest = axes[axis];
            for earlier in 0..axis {
                let lean = dot(axes[axis], grid.axes[earlier]);
                if lean.abs() >= LEAST_LEAN {
                    rest = from_fn(|i| rest[i] - lean * grid.axes[earlier][i]);
                    grid.slopes[earlier][axis - 1] = lean * spacing[axis] / grid.spacing[earlier];
                }
            }
            if rest != axes[axis] {
                let rise = Some(dot(rest, rest).sqrt()).filter(|&rise| rise >= LEAST_RISE)?;
                grid.axes[axis] = rest.map(|part| part / rise);
                grid.spacing[axis] *= rise;
            }
        }
        Some(grid)
    }

    /// Resamples an image of the oblique grid. What that does not cover follows the image's border.
    pub fn squared(&self, image: &Image<f32>) -> Image<f32> {
        self.leaning_axes().fold(image.clone(), |image, axis| {
            let [per_y, per_z] = self.slopes[axis];
            let (before, after) = self.margins(axis);
            let mut extents = extents(image.shape());
            extents[axis] = extents[axis].saturating_add((before + after) as usize);
            slid(&image, axis, extents, [-before, -per_y, -per_z])
        })
    }

    /// Undoes [`squared`](Self::squared), for values from 0 to 1.
    pub(crate) fn restored(&self, image: &Image<f32>) -> Image<f32> {
        self.leaning_axes().rev().fold(image.clone(), |image, axis| {
            let [per_y, per_z] = self.slopes[axis];
            let mut smaller = extents(image.shape());
            smaller[axis] = extents(self.shape)[axis];
            within_one::apply(&slid(&image, axis, smaller, [self.margins(axis).0, per_y, per_z]))
        })
    }

    fn leaning_axes(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..2).filter(|&axis| self.slopes[axis] != [0.0; 2])
    }

    /// How many whole voxels the lines along an axis reach out at either end.
    fn margins(&self, axis: usize) -> (f32, f32) {
        let [per_y, per_z] = self.slopes[axis];
        let [by_y, by_z] = [per_y * (self.shape.height as f32 - 1.0), per_z * (self.shape.depth as f32 - 1.0)];
        ((-by_y.min(0.0) - by_z.min(0.0)).ceil(), (by_y.max(0.0) + by_z.max(0.0)).ceil())
    }
}

fn extents(Shape { width, height, depth }: Shape) -> [usize; 3] {
    [width, height, depth]
}

/// Reads each line `shift[0] + y * shift[1] + z * shift[2]` voxels further on.
fn slid(image: &Image<f32>, axis: usize, extents: [usize; 3], shift: [f32; 3]) -> Image<f32> {
    let result =
        if axis == 0 { slid_in_x::apply(extents, image, shift) } else { slid_in_y::apply(extents, image, shift) };
    result.with_border(image.border())
}

/// The shift's whole voxels, and the weights of Catmull and Rom's cubic from one voxel before that.
#[helper]
fn taps([start, per_y, per_z]: [f32; 3], y: i32, z: i32) -> (i32, [f32; 4]) {
    let shift = start + per_y * y as f32 + per_z * z as f32;
    let t = shift - shift.floor();
    let s = 1.0 - t;
    let weights = [-0.5 * t * s * s, 1.0 + t * t * (1.5 * t - 2.5), 1.0 + s * s * (1.5 * s - 2.5), -0.5 * s * t * t];
    (shift.floor() as i32, weights)
}

#[map]
fn slid_in_x(image: Table<f32>, p: Pos, #[param] shift: [f32; 3]) -> f32 {
    let (whole, weights) = taps(shift, p.y, p.z);
    (0..4).fold(0.0, |sum, tap| sum + weights[tap as usize] * image.at3(p.x + whole + tap - 1, p.y, p.z))
}

#[map]
fn slid_in_y(image: Table<f32>, p: Pos, #[param] shift: [f32; 3]) -> f32 {
    let (whole, weights) = taps(shift, 0, p.z);
    (0..4).fold(0.0, |sum, tap| sum + weights[tap as usize] * image.at3(p.x, p.y + whole + tap - 1, p.z))
}

/// A cubic overshoots.
#[map]
fn within_one(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
