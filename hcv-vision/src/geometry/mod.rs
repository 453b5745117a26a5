//! Operators that move pixels. A pixel's centre has whole coordinates.

mod bilinear;
mod interpolation;
mod line;
mod pyramid;
mod resize;
mod warp;

pub use interpolation::Interpolation;
pub use pyramid::{collapse_pyramid, gaussian_pyramid, laplacian_pyramid, pyramid_down, pyramid_up};
pub use resize::resize;
pub use warp::{remap, warp_affine, warp_affine_3d};

fn is_empty(shape: hcv::Shape) -> bool {
    [shape.width, shape.height, shape.depth].contains(&0)
}
