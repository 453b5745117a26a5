//! Reading an image at computed coordinates.

use super::interpolation::{Interpolation, cubic, cubic_3d, linear, linear_3d, nearest, nearest_3d};
use crate::arguments::require;
use crate::channels::{Channels, Real, each_channel};
use hcv::prelude::*;

#[helper]
fn project(row: [f32; 3], p: Pos) -> f32 {
    (p.x as f32).mul_add(row[0], (p.y as f32).mul_add(row[1], row[2]))
}

#[helper]
fn project_3d([x, y, z, shift]: [f32; 4], p: Pos) -> f32 {
    project([x, y, (p.z as f32).mul_add(z, shift)], p)
}

macro_rules! kernels {
    ($($flat:ident $deep:ident: $affine:ident $affine_3d:ident $perspective:ident $mapped:ident;)+) => {$(
        #[map]
        fn $affine<T: Scalar, R: Scalar>(source: Table<T>, p: Pos, #[param] matrix: [[f32; 3]; 2]) -> T {
            $flat::<T, R>(source, project(matrix[0], p), project(matrix[1], p), p.z)
        }

        #[map]
        fn $affine_3d<T: Scalar, R: Scalar>(source: Table<T>, p: Pos, #[param] matrix: [[f32; 4]; 3]) -> T {
            $deep::<T, R>(source, project_3d(matrix[0], p), project_3d(matrix[1], p), project_3d(matrix[2], p))
        }

        #[map]
        fn $perspective<T: Scalar, R: Scalar>(source: Table<T>, p: Pos, #[param] matrix: [[f32; 3]; 3]) -> T {
            let distance = project(matrix[2], p);
            $flat::<T, R>(source, project(matrix[0], p) / distance, project(matrix[1], p) / distance, p.z)
        }

        #[map]
        fn $mapped<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, p: Pos) -> T {
            $flat::<T, R>(source, x, y, p.z)
        }
    )+};
}
kernels! {
    nearest nearest_3d: affine_nearest affine_nearest_3d perspective_nearest mapped_nearest;
    linear linear_3d: affine_linear affine_linear_3d perspective_linear mapped_linear;
    cubic cubic_3d: affine_cubic affine_cubic_3d perspective_cubic mapped_cubic;
}

/// Applies the nearest, the linear or the cubic one of three kernels to each channel.
#[track_caller]
fn sample<P: Channels, K: Copy>(
    name: &str,
    (image, shape): (&Image<P>, Shape),
    interpolation: Interpolation,
    [nearest, linear, cubic]: [K; 3],
    apply: impl Fn(K, &Image<P::Channel>) -> Image<P::Channel>,
) -> Image<P> {
    require!(!super::is_empty(image.shape()), shape, "`{name}` has no pixel to read in an image of {}", image.shape());
    let kernel = match interpolation {
        Interpolation::Nearest => nearest,
        Interpolation::Linear => linear,
        Interpolation::Cubic => cubic,
        Interpolation::Area => return Image::refused(shape, format_args!("`{name}` cannot interpolate by area")),
        Interpolation::Triangle | Interpolation::Lanczos => {
            return Image::refused(shape, format_args!("`{name}` cannot use {interpolation:?}, which is for `resize`"));
        }
    };
    each_channel::<P, P>(image, |plane| apply(kernel, plane)).with_border(image.border())
}

/// An image of `[width, height]` whose pixel (x, y) is read at `matrix` times (x, y, 1), slice by slice.
///
/// So the matrix leads from the result back to the image. Coordinates are computed in `f32`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, warp_affine};
///
/// let row = Image::from_vec([3, 1], vec![10u8, 20, 30])?;
/// let from_the_right = [[1.0, 0.0, 0.5], [0.0, 1.0, 0.0]];
/// assert_eq!(warp_affine(&row, [2, 1], from_the_right, Interpolation::Linear).pixels()?, [15, 25]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn warp_affine<P: Channels>(
    image: &Image<P>,
    [width, height]: [usize; 2],
    matrix: [[f32; 3]; 2],
    interpolation: Interpolation,
) -> Image<P> {
    let shape = Shape { width, height, depth: image.shape().depth };
    let is_finite = matrix.as_flattened().iter().all(|v| v.is_finite());
    require!(is_finite, shape, "`warp_affine` needs a finite matrix, but has {matrix:?}");
    let kernels =
        [affine_nearest::<_, Real<P>>::apply, affine_linear::<_, Real<P>>::apply, affine_cubic::<_, Real<P>>::apply];
    sample("warp_affine", (image, shape), interpolation, kernels, |kernel, plane| kernel(shape, plane, matrix))
}

/// A volume whose pixel (x, y, z) is read at `matrix` times (x, y, z, 1).
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, warp_affine_3d};
///
/// let slices = Image::from_vec([1, 1, 2], vec![10u8, 20])?;
/// let half_steps_in_z = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.5, 0.0]];
/// assert_eq!(warp_affine_3d(&slices, [1, 1, 3], half_steps_in_z, Interpolation::Linear).pixels()?, [10, 15, 20]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn warp_affine_3d<P: Channels>(
    image: &Image<P>,
    shape: impl Into<Shape>,
    matrix: [[f32; 4]; 3],
    interpolation: Interpolation,
) -> Image<P> {
    let (shape, is_finite) = (shape.into(), matrix.as_flattened().iter().all(|v| v.is_finite()));
    require!(is_finite, shape, "`warp_affine_3d` needs a finite matrix, but has {matrix:?}");
    let kernels = [
        affine_nearest_3d::<_, Real<P>>::apply,
        affine_linear_3d::<_, Real<P>>::apply,
        affine_cubic_3d::<_, Real<P>>::apply,
    ];
    sample("warp_affine_3d", (image, shape), interpolation, kernels, |kernel, plane| kernel(shape, plane, matrix))
}

/// An image of `[width, height]` whose pixel (x, y) is read at (u / w, v / w), where (u, v, w) is `matrix` times
/// (x, y, 1), slice by slice.
///
/// So the matrix leads from the result back to the image. Coordinates are computed in `f32`. Where w is 0, the
/// position counts as far outside the image.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, warp_perspective};
///
/// let ramp = Image::from_fn([8, 1], |x, _, _| 30 * x as u8);
/// let receding = [[4.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]];
/// assert_eq!(warp_perspective(&ramp, [4, 1], receding, Interpolation::Linear).pixels()?, [0, 60, 80, 90]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn warp_perspective<P: Channels>(
    image: &Image<P>,
    [width, height]: [usize; 2],
    matrix: [[f32; 3]; 3],
    interpolation: Interpolation,
) -> Image<P> {
    let shape = Shape { width, height, depth: image.shape().depth };
    let is_finite = matrix.as_flattened().iter().all(|v| v.is_finite());
    require!(
        is_finite && matrix[2] != [0.0; 3],
        shape,
        "`warp_perspective` needs a finite matrix whose last row is not 0, but has {matrix:?}"
    );
    let kernels = [
        perspective_nearest::<_, Real<P>>::apply,
        perspective_linear::<_, Real<P>>::apply,
        perspective_cubic::<_, Real<P>>::apply,
    ];
    sample("warp_perspective", (image, shape), interpolation, kernels, |kernel, plane| kernel(shape, plane, matrix))
}

/// Reads the image at the coordinates that `x` and `y` hold, slice by slice. The result has their shape.
///
/// A coordinate that is NaN counts as far before the image.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, remap};
///
/// let row = Image::from_vec([3, 1], vec![10u8, 20, 30])?;
/// let (x, y) = (Image::from_vec([2, 1], vec![2.0, 0.5])?, Image::from_vec([2, 1], vec![0.0; 2])?);
/// assert_eq!(remap(&row, &x, &y, Interpolation::Linear).pixels()?, [30, 15]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn remap<P: Channels>(image: &Image<P>, x: &Image<f32>, y: &Image<f32>, interpolation: Interpolation) -> Image<P> {
    let (shape, depth) = (x.shape(), image.shape().depth);
    require!(
        shape == y.shape() && shape.depth == depth,
        shape,
        "`remap` needs coordinates of one shape and a depth of {depth}, but has {shape} and {}",
        y.shape()
    );
    let kernels =
        [mapped_nearest::<_, Real<P>>::apply, mapped_linear::<_, Real<P>>::apply, mapped_cubic::<_, Real<P>>::apply];
    sample("remap", (image, shape), interpolation, kernels, |kernel, plane| kernel(plane, x, y))
}
