//! Arithmetic on two images of one shape.

use crate::arguments::require;
use crate::channels::{Channel, Channels, Unsplit};
use crate::finite::{capped, is_finite, weighed};
use crate::order::{extreme, greater, lesser};
use crate::rounding::{is_float, multiply_add, rounded};
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Makes an [`Unsplit`] of a formula in two channels of `T` and two factors of its real type `R`.
macro_rules! pairwise {
    ($($name:ident = |$a:ident, $b:ident, $factors:pat_param| $formula:expr;)+) => {$(
        struct $name([f32; 2]);

        const _: () = {
            #[map]
            fn combine<T: Scalar, R: Scalar>($a: T, $b: T, #[param] $factors: [R; 2]) -> T {
                $formula
            }

            #[map]
            fn combine_channels<T: Scalar, R: Scalar, const N: usize>(
                a: [T; N],
                b: [T; N],
                #[param] factors: [R; 2],
            ) -> [T; N] {
                std::array::from_fn(|channel| combine(a[channel], b[channel], factors))
            }

            impl Unsplit<2> for $name {
                fn scalars<T: Channel>(self, [a, b]: [&Image<T>; 2]) -> Image<T> {
                    combine::<T, T::Real>::apply(a, b, self.0.map(Scalar::cast::<T::Real>))
                }

                fn arrays<T: Channel, const N: usize>(self, [a, b]: [&Image<[T; N]>; 2]) -> Image<[T; N]> {
                    combine_channels::<T, T::Real, N>::apply(a, b, self.0.map(Scalar::cast::<T::Real>))
                }
            }
        };
    )+};
}
pairwise! {
    Sum = |a, b, _| saturating_add(a, b);
    Difference = |a, b, _| saturating_sub(a, b);
    Distance = |a, b, _| saturating_sub(greater(b, a), lesser(a, b));
    Least = |a, b, _| extreme::<T, false>(a, b);
    Greatest = |a, b, _| extreme::<T, true>(a, b);
    Product = |a, b, [scale, _]| rounded(a.cast::<R>() * b.cast::<R>() * scale);
    Quotient = |a, b, [scale, _]| {
        let ratio = a.cast::<R>() * scale / b.cast::<R>();
        rounded(if (b == T::ZERO) & !is_float::<T>() { R::ZERO } else { ratio })
    };
    Blend = |a, b, [weight_a, weight_b]| {
        let a = weighed::<T, R>(a, weight_a);
        let b = weighed::<T, R>(b, weight_b);
        let sum = multiply_add(a, weight_a, b * weight_b);
        let is_mean = (weight_a >= R::ZERO) & (weight_b >= R::ZERO)
            & (weight_a.cast::<f32>() + weight_b.cast::<f32>() <= 1.0);
        rounded(if is_float::<T>() & is_mean & is_finite(a) & is_finite(b) { capped(sum) } else { sum })
    };
}

const NO_FACTORS: [f32; 2] = [0.0; 2];

#[helper]
fn saturating_add<T: Scalar>(a: T, b: T) -> T {
    if is_float::<T>() {
        a + b
    } else if b < T::ZERO {
        greater(a, T::MIN - b) + b
    } else {
        lesser(a, T::MAX - b) + b
    }
}

#[helper]
fn saturating_sub<T: Scalar>(a: T, b: T) -> T {
    if is_float::<T>() {
        a - b
    } else if b < T::ZERO {
        lesser(a, T::MAX + b) - b
    } else {
        greater(a, T::MIN + b) - b
    }
}

#[track_caller]
fn each_pair<P: Channels>(name: &str, a: &Image<P>, b: &Image<P>, operator: impl Unsplit<2>) -> Image<P> {
    let (shape, other) = (a.shape(), b.shape());
    require!(shape == other, shape, "`{name}` needs images of one shape, but has {shape} and {other}");
    in_default_float_mode(|| P::unsplit([a, b], operator))
}

/// `a + b`. Integers saturate.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::add;
///
/// let row = Image::from_vec([2, 1], vec![1u8, 200])?;
/// assert_eq!(add(&row, &row).pixels()?, [2, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn add<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("add", a, b, Sum(NO_FACTORS))
}

/// `a - b`. Integers saturate.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{abs_diff, subtract};
///
/// let (a, b) = (Image::from_vec([2, 1], vec![9u8, 2])?, Image::from_vec([2, 1], vec![4, 5])?);
/// assert_eq!(subtract(&a, &b).pixels()?, [5, 0]);
/// assert_eq!(abs_diff(&a, &b).pixels()?, [5, 3]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn subtract<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("subtract", a, b, Difference(NO_FACTORS))
}

/// `|a - b|`. Signed integers saturate.
#[must_use]
#[track_caller]
pub fn abs_diff<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("abs_diff", a, b, Distance(NO_FACTORS))
}

/// The lesser of `a` and `b`, skipping NaN. Of two zeros it gives `b`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::minimum;
///
/// let (a, b) = (Image::from_vec([2, 1], vec![9u8, 2])?, Image::from_vec([2, 1], vec![4, 5])?);
/// assert_eq!(minimum(&a, &b).pixels()?, [4, 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn minimum<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("minimum", a, b, Least(NO_FACTORS))
}

/// The greater of `a` and `b`, skipping NaN. Of two zeros it gives `b`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::maximum;
///
/// let a = Image::from_vec([3, 1], vec![1.0, f32::NAN, 3.0])?;
/// let b = Image::from_vec([3, 1], vec![2.0, 2.0, f32::NAN])?;
/// assert_eq!(maximum(&a, &b).pixels()?, [2.0, 2.0, 3.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn maximum<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("maximum", a, b, Greatest(NO_FACTORS))
}

/// `a * b * scale`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::multiply;
///
/// let (a, b) = (Image::from_vec([2, 1], vec![4u8, 200])?, Image::from_vec([2, 1], vec![3, 3])?);
/// assert_eq!(multiply(&a, &b, 0.5).pixels()?, [6, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn multiply<P: Channels>(a: &Image<P>, b: &Image<P>, scale: f32) -> Image<P> {
    require!(scale.is_finite(), a.shape(), "`multiply` needs a finite scale, but has {scale}");
    each_pair("multiply", a, b, Product([scale; 2]))
}

/// `a * scale / b`. An integer divided by 0 gives 0.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::divide;
///
/// let (a, b) = (Image::from_vec([2, 1], vec![3u8, 3])?, Image::from_vec([2, 1], vec![4, 0])?);
/// assert_eq!(divide(&a, &b, 100.0).pixels()?, [75, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn divide<P: Channels>(a: &Image<P>, b: &Image<P>, scale: f32) -> Image<P> {
    require!(scale.is_finite(), a.shape(), "`divide` needs a finite scale, but has {scale}");
    each_pair("divide", a, b, Quotient([scale; 2]))
}

/// `a * weight_a + b * weight_b`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::blend;
///
/// let (a, b) = (Image::from_vec([2, 1], vec![100u8, 0])?, Image::from_vec([2, 1], vec![0, 100])?);
/// assert_eq!(blend(&a, 0.75, &b, 0.25).pixels()?, [75, 25]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn blend<P: Channels>(a: &Image<P>, weight_a: f32, b: &Image<P>, weight_b: f32) -> Image<P> {
    require!(
        weight_a.is_finite() && weight_b.is_finite(),
        a.shape(),
        "`blend` needs finite weights, but has {weight_a} and {weight_b}"
    );
    each_pair("blend", a, b, Blend([weight_a, weight_b]))
}
