//! Resizing against `fast_image_resize`, with the same filters.

use super::{Race, channels, sides};
use crate::inputs::Inputs;
use fast_image_resize::images::{Image as Buffer, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use hcv::prelude::*;
use hcv_vision::Interpolation::{self, Lanczos, Linear, Nearest, Triangle};
use hcv_vision::{Channels, resize, resize_with_alpha};

fn race<P: Channels<Channel = u8>>(
    name: &str,
    source: fn(&Inputs) -> &Image<P>,
    percent: usize,
    how: Interpolation,
    own: fn(&Image<P>, [usize; 2], Interpolation) -> Image<P>,
) -> Race {
    let size = move |inputs: &Inputs| sides(source(inputs)).map(|side| side as usize * percent / 100);
    let pixel = [PixelType::U8, PixelType::U8x2, PixelType::U8x3, PixelType::U8x4][size_of::<P>() - 1];
    let options = ResizeOptions::new().use_alpha(name.contains("alpha")).resize_alg(match how {
        Nearest => ResizeAlg::Nearest,
        Linear => ResizeAlg::Interpolation(FilterType::Bilinear),
        Triangle => ResizeAlg::Convolution(FilterType::Bilinear),
        _ => ResizeAlg::Convolution(FilterType::Lanczos3),
    });
    // It keeps its buffers from run to run.
    let mut resizer = Resizer::new();
    Race::new(name, move |i| own(source(i), size(i), how)).against("fast_image_resize", move |inputs, result| {
        let [width, height] = sides(source(inputs));
        let from = ImageRef::new(width, height, channels(source(inputs))?, pixel)?;
        let [width, height] = size(inputs);
        result.resize(width * height * size_of::<P>(), 0);
        Ok(resizer.resize(&from, &mut Buffer::from_slice_u8(width as u32, height as u32, result, pixel)?, &options)?)
    })
}

pub fn races() -> Vec<Race> {
    vec![
        race("resize_nearest_rgb", |i| &i.rgb, 60, Nearest, resize),
        race("resize_linear_rgb", |i| &i.rgb, 60, Linear, resize),
        race("resize_triangle_30", |i| &i.gray, 30, Triangle, resize),
        race("resize_triangle_30_rgb", |i| &i.rgb, 30, Triangle, resize),
        race("resize_lanczos_30", |i| &i.gray, 30, Lanczos, resize),
        race("resize_lanczos_10_rgb", |i| &i.rgb, 10, Lanczos, resize),
        race("resize_lanczos_30_rgb", |i| &i.rgb, 30, Lanczos, resize),
        race("resize_lanczos_50_rgb", |i| &i.rgb, 50, Lanczos, resize),
        race("resize_lanczos_130_rgb", |i| &i.rgb, 130, Lanczos, resize),
        race("resize_lanczos_30_rgba", |i| &i.rgba, 30, Lanczos, resize),
        race("resize_lanczos_30_with_alpha", |i| &i.rgba, 30, Lanczos, resize_with_alpha),
    ]
}
