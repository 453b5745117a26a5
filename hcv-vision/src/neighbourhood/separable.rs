//! Linear filters that go axis by axis.

use super::weights::{add_looped, add_unrolled, can_overflow, doubled, is_mean};
use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::border::scaled_border;
use crate::channels::{Channels, Kind, Real, each_channel};
use crate::point::convert_plane;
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

macro_rules! looped {
    ($reach:ident $d:ident: $($name:ident $radius:tt ($($offset:tt),+);)+) => {$(
        #[stencil(radius = $radius)]
        fn $name<R: Scalar, const SKIPS: bool>(w: Window<R>, taps: Table<R>, #[param] $reach: i32) -> R {
            (-$reach..=$reach).fold(R::ZERO, |sum, $d| add_looped::<R, SKIPS>(sum, w.at3($($offset),+), taps.get($d + $reach)))
        }
    )+};
}
looped! {
    reach d:
    across (reach, 0) (d, 0, 0);
    down (0, reach) (0, d, 0);
    through (0, 0, reach) (0, 0, d);
}

fn pass<R: Scalar, const SKIPS: bool>(plane: &Image<R>, axis: usize, taps: &[f64]) -> Image<R> {
    let reach = taps.len() / 2;
    let mut taps = taps.to_vec();
    taps.resize(2 * reach + 1, 0.0);
    let filtered = if const { size_of::<R>() == 4 }
        && let Some(filtered) = short_pass::<SKIPS>(&convert_plane(plane), axis, &taps)
    {
        convert_plane(&filtered)
    } else {
        let table = Image::from_fn([taps.len(), 1], |i, _, _| taps[i].cast::<R>());
        let kernels = [across::<R, SKIPS>::apply, down::<R, SKIPS>::apply, through::<R, SKIPS>::apply];
        kernels[axis](plane, &table, reach as i32)
    };
    filtered.with_border(scaled_border(plane, taps.iter().sum()))
}

/// The outer axes go first: a fused stage repeats its work in the margin that later ones read, and x's is cheapest.
fn axes_in_use(taps: &[Vec<f64>; 3]) -> impl Iterator<Item = usize> {
    (0..3).rev().filter(|&axis| !matches!(taps[axis][..], [] | [1.0]))
}

/// The plain passes. Without `SKIPS`, a tap of 0 spreads a pixel that is not finite.
pub(crate) fn weighted_sums<R: Scalar, const SKIPS: bool>(plane: &Image<R>, taps: &[Vec<f64>; 3]) -> Image<R> {
    let sums = axes_in_use(taps).fold(plane.clone(), |plane, axis| pass::<R, SKIPS>(&plane, axis, &taps[axis]));
    sums.with_border(plane.border())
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
        let sums = convert_plane(&weighted_sums::<Real<P>, SKIPS>(&convert_plane(plane), &taps));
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
