//! Operators that move pixels. A pixel's centre has whole coordinates.

mod alpha;
mod bands;
mod enlarging;
mod interpolation;
mod line;
mod one_pass;
mod pad;
mod passes;
mod planar;
mod pyramid;
mod resize;
mod shrinking;
mod taps;
mod warp;

pub use alpha::resize_with_alpha;
pub use interpolation::Interpolation;
pub use pad::pad;
pub(crate) use planar::channel_and_slice;
pub use planar::{normalize_planar, to_interleaved, to_planar};
pub use pyramid::{collapse_pyramid, gaussian_pyramid, laplacian_pyramid, pyramid_down, pyramid_up};
pub use resize::resize;
pub use warp::{remap, warp_affine, warp_affine_3d, warp_perspective};

#[inline]
fn axes(shape: hcv::Shape) -> [usize; 3] {
    [shape.width, shape.height, shape.depth]
}

#[inline]
fn is_empty(shape: hcv::Shape) -> bool {
    axes(shape).contains(&0)
}
