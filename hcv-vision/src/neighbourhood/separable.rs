//! Linear filters that go axis by axis.

use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::border::scaled_border;
use crate::channels::{Channels, Real, each_channel};
use crate::point::convert_plane;
use crate::rounding::multiply_add;
use hcv::prelude::*;

/// The Gaussian's radius in standard deviations.
const TRUNCATION: f64 = 4.0;

/// Short filters keep their taps in registers, and fuse on a GPU too.
macro_rules! unrolled {
    ($($radius:literal $across:ident $down:ident;)+) => {
        $(
            #[stencil(radius = ($radius, 0))]
            fn $across<T: Scalar>(w: Window<T>, #[param] taps: [f32; 2 * $radius + 1]) -> f32 {
                let mut sum = 0.0;
                for d in -$radius..=$radius {
                    sum = w.at(d, 0).cast::<f32>().mul_add(taps[(d + $radius) as usize], sum);
                }
                sum
            }

            #[stencil(radius = (0, $radius))]
            fn $down<T: Scalar>(w: Window<T>, #[param] taps: [f32; 2 * $radius + 1]) -> f32 {
                let mut sum = 0.0;
                for d in -$radius..=$radius {
                    sum = w.at(0, d).cast::<f32>().mul_add(taps[(d + $radius) as usize], sum);
                }
                sum
            }
        )+

        #[inline]
        fn short_pass(plane: &Image<f32>, axis: usize, taps: &[f64]) -> Option<Image<f32>> {
            $(if let Ok(taps) = <[f64; 2 * $radius + 1]>::try_from(taps) {
                let taps = taps.map(|tap| tap as f32);
                return match axis {
                    0 => Some($across::apply(plane, taps)),
                    1 => Some($down::apply(plane, taps)),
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
        fn $name<R: Scalar>(w: Window<R>, taps: Table<R>, #[param] $reach: i32) -> R {
            let mut sum = R::ZERO;
            for $d in -$reach..=$reach {
                sum = multiply_add(w.at3($($offset),+), taps.get($d + $reach), sum);
            }
            sum
        }
    )+};
}
looped! {
    reach d:
    across (reach, 0) (d, 0, 0);
    down (0, reach) (0, d, 0);
    through (0, 0, reach) (0, 0, d);
}

fn pass<R: Scalar>(plane: &Image<R>, axis: usize, taps: &[f64]) -> Image<R> {
    let reach = taps.len() / 2;
    let mut taps = taps.to_vec();
    taps.resize(2 * reach + 1, 0.0);
    let filtered = if const { size_of::<R>() == 4 }
        && let Some(filtered) = short_pass(&convert_plane(plane), axis, &taps)
    {
        convert_plane(&filtered)
    } else {
        let table = Image::from_fn([taps.len(), 1], |i, _, _| taps[i].cast::<R>());
        [across::apply, down::apply, through::apply][axis](plane, &table, reach as i32)
    };
    filtered.with_border(scaled_border(plane, taps.iter().sum()))
}

pub(super) fn filter<P: Channels>(image: &Image<P>, taps: &[Vec<f64>; 3]) -> Image<P> {
    // The outer axes go first: a fused stage repeats its work in the margin that later ones read, and x's is cheapest.
    let axes = (0..3).rev().filter(|&axis| !matches!(taps[axis][..], [] | [1.0]));
    let passes = |plane| axes.clone().fold(plane, |plane, axis| pass::<Real<P>>(&plane, axis, &taps[axis]));
    each_channel::<P, P>(image, |plane| convert_plane(&passes(convert_plane(plane)))).with_border(image.border())
}

/// Correlates with a row of taps along each axis. Tap `len / 2` lies on the position, and no taps skip an axis.
///
/// The result is that of one mask which is their product, also under a constant border.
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
    filter(image, &[x, y, z].map(|taps| taps.iter().copied().map(f64::from).collect()))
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
    filter(image, &sigma.map(|sigma| gaussian_taps(sigma.into())))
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
