//! Resizing, axis by axis.

use super::bilinear::Bilinear;
use super::interpolation::{Interpolation, mix, mix_four};
use super::line::{Line, centres, edges, holders, locate, locate_centre};
use crate::arguments::require;
use crate::border::scaled_border;
use crate::channels::{Channels, Real, each_channel};
use crate::finite::{is_finite, is_nan, weighed};
use crate::order::{greater, lesser};
use crate::rounding::{is_float, multiply_add, rounded};
use hcv::prelude::*;

#[map]
fn nearest<P: Pixel>(source: Table<P>, p: Pos, #[param] lines: [Line; 3]) -> P {
    source.at3(locate(p.x, lines[0]).0, locate(p.y, lines[1]).0, locate(p.z, lines[2]).0)
}

/// Halving by lines or by area, which fuses and has no scattered reads.
#[stencil(radius = 1, stride = 2)]
fn halved<T: Scalar, R: Scalar>(w: Window<T>) -> T {
    let (upper, lower) = (w.center().cast::<R>() + w.at(1, 0).cast(), w.at(0, 1).cast::<R>() + w.at(1, 1).cast());
    let quarter = 0.25f32.cast::<R>();
    let mean = (upper + lower) * quarter;
    if !is_float::<T>() {
        // The eighth sends an integer's ties up, as OpenCV does.
        return rounded(mean + 0.125f32.cast());
    }
    // Quarters cannot overflow, but would lose the last bits of denormals.
    let upper = multiply_add(w.center().cast(), quarter, w.at(1, 0).cast::<R>() * quarter);
    let lower = multiply_add(w.at(0, 1).cast(), quarter, w.at(1, 1).cast::<R>() * quarter);
    rounded(if is_finite(mean) { mean } else { upper + lower })
}

/// The same for 8 and 16 bits, whose sums need no floats.
#[stencil(radius = 1, stride = 2)]
fn halved_narrow<T: Scalar>(w: Window<T>) -> T {
    let (upper, lower) =
        (w.center().cast::<i32>() + w.at(1, 0).cast::<i32>(), w.at(0, 1).cast::<i32>() + w.at(1, 1).cast::<i32>());
    ((upper + lower + 2) >> 2).cast()
}

/// How much of the old pixel number `tap` a new one covers, which begins at `start`.
#[helper]
fn coverage<C: Scalar>(tap: i32, start: f32, Line { scale, slack, .. }: Line) -> f32 {
    let covered = lesser(start + scale, (tap + 1) as f32) - greater(start, tap as f32);
    // A sliver that comes of rounding must not let in a float that is huge or not finite.
    if covered > if is_float::<C>() { slack } else { 0.0 } { covered } else { 0.0 }
}

/// A pass leads from `T` to `U` in an image of `C`s, and computes in `R`.
///
/// The reads are written out in each kernel, where those at `p.x` become vector loads.
macro_rules! passes {
    ($p:ident $at:ident: $($axis:ident $index:tt $coordinates:tt $linear:ident $cubic:ident $area:ident;)+) => {
        $(
            #[map]
            fn $linear<C: Scalar, T: Scalar, R: Scalar, U: Scalar>(
                source: Table<T>,
                $p: Pos,
                #[param] line: Line,
            ) -> U {
                let (first, share) = locate_centre::<C>($p.$axis, line);
                let [a, b] = [first, first + 1].map(|$at| source.at3 $coordinates.cast());
                rounded(mix::<C, R>(a, b, share))
            }

            #[map]
            fn $cubic<C: Scalar, T: Scalar, R: Scalar, U: Scalar>(
                source: Table<T>,
                $p: Pos,
                #[param] line: Line,
            ) -> U {
                let (second, share) = locate_centre::<C>($p.$axis, line);
                let taps = [-1, 0, 1, 2].map(|tap| second + tap);
                rounded(mix_four::<C, R>(taps.map(|$at| source.at3 $coordinates.cast()), share))
            }

            #[map]
            fn $area<C: Scalar, T: Scalar, R: Scalar, U: Scalar>(
                source: Table<T>,
                $p: Pos,
                #[param] line: Line,
                #[param] taps: i32,
            ) -> U {
                let (first, start) = locate($p.$axis, line);
                let (mut sum, mut total) = (R::ZERO, R::ZERO);
                for tap in 0..taps {
                    let $at = first + tap;
                    let covered = coverage::<C>(tap, start, line).cast::<R>();
                    let v = source.at3 $coordinates.cast::<R>();
                    sum = multiply_add(if is_float::<C>() { weighed::<R, R>(v, covered) } else { v }, covered, sum);
                    total += covered;
                }
                let mut mean = sum / total;
                // Near the end of the range the sum may have overflowed, which a running mean cannot.
                if is_float::<C>() && !is_finite(mean + mean) && !is_nan(mean) {
                    let mut seen = 0.0;
                    for tap in 0..taps {
                        let $at = first + tap;
                        let covered = coverage::<C>(tap, start, line);
                        let v = source.at3 $coordinates.cast::<R>();
                        mean = if seen == 0.0 { v } else { mix::<C, R>(mean, v, covered / (seen + covered)) };
                        seen += covered;
                    }
                }
                rounded(mean)
            }
        )+

        /// Resizes one axis, by any method but the nearest pixel.
        fn pass<C: Scalar, T: Scalar, R: Scalar, U: Scalar, const AXIS: usize>(
            plane: &Image<T>,
            size: usize,
            how: Interpolation,
        ) -> Image<U> {
            let mut shape = axes(plane.shape());
            let from = std::mem::replace(&mut shape[AXIS], size);
            let taps = from.div_ceil(size) + usize::from(from % size != 0);
            let resized = match AXIS {
                $($index => match how {
                    Interpolation::Cubic => $cubic::<C, T, R, U>::apply(shape, plane, centres(from, size)),
                    Interpolation::Area => $area::<C, T, R, U>::apply(shape, plane, edges(from, size), taps as i32),
                    _ => $linear::<C, T, R, U>::apply(shape, plane, centres(from, size)),
                },)+
                _ => unreachable!("an image has three axes"),
            };
            resized.with_border(scaled_border(plane, 1.0))
        }
    };
}
passes! {
    p at:
    x 0 (at, p.y, p.z) linear_x cubic_x area_x;
    y 1 (p.x, at, p.z) linear_y cubic_y area_y;
    z 2 (p.x, p.y, at) linear_z cubic_z area_z;
}

fn axes(shape: Shape) -> [usize; 3] {
    [shape.width, shape.height, shape.depth]
}

/// The image stretched or shrunk to a shape, on all three axes. The outer edges of the two coincide.
///
/// A shape of two numbers has one slice, so give a volume all three. Only [`Interpolation::Area`] smooths when it
/// shrinks.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, resize};
///
/// let row = Image::from_vec([2, 1], vec![0u8, 100])?;
/// assert_eq!(resize(&row, [4, 1], Interpolation::Linear).pixels()?, [0, 25, 75, 100]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn resize<P: Channels>(image: &Image<P>, shape: impl Into<Shape>, interpolation: Interpolation) -> Image<P> {
    let shape = shape.into();
    let (from, to) = (axes(image.shape()), axes(shape));
    require!(
        from.iter().chain(&to).all(|side| (1..=1 << 20).contains(side)),
        shape,
        "`resize` needs 1 to 2^20 pixels on each axis, but has {} and {shape}",
        image.shape()
    );
    let is_halving = from == [2 * to[0], 2 * to[1], to[2]];
    let resized = match interpolation {
        Interpolation::Nearest => nearest::apply(shape, image, [0, 1, 2].map(|axis| holders(from[axis], to[axis]))),
        Interpolation::Linear | Interpolation::Area if is_halving => {
            if const { size_of::<P::Channel>() <= 2 } {
                each_channel(image, halved_narrow::apply)
            } else {
                each_channel(image, halved::<_, Real<P>>::apply)
            }
        }
        Interpolation::Linear if from[2] == to[2] => P::unsplit([image], Bilinear::new(image.shape(), shape)),
        _ => each_channel(image, |plane| axis_by_axis::<_, Real<P>>(plane, to, interpolation)),
    };
    resized.with_border(image.border())
}

fn axis_by_axis<T: Scalar, R: Scalar>(plane: &Image<T>, to: [usize; 3], how: Interpolation) -> Image<T> {
    let from = axes(plane.shape());
    let through = |flat: Image<R>| if from[2] == to[2] { flat } else { pass::<T, R, R, R, 2>(&flat, to[2], how) };
    // Reads along x cost the most, so that pass goes where there are fewest rows.
    if to[1] <= from[1] {
        pass::<T, R, R, T, 0>(&through(pass::<T, T, R, R, 1>(plane, to[1], how)), to[0], how)
    } else {
        pass::<T, R, R, T, 1>(&through(pass::<T, T, R, R, 0>(plane, to[0], how)), to[1], how)
    }
}
