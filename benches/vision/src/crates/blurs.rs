//! Blurs against `libblur`, with windows of the same size and the same border.

use super::{Race, channels, sides};
use crate::Result;
use crate::inputs::Inputs;
use hcv::prelude::*;
use hcv_vision::{Channels, box_filter, gaussian, median};
use libblur::{
    BlurError, BlurImage, BlurImageMut, BoxBlurParameters, ConvolutionMode, EdgeMode, FastBlurChannels,
    GaussianBlurParams, IeeeBinaryConvolutionMode, ThreadingPolicy,
};

type Source<P> = fn(&Inputs) -> &Image<P>;

/// Hands a blur the source and the result as `libblur`'s images.
fn blurring<T: Scalar + Default, P: Channels<Channel = T>>(
    source: Source<P>,
    blur: impl Fn(&BlurImage<T>, &mut BlurImageMut<T>) -> std::result::Result<(), BlurError>,
) -> impl Fn(&Inputs, &mut Vec<T>) -> Result {
    move |inputs, result| {
        let image = source(inputs);
        let [width, height] = sides(image);
        let layout =
            if size_of::<P>() == size_of::<T>() { FastBlurChannels::Plane } else { FastBlurChannels::Channels3 };
        let numbers = channels(image)?;
        result.resize(numbers.len(), T::ZERO);
        let image = BlurImage::borrow(numbers, width, height, layout);
        Ok(blur(&image, &mut BlurImageMut::borrow(result, width, height, layout))?)
    }
}

/// Four sigmas to each side, as `gaussian` has.
fn bell(sigma: u32) -> GaussianBlurParams {
    GaussianBlurParams::new(8 * sigma + 1, sigma.into())
}

fn gaussian_of_bytes<P: Channels<Channel = u8>>(
    name: &str,
    source: Source<P>,
    sigma: u32,
    threads: ThreadingPolicy,
) -> Race {
    let in_mode = |mode| {
        blurring(source, move |from, to| {
            libblur::gaussian_blur(from, to, bell(sigma), EdgeMode::Clamp.as_2d(), threads, mode)
        })
    };
    Race::new(name, move |i| gaussian(source(i), sigma as f32))
        .against("libblur, fixed point", in_mode(ConvolutionMode::FixedPoint))
        .against("libblur, exact", in_mode(ConvolutionMode::Exact))
}

fn gaussian_of_floats(sigma: u32, threads: ThreadingPolicy) -> Race {
    let mode = IeeeBinaryConvolutionMode::Normal;
    let blur = blurring(
        |i| &i.float,
        move |from, to| libblur::gaussian_blur_f32(from, to, bell(sigma), EdgeMode::Clamp.as_2d(), threads, mode),
    );
    Race::new(format!("gaussian_{sigma}_f32"), move |i| gaussian(&i.float, sigma as f32)).against("libblur", blur)
}

type BoxBlur<T> =
    fn(&BlurImage<T>, &mut BlurImageMut<T>, BoxBlurParameters, ThreadingPolicy) -> std::result::Result<(), BlurError>;

fn box_race<T: Scalar + Default, P: Channels<Channel = T>>(
    suffix: &str,
    source: Source<P>,
    radius: usize,
    blur: BoxBlur<T>,
    threads: ThreadingPolicy,
) -> Race {
    let side = 2 * radius as u32 + 1;
    Race::new(format!("box_filter_{side}x{side}{suffix}"), move |i| box_filter(source(i), radius))
        .against("libblur", blurring(source, move |from, to| blur(from, to, BoxBlurParameters::new(side), threads)))
}

fn median_race(radius: usize, threads: ThreadingPolicy) -> Race {
    let side = 2 * radius + 1;
    let blur = blurring(|i| &i.gray, move |from, to| libblur::median_blur(from, to, radius as u32, threads));
    Race::new(format!("median_{side}x{side}"), move |i| median(&i.gray, radius)).against("libblur", blur)
}

pub fn races(threads: usize) -> Result<Vec<Race>> {
    let threads = ThreadingPolicy::Fixed(threads.try_into()?);
    Ok(vec![
        gaussian_of_bytes("gaussian_1", |i| &i.gray, 1, threads),
        gaussian_of_bytes("gaussian_3", |i| &i.gray, 3, threads),
        gaussian_of_bytes("gaussian_10", |i| &i.gray, 10, threads),
        gaussian_of_bytes("gaussian_1_rgb", |i| &i.rgb, 1, threads),
        gaussian_of_bytes("gaussian_3_rgb", |i| &i.rgb, 3, threads),
        gaussian_of_floats(2, threads),
        box_race("", |i| &i.gray, 2, libblur::box_blur, threads),
        box_race("", |i| &i.gray, 10, libblur::box_blur, threads),
        box_race("", |i| &i.gray, 30, libblur::box_blur, threads),
        box_race("_rgb", |i| &i.rgb, 10, libblur::box_blur, threads),
        box_race("_u16", |i| &i.deep, 4, libblur::box_blur_u16, threads),
        box_race("_f32", |i| &i.float, 10, libblur::box_blur_f32, threads),
        box_race("_f32", |i| &i.float, 30, libblur::box_blur_f32, threads),
        box_race("_f32", |i| &i.float, 200, libblur::box_blur_f32, threads),
        median_race(1, threads),
        median_race(2, threads),
        median_race(4, threads),
        median_race(15, threads),
    ])
}
