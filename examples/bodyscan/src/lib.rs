//! Near-field radar imaging: stepped-frequency echoes in, a volume of reflectivity and views of it out.

#![warn(missing_docs)]

pub mod backprojection;
pub mod compression;
pub mod geometry;
pub mod npy;
pub mod phantom;
pub mod scan;
pub mod simulation;
pub mod views;

/// Every error here is a message for the user.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The real and the imaginary part.
pub type Complex = [f32; 2];

#[hcv::helper]
fn times((a, b): (f32, f32), (c, d): (f32, f32)) -> (f32, f32) {
    (a.mul_add(c, -b * d), a.mul_add(d, b * c))
}

/// The complex number of size 1 at this angle.
#[hcv::helper]
fn phasor(angle: f32) -> (f32, f32) {
    let (sin, cos) = angle.sin_cos();
    (cos, sin)
}
