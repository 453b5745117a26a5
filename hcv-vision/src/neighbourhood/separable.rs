//! Linear filters that go axis by axis.

use super::weights::{add_looped, add_unrolled, can_overflow, doubled, is_mean};
use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::border::scaled_border;
use crate::channels::{Channels, Kind, Real, each_channel};
use crate::point::convert_plane;
use crate::rounding::is_float;
use crate::runs::in_rows;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The Gaussian's radius in standard deviations.
const TRUNCATION: f64 = 4.0;

/// Short filters keep their taps in registers, and fuse on a GPU too.
macro_rules! unrolled {
    ($($radius:literal $across:ident $down:ident;)+) => {
        $(
            #[stencil(radius = ($radius, 0))]
            fn $across<const SKIPS: bool>(w: Window<f32>, #[param] taps: [f32; 2 * $radius + 1]) -> f32 {
                (-$radius..=$radius).zip(taps).fold(0.0, |sum, (d, tap)| add_unrolled::<SKIPS>(sum, w.at(d, 0), tap))
            }

            #[stencil(radius = (0, $radius))]
            fn $down<const SKIPS: bool>(w: Window<f32>, #[param] taps: [f32; 2 * $radius + 1]) -> f32 {
                (-$radius..=$radius).zip(taps).fold(0.0, |sum, (d, tap)| add_unrolled::<SKIPS>(sum, w.at(0, d), tap))
            }
        )+

        fn short_pass<const SKIPS: bool>(plane: &Image<f32>, axis: usize, taps: &[f64]) -> Option<Image<f32>> {
            $(if let Ok(taps) = <[f64; 2 * $radius + 1]>::try_from(taps) {
                let taps = taps.map(|tap| tap as f32);
                return match axis {
                    0 => Some($across::<SKIPS>::apply(plane, taps)),
                    1 => Some($down::<SKIPS>::apply(plane, taps)),
                    _ => None,
                };
            })+
            None
        }
    };
}
unrolled! {
    1 across_3 down_3;
    2 across_5 down_5;
    3 across_7 down_7;
    4 across_9 down_9;
}

#[stencil(radius = (reach, 0))]
fn across<R: Scalar, const SKIPS: bool>(w: Window<R>, taps: Table<R>, #[param] reach: i32) -> R {
    (-reach..=reach).fold(R::ZERO, |sum, d| add_looped::<R, SKIPS>(sum, w.at(d, 0), taps.get(d + reach)))
}

/// `step` is one pixel along y or z.
#[stencil(radius = (0, reach * step[0], reach * step[1]))]
fn outer<R: Scalar, const SKIPS: bool>(
    w: Window<R>,
    taps: Table<R>,
    #[param] reach: i32,
    #[param] step: [i32; 2],
) -> R {
    let pixel = |d: i32| w.at3(0, d * step[0], d * step[1]);
    (-reach..=reach).fold(R::ZERO, |sum, d| add_looped::<R, SKIPS>(sum, pixel(d), taps.get(d + reach)))
}

/// The sums of four rows, which share their loads. Pixel `i` of `taps` has each row's tap for the `i`th row that is read.
#[stencil(radius = (0, reach + 3), stride = (1, 4))]
fn four_down<T: Scalar, R: Scalar, const SKIPS: bool>(
    w: Window<T>,
    taps: Table<[R; 4]>,
    #[param] reach: i32,
) -> [R; 4] {
    let mut sums = [R::ZERO; 4];
    for dy in -reach..=reach + 3 {
        let v = w.at(0, dy).cast::<R>();
        let tap = taps.get(dy + reach);
        // The first and the last rows serve only some of the sums. A tap of 0 would spread a NaN to the others.
        if is_float::<T>() && (SKIPS || dy < 3 - reach || dy > reach) {
            sums = [0, 1, 2, 3].map(|row| add_looped::<R, true>(sums[row], v, tap[row]));
        } else {
            sums = [0, 1, 2, 3].map(|row| add_looped::<R, false>(sums[row], v, tap[row]));
        }
    }
    sums
}

fn pass<T: Scalar, R: Scalar, const SKIPS: bool>(plane: &Image<T>, axis: usize, taps: &[f64]) -> Image<R> {
    let reach = taps.len() / 2;
    let mut taps = taps.to_vec();
    taps.resize(2 * reach + 1, 0.0);
    let filtered = if const { size_of::<R>() == 4 }
        && let Some(filtered) = short_pass::<SKIPS>(&convert_plane(plane), axis, &taps)
    {
        convert_plane(&filtered)
    } else if axis == 1 && reach + 3 <= LONGEST_RADIUS {
        let tap = |read: usize, row: usize| taps.get(read.wrapping_sub(row)).map_or(R::ZERO, |tap| tap.cast());
        let table = Image::from_fn([taps.len() + 3, 1], |read, _, _| std::array::from_fn(|row| tap(read, row)));
        in_rows::apply(plane.shape(), &four_down::<T, R, SKIPS>::apply(plane, &table, reach as i32))
    } else {
        let table = Image::from_fn([taps.len(), 1], |i, _, _| taps[i].cast::<R>());
        let plane = convert_plane(plane);
        match axis {
            0 => across::<R, SKIPS>::apply(&plane, &table, reach as i32),
            _ => outer::<R, SKIPS>::apply(&plane, &table, reach as i32, [i32::from(axis == 1), i32::from(axis == 2)]),
        }
    };
    filtered.with_border(scaled_border(plane, taps.iter().sum()))
}

/// The outer axes go first: a fused stage repeats its work in the margin that later ones read, and x's is cheapest.
fn axes_in_use(taps: &[Vec<f64>; 3]) -> impl Iterator<Item = usize> {
    (0..3).rev().filter(|&axis| !matches!(taps[axis][..], [] | [1.0]))
}

/// The first pass reads the pixels as they are, since a converted image may have to be stored.
fn passes<T: Scalar, R: Scalar, const SKIPS: bool>(plane: &Image<T>, taps: &[Vec<f64>; 3]) -> Image<R> {
    let mut axes = axes_in_use(taps);
    let first = axes.next().map_or_else(|| convert_plane(plane), |axis| pass::<T, R, SKIPS>(plane, axis, &taps[axis]));
    axes.fold(first, |plane, axis| pass::<R, R, SKIPS>(&plane, axis, &taps[axis]))
}

/// The plain passes. Without `SKIPS`, a tap of 0 spreads a pixel that is not finite.
pub(crate) fn weighted_sums<R: Scalar, const SKIPS: bool>(plane: &Image<R>, taps: &[Vec<f64>; 3]) -> Image<R> {
    passes::<R, R, SKIPS>(plane, taps).with_border(plane.border())
}

pub(super) fn filter<P: Channels, const SKIPS: bool>(image: &Image<P>, mut taps: [Vec<f64>; 3]) -> Image<P> {
    let axes = Vec::from_iter(axes_in_use(&taps));
    let is_halved = P::Channel::IS_FLOAT
        && axes.iter().all(|&axis| is_mean(taps[axis].iter().copied()))
        && axes.iter().any(|&axis| can_overflow::<Real<P>>(taps[axis].iter().copied()));
    if is_halved {
        taps[axes[0]].iter_mut().for_each(|tap| *tap *= 0.5);
    }
    let filter_plane = |plane: &Image<P::Channel>| {
        let sums = convert_plane(&passes::<_, Real<P>, SKIPS>(plane, &taps));
        if const { P::Channel::IS_FLOAT } && is_halved { doubled::apply(&sums) } else { sums }
    };
    each_channel::<P, P>(image, filter_plane).with_border(image.border())
}

/// Correlates with a row of taps along each axis. Tap `len / 2` lies on the position, and no taps skip an axis.
///
/// The result is that of one mask which is their product, also under a constant border. A tap of 0 takes nothing
/// from its pixel, even if that is not finite.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::separable;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 0, 40, 0, 0])?;
/// assert_eq!(separable(&row, &[0.25, 0.5, 0.25], &[], &[]).pixels()?, [0, 10, 20, 10, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn separable<P: Channels>(image: &Image<P>, x: &[f32], y: &[f32], z: &[f32]) -> Image<P> {
    for taps in [x, y, z] {
        let most = 2 * LONGEST_RADIUS + 1;
        require!(taps.len() <= most, image.shape(), "`separable` takes up to {most} taps, but has {}", taps.len());
        require!(taps.iter().all(|tap| tap.is_finite()), image.shape(), "`separable` needs finite taps");
    }
    in_default_float_mode(|| {
        let taps = [x, y, z].map(|taps| Vec::from_iter(taps.iter().copied().map(f64::from)));
        // An even row gets a tap of 0 at its end.
        let has_zero = |taps: &Vec<f64>| taps.contains(&0.0) || (!taps.is_empty() && taps.len().is_multiple_of(2));
        if const { P::Channel::IS_FLOAT } && taps.iter().any(has_zero) {
            filter::<P, true>(image, taps)
        } else {
            filter::<P, false>(image, taps)
        }
    })
}

/// A Gaussian blur with these standard deviations in pixels, cut off at four of them. 0 skips an axis.
///
/// ```
/// use hcv::prelude::*;
///
/// let spike = Image::from_fn([5, 1], |x, _, _| if x == 2 { 200u8 } else { 0 });
/// assert_eq!(hcv_vision::gaussian(&spike, 1.0).pixels()?, [11, 48, 80, 48, 11]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn gaussian<P: Channels>(image: &Image<P>, sigma: impl PerAxis<f32>) -> Image<P> {
    let (sigma, widest) = (sigma.per_axis(), (LONGEST_RADIUS as f64 / TRUNCATION) as f32);
    require!(
        sigma.iter().all(|sigma| (0.0..=widest).contains(sigma)),
        image.shape(),
        "`gaussian` needs a sigma from 0 to {widest}, but has {sigma:?}"
    );
    in_default_float_mode(|| filter::<P, false>(image, sigma.map(|sigma| gaussian_taps(sigma.into()))))
}

fn gaussian_taps(sigma: f64) -> Vec<f64> {
    let reach = (TRUNCATION * sigma).round() as i32;
    if reach == 0 {
        return Vec::new();
    }
    // Not the standard library's `exp`, whose last bit depends on the system.
    let bell = Vec::from_iter((-reach..=reach).map(|d| libm::exp(-0.5 * f64::from(d * d) / (sigma * sigma))));
    let total: f64 = bell.iter().sum();
    bell.iter().map(|height| height / total).collect()
}
