//! From a Hessian to how tubular it is, and how strong.

use hcv::prelude::*;

/// Rounding gives a flat region a curvature, which is far below this share of its value.
const FLAT: f32 = 1e-10;
/// Beyond this a bell is 0 for all purposes, and stopping here keeps slow denormals away.
const DEEPEST: f32 = 40.0;
const ROOT_3: f32 = 1.732_050_8;

#[derive(Clone, Copy, Data)]
pub(super) struct Factors {
    /// That of the curvature across a ridge.
    pub sign: f32,
    /// It scales the squared norm.
    pub weight: f32,
    /// `1 / (2 alpha²)`
    pub plate: f32,
    /// `1 / (2 beta²)`
    pub blob: f32,
}

/// `exp(-x)`, which is 1 at most and takes NaN as far out.
#[helper]
pub(super) fn decay(x: f32) -> f32 {
    (-x.min(DEEPEST)).exp()
}

/// 0 where it is not finite, so that it neither responds nor sets the peak.
#[helper]
fn strength(value: f32, squared_norm: f32, weight: f32) -> f32 {
    let strength = weight * squared_norm;
    if (squared_norm > (FLAT * value) * (FLAT * value)) & (strength < f32::INFINITY) { strength } else { 0.0 }
}

#[helper]
fn by_magnitude(a: f32, b: f32) -> (f32, f32) {
    if a.abs() > b.abs() { (b, a) } else { (a, b) }
}

#[map]
pub(super) fn line<T: Scalar>(value: T, xx: f32, yy: f32, xy: f32, #[param] factors: Factors) -> (f32, f32) {
    let Factors { sign, weight, blob, .. } = factors;
    let (mean, lean) = (0.5 * sign * (xx + yy), 0.5 * (xx - yy));
    let spread = (lean * lean + xy * xy).sqrt();
    let roundness = (mean - spread) / (mean + spread);
    let likeness = decay(blob * roundness * roundness);
    let squared_norm = xx * xx + yy * yy + 2.0 * xy * xy;
    (if mean > 0.0 { likeness } else { 0.0 }, strength(value.cast(), squared_norm, weight))
}

/// Of a symmetric matrix, from the smallest in magnitude to the largest.
///
/// Shifted and scaled, they are the roots of `t³ - 3t = det`. The root that lies apart from the other two is well
/// conditioned, so two Newton steps find it, with no trigonometry. The others solve a quadratic.
#[helper]
fn eigenvalues([xx, yy, zz, xy, xz, yz]: [f32; 6]) -> (f32, f32, f32) {
    let mean = (xx + yy + zz) * (1.0 / 3.0);
    let (a, b, c) = (xx - mean, yy - mean, zz - mean);
    let spread = ((a * a + b * b + c * c + 2.0 * (xy * xy + xz * xz + yz * yz)) * (1.0 / 6.0)).sqrt();
    let unit = 1.0 / spread.max(1e-18);
    let [a, b, c, d, e, f] = [a, b, c, xy, xz, yz].map(|entry| entry * unit);
    let determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e);
    let size = determinant.abs().min(2.0);
    let mut apart = ROOT_3 + (1.0 - 0.5 * ROOT_3) * size;
    for _ in 0..2 {
        apart = (2.0 * apart * apart * apart + size) / (3.0 * (apart * apart - 1.0));
    }
    let gap = spread * (3.0 - 0.75 * apart * apart).max(0.0).sqrt();
    let apart = spread * apart.copysign(determinant);
    let (low, high) = by_magnitude(mean - 0.5 * apart - gap, mean - 0.5 * apart + gap);
    let (middle, largest) = by_magnitude(high, mean + apart);
    let (smallest, middle) = by_magnitude(low, middle);
    (smallest, middle, largest)
}

#[map]
#[allow(clippy::too_many_arguments)]
pub(super) fn tube<T: Scalar>(
    value: T,
    xx: f32,
    yy: f32,
    zz: f32,
    xy: f32,
    xz: f32,
    yz: f32,
    #[param] factors: Factors,
) -> (f32, f32) {
    let Factors { sign, weight, plate, blob } = factors;
    let (along, across, steepest) = eigenvalues([xx, yy, zz, xy, xz, yz]);
    let flatness = across / steepest;
    let likeness = (1.0 - decay(plate * flatness * flatness)) * decay(blob * along * along / (across * steepest));
    let is_ridge = (sign * across).min(sign * steepest) > 0.0;
    let squared_norm = along * along + across * across + steepest * steepest;
    (if is_ridge { likeness } else { 0.0 }, strength(value.cast(), squared_norm, weight))
}
