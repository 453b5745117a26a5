//! NIfTI says where a grid lies twice: by a matrix (sform), and by a quaternion (qform).

use crate::picture::{Orientation, Space, usable};
use crate::vector::{Vector, cross, dot, length, scaled, unit};
use std::array::from_fn;

const UNKNOWN_UNIT: u8 = 0;
const METRES: u8 = 1;
const MILLIMETRES: u8 = 2;
const MICROMETRES: u8 = 3;

/// The header's fields.
#[derive(Default)]
pub struct Geometry {
    /// Negative if the qform mirrors z, and then the three spacings.
    pub pixdim: [f64; 4],
    pub units: u8,
    pub qform_code: i32,
    pub sform_code: i32,
    pub quaternion: Vector,
    pub offset: Vector,
    pub rows: [[f64; 4]; 3],
}

/// The columns of the rotation.
fn rotation(quaternion: Vector) -> [Vector; 3] {
    // At a half turn, rounding to `f32` would leave the first part far from 0.
    let rest = 1.0 - dot(quaternion, quaternion);
    let (a, [b, c, d]) = if rest < 1e-7 { (0.0, unit(quaternion)) } else { (rest.sqrt(), quaternion) };
    [
        [a * a + b * b - c * c - d * d, 2.0 * (b * c + a * d), 2.0 * (b * d - a * c)],
        [2.0 * (b * c - a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d + a * b)],
        [2.0 * (b * d + a * c), 2.0 * (c * d - a * b), a * a + d * d - b * b - c * c],
    ]
}

/// The inverse of [`rotation`], where the columns are one.
fn quaternion([x, y, z]: [Vector; 3]) -> Vector {
    // Row i is the quaternion times 4 of its part i, so the row with the largest diagonal is the most accurate.
    let products = [
        [1.0 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]],
        [y[2] - z[1], 1.0 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]],
        [z[0] - x[2], x[1] + y[0], 1.0 - x[0] + y[1] - z[2], y[2] + z[1]],
        [x[1] - y[0], z[0] + x[2], y[2] + z[1], 1.0 - x[0] - y[1] + z[2]],
    ];
    let best = (1..4).fold(0, |best, i| if products[i][i] > products[best][best] { i } else { best });
    let [a, b, c, d] = products[best];
    scaled([b, c, d], a.signum() / (2.0 * products[best][best].sqrt()))
}

impl Geometry {
    pub fn new(spacing: Option<Vector>, orientation: Option<Orientation>) -> Geometry {
        let (steps, units) = spacing.map_or(([1.0; 3], UNKNOWN_UNIT), |spacing| (spacing, MILLIMETRES));
        let Some(Orientation { origin, axes: [x, y, z], space }) = orientation else {
            return Geometry { pixdim: [1.0, steps[0], steps[1], steps[2]], units, ..Geometry::default() };
        };
        // ITK opens no file whose only form is oblique, and a quaternion cannot shear. So the qform keeps each slice in
        // its plane, and lacks only the shift within it.
        let normal = unit(cross(x, y));
        let square_y = cross(normal, unit(x));
        let [rise, lean] = [dot(normal, z), dot(square_y, y)];
        let quaternion = quaternion([unit(x), square_y, normal]);
        let has_volume = rise.abs() > 0.0;
        let depths = if has_volume { [lean, rise.abs()] } else { [1.0; 2] };
        Geometry {
            pixdim: [if rise < 0.0 { -1.0 } else { 1.0 }, steps[0], steps[1] * depths[0], steps[2] * depths[1]],
            units,
            qform_code: if has_volume { space as i32 } else { 0 },
            sform_code: space as i32,
            quaternion,
            offset: origin,
            rows: from_fn(|i| [x[i] * steps[0], y[i] * steps[1], z[i] * steps[2], origin[i]]),
        }
    }

    /// The spacing and the orientation: by the sform if there is one, else by the qform.
    pub fn resolve(&self, is_flat: bool) -> (Option<Vector>, Option<Orientation>) {
        let millimetres = match self.units & 7 {
            METRES => 1e3,
            MICROMETRES => 1e-3,
            _ => 1.0,
        };
        let placed = |spacing: Vector, origin, axes, space| {
            let orientation = Orientation { origin: scaled(origin, millimetres), axes, space };
            (Some(scaled(spacing, millimetres)), Some(orientation))
        };
        let column = |column: usize| self.rows.map(|row| row[column]);
        let steps: [Vector; 3] = from_fn(column);
        if let Some(space) = Space::from_code(self.sform_code).filter(|_| usable(&steps.map(length))) {
            return placed(steps.map(length), column(3), steps.map(unit), space);
        }
        let [_, x, y, z] = self.pixdim.map(f64::abs);
        let spacing = [x, y, if z > 0.0 || !is_flat { z } else { x }];
        if let Some(space) = Space::from_code(self.qform_code).filter(|_| usable(&spacing)) {
            let [x, y, z] = rotation(self.quaternion);
            return placed(spacing, self.offset, [x, y, if self.pixdim[0] < 0.0 { scaled(z, -1.0) } else { z }], space);
        }
        let is_default = self.units & 7 == UNKNOWN_UNIT && spacing == [1.0; 3];
        (Some(scaled(spacing, millimetres)).filter(|spacing| usable(spacing) && !is_default), None)
    }
}
