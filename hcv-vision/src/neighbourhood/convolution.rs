//! Linear filters with any mask.

use super::weights::{add_looped, add_unrolled, can_overflow, doubled, is_mean};
use crate::arguments::LONGEST_RADIUS;
use crate::channels::{Channels, Kind, Real, each_channel};
use crate::point::convert_plane;
use hcv::in_default_float_mode;
use hcv::prelude::*;
use std::array::from_fn;

/// Small masks keep their weights in registers, and fuse on a GPU too.
macro_rules! unrolled {
    ($($radius:literal $name:ident)+) => {
        $(
            #[stencil(radius = $radius)]
            fn $name<const SKIPS: bool>(
                w: Window<f32>,
                #[param] weights: [f32; (2 * $radius + 1) * (2 * $radius + 1)],
            ) -> f32 {
                let mut sum = 0.0;
                for dy in -$radius..=$radius {
                    for dx in -$radius..=$radius {
                        let weight = weights[((dy + $radius) * (2 * $radius + 1) + dx + $radius) as usize];
                        sum = add_unrolled::<SKIPS>(sum, w.at(dx, dy), weight);
                    }
                }
                sum
            }
        )+

        fn small_sum<const SKIPS: bool>(plane: &Image<f32>, mask: &Mask) -> Option<Image<f32>> {
            match mask.radius() {
                $([$radius, $radius, 0] => Some($name::<SKIPS>::apply(plane, from_fn(|index| mask.weight(index)))),)+
                _ => None,
            }
        }
    };
}
unrolled!(1 sum_3x3 2 sum_5x5);

/// The sums of an even row and of the next, which share their loads. `reach` is one more than the mask's radius in y,
/// and `weights` has both rows' weights for each pixel that is read.
#[stencil(radius = (rx, reach, rz), stride = (1, 2))]
fn two_sums<R: Scalar, const SKIPS: bool>(
    w: Window<R>,
    weights: Table<[f32; 2]>,
    #[param] rx: i32,
    #[param] reach: i32,
    #[param] rz: i32,
) -> (R, R) {
    let (mut even, mut odd, mut index) = (R::ZERO, R::ZERO, 0);
    for dz in -rz..=rz {
        for dy in -reach..=reach {
            // The first and the last row serve one sum each. A weight of 0 would spread a NaN to the other.
            if dy == 1 - reach {
                for dx in -rx..=rx {
                    even = add_looped::<R, SKIPS>(even, w.at3(dx, dy, dz), weights.get(index)[0].cast());
                    index += 1;
                }
            } else if dy == reach {
                for dx in -rx..=rx {
                    odd = add_looped::<R, SKIPS>(odd, w.at3(dx, dy, dz), weights.get(index)[1].cast());
                    index += 1;
                }
            } else if dy > -reach {
                for dx in -rx..=rx {
                    let [for_even, for_odd] = weights.get(index);
                    let v = w.at3(dx, dy, dz);
                    even = add_looped::<R, SKIPS>(even, v, for_even.cast());
                    odd = add_looped::<R, SKIPS>(odd, v, for_odd.cast());
                    index += 1;
                }
            }
        }
    }
    (even, odd)
}

#[stencil(radius = 0, upsample = (1, 2))]
fn interleaved<T: Scalar>(even: Window<T>, odd: Window<T>, p: Pos) -> T {
    if p.y & 1 == 0 { even.center() } else { odd.center() }
}

/// The given weights, with a zero after each even axis, which puts weight `side / 2` in the middle.
struct Mask<'a> {
    given: &'a [f32],
    shape: Shape,
    flips: bool,
    gain: f32,
}

impl Mask<'_> {
    fn radius(&self) -> [usize; 3] {
        [self.shape.width / 2, self.shape.height / 2, self.shape.depth / 2]
    }

    fn sides(&self) -> [usize; 3] {
        self.radius().map(|radius| 2 * radius + 1)
    }

    /// In raster order.
    fn weight(&self, index: usize) -> f32 {
        let [columns, rows, slices] = self.sides();
        let index = if self.flips { columns * rows * slices - 1 - index } else { index };
        let (x, y, z) = (index % columns, index / columns % rows, index / columns / rows);
        let Shape { width, height, depth } = self.shape;
        if x < width && y < height && z < depth { self.gain * self.given[(z * height + y) * width + x] } else { 0.0 }
    }

    fn weights(&self) -> impl Iterator<Item = f64> {
        (0..self.sides().iter().product()).map(|index| self.weight(index).into())
    }
}

fn sums<P: Channels, const SKIPS: bool>(image: &Image<P>, mut mask: Mask) -> Image<P> {
    let is_halved = P::Channel::IS_FLOAT && is_mean(mask.weights()) && can_overflow::<Real<P>>(mask.weights());
    if is_halved {
        mask.gain = 0.5;
    }
    let [columns, rows, slices] = mask.sides();
    let table = Image::from_fn([columns * (rows + 1) * slices, 1], |index, _, _| {
        let (x, y, z) = (index % columns, index / columns % (rows + 1), index / columns / (rows + 1));
        [y.min(rows - 1), y.max(1) - 1].map(|y| mask.weight((z * rows + y) * columns + x))
    });
    let [rx, ry, rz] = mask.radius().map(|radius| radius as i32);
    let sum = |plane: &Image<P::Channel>| {
        if const { size_of::<Real<P>>() == 4 }
            && let Some(sum) = small_sum::<SKIPS>(&convert_plane(plane), &mask)
        {
            return convert_plane(&sum);
        }
        let (even, odd) = two_sums::<Real<P>, SKIPS>::apply(&convert_plane(plane), &table, rx, ry + 1, rz);
        interleaved::<P::Channel>::apply(image.shape(), &convert_plane(&even), &convert_plane(&odd))
    };
    let restored = |sum| if const { P::Channel::IS_FLOAT } && is_halved { doubled::apply(&sum) } else { sum };
    each_channel::<P, P>(image, |plane| restored(sum(plane))).with_border(image.border())
}

/// The weights of a mask, or why they cannot be used.
#[inline]
pub(crate) fn mask_weights(mask: &Image<f32>) -> Result<&[f32], String> {
    let Shape { width, height, depth } = mask.shape();
    let most = 2 * LONGEST_RADIUS - 1;
    if ![width, height, depth].iter().all(|side| (1..=most).contains(side)) {
        return Err(format!("needs a mask of 1 to {most} on each axis, but has {}", mask.shape()));
    }
    let weights = hcv::uncancelled(|| mask.pixels()).map_err(|error| format!("has no mask: {error}"))?;
    if weights.iter().all(|weight| weight.is_finite()) {
        Ok(weights)
    } else {
        Err("needs a mask of finite weights".into())
    }
}

#[track_caller]
fn filter<P: Channels>(name: &str, image: &Image<P>, mask: &Image<f32>, flips: bool) -> Image<P> {
    let given = match mask_weights(mask) {
        Ok(given) => given,
        Err(cause) => return Image::refused(image.shape(), format_args!("`{name}` {cause}")),
    };
    let mask = Mask { given, shape: mask.shape(), flips, gain: 1.0 };
    in_default_float_mode(|| {
        if const { P::Channel::IS_FLOAT } && mask.weights().any(|weight| weight == 0.0) {
            sums::<P, true>(image, mask)
        } else {
            sums::<P, false>(image, mask)
        }
    })
}

/// The sum of the window's pixels times the mask's, with weight `side / 2` of each axis on the position.
///
/// The mask has any shape, and reaches across slices if it has depth. A pending mask is evaluated at once. A weight of
/// 0 takes nothing from its pixel, even if that is not finite.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::correlate;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 0, 10, 0, 0])?;
/// let mask = Image::from_vec([3, 1], vec![1.0, 2.0, 3.0])?;
/// assert_eq!(correlate(&row, &mask).pixels()?, [0, 30, 20, 10, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn correlate<P: Channels>(image: &Image<P>, mask: &Image<f32>) -> Image<P> {
    filter("correlate", image, mask, false)
}

/// As [`correlate`], with the mask mirrored on every axis.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::convolve;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 0, 10, 0, 0])?;
/// let mask = Image::from_vec([3, 1], vec![1.0, 2.0, 3.0])?;
/// assert_eq!(convolve(&row, &mask).pixels()?, [0, 10, 20, 30, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn convolve<P: Channels>(image: &Image<P>, mask: &Image<f32>) -> Image<P> {
    filter("convolve", image, mask, true)
}
