//! Resizing, and the choice of its method.

use super::axes;
use super::enlarging::Enlarging;
use super::interpolation::Interpolation;
use super::line::{Line, holders, locate, locate_all};
use super::one_pass::OnePass;
use super::passes::axis_by_axis;
use super::shrinking::{shrunk, suits};
use crate::channels::{Channels, Real, each_channel};
use crate::finite::is_finite;
use crate::point::convert_plane;
use crate::rounding::{is_float, multiply_add, rounded};
use hcv::prelude::*;

#[map]
fn nearest<P: Pixel>(source: Table<P>, p: Pos, columns: Table<i32>, #[param] lines: [Line; 2]) -> P {
    source.at3(columns.get(p.x), locate(p.y, lines[0]).0, locate(p.z, lines[1]).0)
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

pub(super) fn by_nearest<P: Pixel>(image: &Image<P>, shape: Shape) -> Image<P> {
    let (from, to) = (axes(image.shape()), axes(shape));
    let [across, down, through] = [0, 1, 2].map(|axis| holders(from[axis], to[axis]));
    nearest::apply(shape, image, &locate_all::<u8>::apply([shape.width, 1], across).0, [down, through])
}

#[inline]
pub(super) fn refusal(name: &str, from: Shape, to: Shape) -> Option<String> {
    let fits = axes(from).iter().chain(&axes(to)).all(|side| (1..=1 << 20).contains(side));
    (!fits).then(|| format!("`{name}` needs 1 to 2^20 pixels on each axis, but has {from} and {to}"))
}

/// The image stretched or shrunk to a shape, on all three axes. The outer edges of the two coincide.
///
/// A shape of two numbers has one slice, so give a volume all three. [`Interpolation::Area`],
/// [`Interpolation::Triangle`] and [`Interpolation::Lanczos`] smooth as they shrink, and the others alias.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, resize};
///
/// let row = Image::from_vec([2, 1], vec![0u8, 100])?;
/// assert_eq!(resize(&row, [4, 1], Interpolation::Linear).pixels()?, [0, 25, 75, 100]);
///
/// let stripes = Image::from_fn([30, 1], |x, _, _| if x % 2 == 0 { 0u8 } else { 200 });
/// assert_eq!(resize(&stripes, [10, 1], Interpolation::Linear).pixels()?[4..6], [200, 0]);
/// assert_eq!(resize(&stripes, [10, 1], Interpolation::Lanczos).pixels()?[4..6], [100, 100]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn resize<P: Channels>(image: &Image<P>, shape: impl Into<Shape>, interpolation: Interpolation) -> Image<P> {
    let (from, to) = (image.shape(), shape.into());
    if let Some(cause) = refusal("resize", from, to) {
        return Image::refused(to, cause);
    }
    if const { size_of::<P::Channel>() == 1 }
        && let Some(enlarging) = Enlarging::new(from, to, interpolation)
    {
        return P::unsplit([image], enlarging).with_border(image.border());
    }
    let is_halving = axes(from) == [2 * to.width, 2 * to.height, to.depth];
    let resized = match interpolation {
        Interpolation::Nearest => by_nearest(image, to),
        Interpolation::Linear | Interpolation::Area if is_halving => {
            if const { size_of::<P::Channel>() <= 2 } {
                each_channel(image, halved_narrow::apply)
            } else {
                each_channel(image, halved::<_, Real<P>>::apply)
            }
        }
        Interpolation::Linear if from.depth == to.depth => P::unsplit([image], OnePass::<false>(to)),
        Interpolation::Cubic if const { size_of::<P::Channel>() > 1 } && from.depth == to.depth => {
            P::unsplit([image], OnePass::<true>(to))
        }
        _ => {
            if const { size_of::<P::Channel>() == 1 } && suits(from, to, interpolation) {
                shrunk(image, to, interpolation)
            } else {
                let planes = axis_by_axis::<P::Channel, _, Real<P>>(&P::split(image), to, interpolation);
                P::merge(|channel| convert_plane(&planes[channel]))
            }
        }
    };
    resized.with_border(image.border())
}
