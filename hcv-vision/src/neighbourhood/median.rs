//! The median filter: sorting networks for 3x3 and 5x5, and a search bit by bit for other boxes.

use super::element::{LARGEST_WINDOW, is_small};
use crate::arguments::{PerAxis, require};
use crate::channels::{Channel, Channels, each_channel};
use crate::order::{greater, lesser};
use hcv::prelude::*;

#[helper]
fn middle<T: Scalar>(a: T, b: T, c: T) -> T {
    greater(lesser(a, b), lesser(greater(a, b), c))
}

#[stencil(radius = (0, 1))]
fn columns_of_3<T: Scalar>(w: Window<T>) -> (T, T, T) {
    let (a, b, c) = (w.at(0, -1), w.center(), w.at(0, 1));
    (lesser(lesser(a, b), c), middle(a, b, c), greater(greater(a, b), c))
}

#[stencil(radius = (1, 0))]
fn median_of_9<T: Scalar>(low: Window<T>, mid: Window<T>, high: Window<T>) -> T {
    middle(
        greater(greater(low.at(-1, 0), low.center()), low.at(1, 0)),
        middle(mid.at(-1, 0), mid.center(), mid.at(1, 0)),
        lesser(lesser(high.at(-1, 0), high.center()), high.at(1, 0)),
    )
}

#[helper]
fn sorted<T: Scalar>([a, b, c, d, e]: [T; 5]) -> (T, T, T, T, T) {
    let (a, b, d, e) = (lesser(a, b), greater(a, b), lesser(d, e), greater(d, e));
    let (c, e) = (lesser(c, e), greater(c, e));
    let (c, d, b, e) = (lesser(c, d), greater(c, d), lesser(b, e), greater(b, e));
    let (a, d) = (lesser(a, d), greater(a, d));
    let (a, c, b, d) = (lesser(a, c), greater(a, c), lesser(b, d), greater(b, d));
    (a, lesser(b, c), greater(b, c), d, e)
}

#[stencil(radius = (0, 2))]
fn columns_of_5<T: Scalar>(w: Window<T>) -> (T, T, T, T, T) {
    sorted([-2, -1, 0, 1, 2].map(|dy| w.at(0, dy)))
}

/// Once the rows are sorted too, only the three middle diagonals can hold the median, and one of each.
#[stencil(radius = (2, 0))]
fn median_of_25<T: Scalar>(a: Window<T>, b: Window<T>, c: Window<T>, d: Window<T>, e: Window<T>) -> T {
    let row = |w: Window<T>| sorted([-2, -1, 0, 1, 2].map(|dx| w.at(dx, 0)));
    let (_, _, _, a3, a4) = row(a);
    let (_, _, b2, b3, b4) = row(b);
    let (_, c1, c2, c3, _) = row(c);
    let (d0, d1, d2, _, _) = row(d);
    let (e0, e1, _, _, _) = row(e);
    middle(
        greater(greater(a3, b2), greater(c1, d0)),
        sorted([a4, b3, c2, d1, e0]).2,
        lesser(lesser(b4, c3), lesser(d2, e1)),
    )
}

/// The values of a type in rising order, by their number.
#[helper]
fn nth_integer<T: Scalar>(number: u64) -> T {
    number.cast::<T>() + T::MIN
}

/// NaNs lie beyond both infinities, and count as those.
#[helper]
fn nth_f32<T: Scalar>(number: u64) -> T {
    let (number, sign) = (number as u32, 1 << 31);
    let magnitude = (if number < sign { !number } else { number } & !sign).min(f32::INFINITY.to_bits());
    f32::from_bits(magnitude | (!number & sign)).cast()
}

#[helper]
fn nth_f64<T: Scalar>(number: u64) -> T {
    let sign = 1 << 63;
    let magnitude = (if number < sign { !number } else { number } & !sign).min(f64::INFINITY.to_bits());
    f64::from_bits(magnitude | (!number & sign)).cast()
}

/// Finds the greatest value that over half of the window reaches. All lanes take the same steps, whatever they hold.
macro_rules! searches {
    ($($name:ident $nth:ident)+) => {$(
        #[stencil(radius = (rx, ry, rz))]
        fn $name<T: Scalar>(
            w: Window<T>,
            #[param] bits: u32,
            #[param] rx: i32,
            #[param] ry: i32,
            #[param] rz: i32,
        ) -> T {
            let (mut number, half) = (0u64, ((2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2) as u16);
            for bit in (0..bits).rev() {
                let (trial, mut reaching) = ($nth::<T>(number | 1 << bit), 0u16);
                for dz in -rz..=rz {
                    for dy in -ry..=ry {
                        for dx in -rx..=rx {
                            reaching += (w.at3(dx, dy, dz) >= trial) as u16;
                        }
                    }
                }
                number |= ((reaching > half) as u64) << bit;
            }
            $nth(number)
        }
    )+};
}
searches!(search_integers nth_integer search_f32 nth_f32 search_f64 nth_f64);

fn search<T: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let (bits, [rx, ry, rz]) = (8 * size_of::<T>() as u32, radius.map(|radius| radius as i32));
    // A constant, so that each type compiles only its own kernel.
    match const { if T::IS_FLOAT { size_of::<T>() } else { 0 } } {
        4 => search_f32::apply(plane, bits, rx, ry, rz),
        8 => search_f64::apply(plane, bits, rx, ry, rz),
        _ => search_integers::apply(plane, bits, rx, ry, rz),
    }
}

/// The median of the box that reaches `radius` pixels each way. A window that holds a NaN has no defined median.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::median;
///
/// let speck_and_step = Image::from_vec([6, 1], vec![1u8, 255, 1, 1, 7, 7])?;
/// assert_eq!(median(&speck_and_step, 1).pixels()?, [1, 1, 1, 1, 7, 7]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn median<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    let radius = radius.per_axis();
    require!(
        is_small(radius),
        image.shape(),
        "`median` takes a window of up to {LARGEST_WINDOW} pixels, but has a radius of {radius:?}"
    );
    each_channel(image, |plane| match radius {
        [1, 1, 0] => {
            let (low, mid, high) = columns_of_3::apply(plane);
            median_of_9::apply(&low, &mid, &high)
        }
        [2, 2, 0] => {
            let (a, b, c, d, e) = columns_of_5::apply(plane);
            median_of_25::apply(&a, &b, &c, &d, &e)
        }
        _ => search(plane, radius),
    })
}
