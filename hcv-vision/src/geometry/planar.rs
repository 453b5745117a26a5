//! Planar images, which hold one whole channel after another as the slices of a volume.

use crate::arguments::require;
use crate::channels::Channel;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The channel that slice `z` of a planar image holds, and which of that channel's `depth` slices it is.
#[helper]
pub(crate) fn channel_and_slice(z: i32, depth: i32) -> (usize, i32) {
    // A division that cannot fail is done once for a row.
    let channel = z as u32 / (depth as u32).max(1);
    (channel as usize, z - channel as i32 * depth)
}

#[map]
fn planar<T: Scalar, const N: usize>(source: Table<[T; N]>, p: Pos) -> T {
    let (channel, z) = channel_and_slice(p.z, source.depth());
    let pixel = source.at3(p.x, p.y, z);
    // With an arm for each, only the wanted channel is parted from the others.
    match channel {
        0 => pixel[0],
        1 => pixel[1 % N],
        2 => pixel[2 % N],
        _ => pixel[channel],
    }
}

/// A volume that holds all of the first channel, then all of the second, and so on. So it is `N` times as deep.
///
/// [`Channels::split`](crate::Channels::split) gives an image for each channel instead, and fuses with what comes before it.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{to_interleaved, to_planar};
///
/// let colours = Image::from_vec([2, 1], vec![[1u8, 2, 3], [4, 5, 6]])?;
/// let planar = to_planar(&colours);
/// assert_eq!(planar.shape(), [2, 1, 3].into());
/// assert_eq!(planar.pixels()?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(to_interleaved::<3, _>(&planar).pixels()?, colours.pixels()?);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn to_planar<T: Channel, const N: usize>(image: &Image<[T; N]>) -> Image<T> {
    let shape = image.shape();
    planar::apply(Shape { depth: N * shape.depth, ..shape }, image).with_border(image.border())
}

#[map]
#[allow(clippy::needless_range_loop)]
fn interleaved<T: Scalar, const N: usize>(source: Table<T>, p: Pos) -> [T; N] {
    let read = |channel: usize| source.at3(p.x, p.y, channel as i32 * p.depth + p.z);
    let mut pixel = [T::ZERO; N];
    // Only a loop with literal bounds is sure to be unrolled.
    for channel in 0..4 {
        if channel < N {
            pixel[channel] = read(channel);
        }
    }
    for channel in 4..N {
        pixel[channel] = read(channel);
    }
    pixel
}

/// The inverse of [`to_planar`], as in `to_interleaved::<3, _>(&planar)`.
#[must_use]
#[track_caller]
pub fn to_interleaved<const N: usize, T: Channel>(planar: &Image<T>) -> Image<[T; N]> {
    let from = planar.shape();
    let to = Shape { depth: from.depth / N, ..from };
    require!(from.depth.is_multiple_of(N), to, "`to_interleaved` needs a multiple of {N} slices, but has {from}");
    interleaved::<T, N>::apply(to, planar).with_border(planar.border())
}

#[map]
fn normalized<T: Scalar, R: Scalar, const N: usize>(v: T, p: Pos, #[param] lines: [[R; 2]; N]) -> f32 {
    let [mean, gain] = lines[channel_and_slice(p.z, p.depth / N as i32).0];
    ((v.cast::<R>() - mean) * gain).cast()
}

/// `(v - mean) / deviation` for each of the `N` channels of a planar image, as a neural network takes them.
///
/// The means and deviations are in the units of the pixels. The division is a product with the reciprocal.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{normalize_planar, to_planar};
///
/// let planar = to_planar(&Image::from_vec([2, 1], vec![[0u8, 100], [8, 104]])?);
/// assert_eq!(normalize_planar(&planar, [4.0, 100.0], [4.0, 2.0]).pixels()?, [-1.0, 1.0, 0.0, 2.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn normalize_planar<T: Channel, const N: usize>(
    planar: &Image<T>,
    means: [f32; N],
    deviations: [f32; N],
) -> Image<f32> {
    let shape = planar.shape();
    require!(
        shape.depth.is_multiple_of(N),
        shape,
        "`normalize_planar` needs a multiple of {N} slices, but has {shape}"
    );
    require!(
        means.iter().all(|mean| mean.is_finite()) && deviations.iter().all(|v| v.is_normal() && *v > 0.0),
        shape,
        "`normalize_planar` needs finite means and deviations above 0, but has {means:?} and {deviations:?}"
    );
    let line = |channel: usize| [f64::from(means[channel]), 1.0 / f64::from(deviations[channel])].map(Scalar::cast);
    normalized::<T, T::Real, N>::apply(planar, in_default_float_mode(|| std::array::from_fn(line)))
}
