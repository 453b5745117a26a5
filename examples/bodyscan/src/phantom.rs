//! A simulated head, torso and arms under clothing, with a metal object hidden at the waist.
//!
//! Places are shares of the volume, from -1 to 1 on each axis, so that it fills any geometry.

use crate::Result;
use crate::geometry::Volume;
use crate::simulation::Scatterer;

/// The centre and the half-axes of each ellipsoid: head, neck, chest, belly, hips, shoulders, arms and thighs.
const BODY: [[[f64; 3]; 2]; 10] = [
    [[0.0, -0.72, 0.5], [0.3, 0.21, 0.7]],
    [[0.0, -0.48, 0.55], [0.19, 0.14, 0.4]],
    [[0.0, -0.14, 0.5], [0.6, 0.34, 0.85]],
    [[0.0, 0.2, 0.5], [0.53, 0.42, 0.8]],
    [[0.0, 0.5, 0.5], [0.6, 0.24, 0.75]],
    [[0.0, -0.33, 0.55], [0.84, 0.11, 0.5]],
    [[-0.79, 0.06, 0.55], [0.14, 0.46, 0.35]],
    [[0.79, 0.06, 0.55], [0.14, 0.46, 0.35]],
    [[-0.3, 0.8, 0.5], [0.26, 0.42, 0.6]],
    [[0.3, 0.8, 0.5], [0.26, 0.42, 0.6]],
];
/// The hidden object is two flat bars in an L, each given by its spans of x and y.
const OBJECT: [[[f64; 2]; 2]; 2] = [[[-0.32, 0.3], [0.2, 0.26]], [[0.16, 0.3], [0.26, 0.4]]];
const OBJECT_Z: f64 = -0.45;
const COLLAR_Y: f64 = -0.44;
/// How far the clothing hangs before the skin.
const CLOTH_GAP: f64 = 0.3;
const SKIN: f64 = 0.6;
const METAL: f64 = 1.0;
const CLOTH: f64 = 0.08;
/// A sample for each voxel of a fine volume would take hours.
const MOST_SAMPLES: f64 = 12_000.0;
/// Skin and cloth scatter from this far before and behind their surface, in metres.
const ROUGHNESS: f64 = 0.003;

/// The z of the skin that faces the scanner, if the body is there.
fn skin(x: f64, y: f64) -> Option<f64> {
    let front = |[centre, half]: &[[f64; 3]; 2]| {
        let left = 1.0 - ((x - centre[0]) / half[0]).powi(2) - ((y - centre[1]) / half[1]).powi(2);
        (left > 0.0).then(|| centre[2] - half[2] * left.sqrt())
    };
    BODY.iter().filter_map(front).min_by(f64::total_cmp)
}

/// Points on the surfaces that face the scanner.
pub fn phantom(volume: &Volume) -> Result<Vec<Scatterer>> {
    let (bounds, mut dice, mut points) = (volume.bounds(), fastrand::Rng::with_seed(1), Vec::new());
    let [width, height, _] = bounds.map(|[low, high]| high - low);
    let [columns, rows, _] = volume.grid(volume.pitch.max((width * height / MOST_SAMPLES).sqrt()))?.size;
    for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row))) {
        let [x, y] = [(column, columns), (row, rows)].map(|(at, count)| (2 * at + 1) as f64 / count as f64 - 1.0);
        let Some(z) = skin(x, y) else { continue };
        let mut add = |z: f64, roughness: f64, strength: f64| {
            let [x, y, z] = [(x, 0), (y, 1), (z, 2)].map(|(share, axis): (f64, usize)| {
                bounds[axis][0] + (bounds[axis][1] - bounds[axis][0]) * (share + 1.0) / 2.0
            });
            points.push([x, y, z + roughness * (2.0 * dice.f64() - 1.0), strength].map(|value| value as f32));
        };
        if OBJECT.iter().any(|[across, down]| (across[0]..across[1]).contains(&x) && (down[0]..down[1]).contains(&y)) {
            add(OBJECT_Z, 0.0, METAL);
        } else {
            add(z, ROUGHNESS, SKIN);
        }
        if y > COLLAR_Y {
            add(z - CLOTH_GAP, ROUGHNESS, CLOTH);
        }
    }
    Ok(points)
}
