//! Linear filters with any mask.

use crate::arguments::{LONGEST_RADIUS, require};
use crate::channels::{Channels, Real, each_channel};
use crate::point::convert_plane;
use crate::rounding::multiply_add;
use hcv::prelude::*;

/// Small masks keep their weights in registers, and fuse on a GPU too.
macro_rules! unrolled {
    ($($radius:literal $name:ident)+) => {
        $(
            #[stencil(radius = $radius)]
            fn $name<T: Scalar>(w: Window<T>, #[param] weights: [f32; (2 * $radius + 1) * (2 * $radius + 1)]) -> f32 {
                let mut sum = 0.0;
                for dy in -$radius..=$radius {
                    for dx in -$radius..=$radius {
                        let weight = weights[((dy + $radius) * (2 * $radius + 1) + dx + $radius) as usize];
                        sum = w.at(dx, dy).cast::<f32>().mul_add(weight, sum);
                    }
                }
                sum
            }
        )+

        #[inline]
        fn small_sum(plane: &Image<f32>, radius: [usize; 3], weights: &[f32]) -> Option<Image<f32>> {
            match radius {
                $([$radius, $radius, 0] => Some($name::apply(plane, *weights.first_chunk()?)),)+
                _ => None,
            }
        }
    };
}
unrolled!(1 sum_3x3 2 sum_5x5);

/// The sums of an even row and of the next, which share their loads. `reach` is one more than the mask's radius in y,
/// and `weights` has both rows' weights for each pixel that is read.
#[stencil(radius = (rx, reach, rz), stride = (1, 2))]
fn two_sums<R: Scalar>(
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
                    even = multiply_add(w.at3(dx, dy, dz), weights.get(index)[0].cast(), even);
                    index += 1;
                }
            } else if dy == reach {
                for dx in -rx..=rx {
                    odd = multiply_add(w.at3(dx, dy, dz), weights.get(index)[1].cast(), odd);
                    index += 1;
                }
            } else if dy > -reach {
                for dx in -rx..=rx {
                    let [for_even, for_odd] = weights.get(index);
                    let v = w.at3(dx, dy, dz);
                    even = multiply_add(v, for_even.cast(), even);
                    odd = multiply_add(v, for_odd.cast(), odd);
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

#[track_caller]
fn filter<P: Channels>(name: &str, image: &Image<P>, mask: &Image<f32>, flips: bool) -> Image<P> {
    let (shape, Shape { width, height, depth }) = (image.shape(), mask.shape());
    let most = 2 * LONGEST_RADIUS - 1;
    require!(
        [width, height, depth].iter().all(|side| (1..=most).contains(side)),
        shape,
        "`{name}` needs a mask of 1 to {most} on each axis, but has {}",
        mask.shape()
    );
    let given = match mask.pixels() {
        Ok(given) => given,
        Err(error) => return Image::refused(shape, format_args!("`{name}` has no mask: {error}")),
    };
    require!(given.iter().all(|weight| weight.is_finite()), shape, "`{name}` needs a mask of finite weights");

    // A zero after each even axis puts weight `side / 2` in the middle.
    let radius = [width / 2, height / 2, depth / 2];
    let [columns, rows, slices] = radius.map(|radius| 2 * radius + 1);
    let mut weights = vec![0.0; columns * rows * slices];
    for (index, row) in given.chunks(width).enumerate() {
        weights[(index / height * rows + index % height) * columns..][..width].copy_from_slice(row);
    }
    if flips {
        weights.reverse();
    }
    let table = Image::from_fn([columns * (rows + 1) * slices, 1], |index, _, _| {
        let (x, y, z) = (index % columns, index / columns % (rows + 1), index / columns / (rows + 1));
        [y.min(rows - 1), y.max(1) - 1].map(|y| weights[(z * rows + y) * columns + x])
    });
    let [rx, ry, rz] = radius.map(|radius| radius as i32);
    let sum = |plane: &Image<P::Channel>| {
        if const { size_of::<Real<P>>() == 4 }
            && let Some(sum) = small_sum(&convert_plane(plane), radius, &weights)
        {
            return convert_plane(&sum);
        }
        let (even, odd) = two_sums::<Real<P>>::apply(&convert_plane(plane), &table, rx, ry + 1, rz);
        interleaved::<P::Channel>::apply(shape, &convert_plane(&even), &convert_plane(&odd))
    };
    each_channel::<P, P>(image, sum).with_border(image.border())
}

/// The sum of the window's pixels times the mask's, with weight `side / 2` of each axis on the position.
///
/// The mask has any shape, and reaches across slices if it has depth. A pending mask is evaluated at once.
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
