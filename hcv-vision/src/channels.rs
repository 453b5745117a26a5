//! Colour images as planes. The split and the merge fuse with what lies between.

use crate::arguments::require;
use hcv::prelude::*;

/// An operator on `K` images that has a kernel for whole pixels, which spares it the split and the merge.
pub trait Unsplit<const K: usize> {
    fn scalars<T: Channel>(self, images: [&Image<T>; K]) -> Image<T>;
    fn arrays<T: Channel, const N: usize>(self, images: [&Image<[T; N]>; K]) -> Image<[T; N]>;
}

/// An operator that has a kernel from whole pixels to as many channels of `U`.
pub trait Converter<U: Channel> {
    type Output;

    fn scalars<T: Channel>(self, image: &Image<T>) -> Self::Output;
    fn arrays<T: Channel, const N: usize>(self, image: &Image<[T; N]>) -> Self::Output
    where
        [U; N]: Channels<Channel = U>;
}

/// The type of a channel: any [`Scalar`]. Generic code that calls operators uses this bound.
pub trait Channel: Scalar + Kind {
    /// The signed type that derivatives have: `i16` for 8 bits, `i32` for 16, `i64` for other integers, or the float.
    type Wide: Channel;
    /// The float that weighted sums are computed in: `f32` for 8 and 16 bits and for `f32`, and otherwise `f64`.
    type Real: Channel;
}

/// Like `Whole`, it is not exported, which keeps its item out of the public trait.
pub trait Kind {
    #[doc(hidden)]
    const IS_FLOAT: bool;
}

macro_rules! channels {
    ($($wide:ty, $real:ty: $($ty:ty)+;)+) => {$($(
        impl Channel for $ty {
            type Wide = $wide;
            type Real = $real;
        }
        impl Kind for $ty {
            const IS_FLOAT: bool = 0.5 as $ty != 0 as $ty;
        }
    )+)+};
}
channels!(i16, f32: u8 i8; i32, f32: u16 i16; i64, f64: u32 i32 u64 i64; f32, f32: f32; f64, f64: f64;);

pub(crate) type Wide<P> = <<P as Channels>::Channel as Channel>::Wide;
pub(crate) type Real<P> = <<P as Channels>::Channel as Channel>::Real;

/// A [`Channel`], or an array of one to four of them. Sealed.
pub trait Channels: Pixel + Whole {
    /// The type of one channel.
    type Channel: Channel;
    /// The pixel with as many channels of `U`.
    type With<U: Channel>: Channels<Channel = U>;

    /// The channels of one pixel.
    fn channels(&self) -> &[Self::Channel];

    /// The pixel whose channel number `i` is `channel(i)`.
    fn from_channels(channel: impl FnMut(usize) -> Self::Channel) -> Self;

    /// Each channel as an image, with the same border.
    fn split(image: &Image<Self>) -> Vec<Image<Self::Channel>>;

    /// The image whose channel number `i` is `plane(i)`, with the border of the first.
    fn merge(plane: impl FnMut(usize) -> Image<Self::Channel>) -> Image<Self>;
}

pub trait Whole: Sized {
    #[doc(hidden)]
    fn unsplit<const K: usize>(images: [&Image<Self>; K], operator: impl Unsplit<K>) -> Image<Self>;

    #[doc(hidden)]
    fn convert<U: Channel, C: Converter<U>>(image: &Image<Self>, operator: C) -> C::Output;
}

impl<T: Channel> Channels for T {
    type Channel = T;
    type With<U: Channel> = U;

    fn channels(&self) -> &[T] {
        std::slice::from_ref(self)
    }

    fn from_channels(mut channel: impl FnMut(usize) -> T) -> T {
        channel(0)
    }

    fn split(image: &Image<T>) -> Vec<Image<T>> {
        vec![image.clone()]
    }

    fn merge(mut plane: impl FnMut(usize) -> Image<T>) -> Image<T> {
        plane(0)
    }
}

impl<T: Channel> Whole for T {
    fn unsplit<const K: usize>(images: [&Image<T>; K], operator: impl Unsplit<K>) -> Image<T> {
        operator.scalars(images)
    }

    fn convert<U: Channel, C: Converter<U>>(image: &Image<T>, operator: C) -> C::Output {
        operator.scalars(image)
    }
}

macro_rules! array {
    ($count:literal: $($channel:ident $ty:ident $index:literal)+) => {
        const _: () = {
            #[map]
            fn split<T: Scalar>(pixel: [T; $count]) -> ($($ty,)+) {
                ($(pixel[$index],)+)
            }

            #[map]
            fn merge<T: Scalar>($($channel: T),+) -> [T; $count] {
                [$($channel),+]
            }

            impl<T: Channel> Whole for [T; $count] {
                fn unsplit<const K: usize>(images: [&Image<Self>; K], operator: impl Unsplit<K>) -> Image<Self> {
                    operator.arrays(images)
                }

                fn convert<U: Channel, C: Converter<U>>(image: &Image<Self>, operator: C) -> C::Output {
                    operator.arrays(image)
                }
            }

            impl<T: Channel> Channels for [T; $count] {
                type Channel = T;
                type With<U: Channel> = [U; $count];

                fn channels(&self) -> &[T] {
                    self
                }

                fn from_channels(channel: impl FnMut(usize) -> T) -> Self {
                    std::array::from_fn(channel)
                }

                fn split(image: &Image<Self>) -> Vec<Image<T>> {
                    let ($($channel,)+) = split::apply(image);
                    vec![$($channel),+]
                }

                fn merge(mut plane: impl FnMut(usize) -> Image<T>) -> Image<Self> {
                    merge::apply($(&plane($index)),+)
                }
            }
        };
    };
}
array!(1: a T 0);
array!(2: a T 0 b T 1);
array!(3: a T 0 b T 1 c T 2);
array!(4: a T 0 b T 1 c T 2 d T 3);

/// One channel of a colour image, counted from 0.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::channel;
///
/// let colours = Image::from_vec([2, 1], vec![[1u8, 2, 3], [4, 5, 6]])?;
/// assert_eq!(channel(&colours, 1).pixels()?, [2, 5]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn channel<P: Channels>(image: &Image<P>, index: usize) -> Image<P::Channel> {
    let mut planes = P::split(image);
    require!(index < planes.len(), image.shape(), "`channel` needs an index below {}, but has {index}", planes.len());
    planes.swap_remove(index)
}

/// Applies an operator on planes to each channel. `Q` has as many channels as `P`.
pub(crate) fn each_channel<P: Channels, Q: Channels>(
    image: &Image<P>,
    operator: impl Fn(&Image<P::Channel>) -> Image<Q::Channel>,
) -> Image<Q> {
    let planes = P::split(image);
    Q::merge(|channel| operator(&planes[channel]))
}
