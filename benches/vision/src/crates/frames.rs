//! Conversions of 4:2:0 frames against `yuv`, in BT.709 with limited range.

use super::{Race, channels, sides};
use crate::Result;
use crate::inputs::{Frame, Inputs};
use hcv_vision::YuvMatrix::Bt709;
use hcv_vision::YuvRange::Limited;
use hcv_vision::{i420_to_rgb, nv12_to_rgb, rgb_to_i420, rgb_to_nv12};
use yuv::BufferStoreMut::Borrowed;
use yuv::{YuvBiPlanarImage, YuvBiPlanarImageMut, YuvConversionMode, YuvPlanarImage, YuvPlanarImageMut};

const RANGE: yuv::YuvRange = yuv::YuvRange::Limited;
const MATRIX: yuv::YuvStandardMatrix = yuv::YuvStandardMatrix::Bt709;

fn from_nv12(inputs: &Inputs, rgb: &mut Vec<u8>, mode: YuvConversionMode) -> Result {
    let Frame { luma, chroma, .. } = &inputs.frame;
    let [width, height] = sides(luma);
    let (y_plane, uv_plane) = (luma.pixels()?, channels(chroma)?);
    rgb.resize(3 * y_plane.len(), 0);
    let frame = YuvBiPlanarImage { y_plane, y_stride: width, uv_plane, uv_stride: width, width, height };
    Ok(yuv::yuv_nv12_to_rgb(&frame, rgb, 3 * width, RANGE, MATRIX, mode)?)
}

fn from_i420(inputs: &Inputs, rgb: &mut Vec<u8>) -> Result {
    let Frame { luma, u, v, .. } = &inputs.frame;
    let [width, height] = sides(luma);
    let (y_plane, u_plane, v_plane) = (luma.pixels()?, u.pixels()?, v.pixels()?);
    rgb.resize(3 * y_plane.len(), 0);
    let half = width / 2;
    let frame =
        YuvPlanarImage { y_plane, y_stride: width, u_plane, u_stride: half, v_plane, v_stride: half, width, height };
    Ok(yuv::yuv420_to_rgb(&frame, rgb, 3 * width, RANGE, MATRIX)?)
}

/// The room for the luma, and that for the chroma.
fn planes(bytes: &mut Vec<u8>, [width, height]: [u32; 2]) -> (&mut [u8], &mut [u8]) {
    let pixels = (width * height) as usize;
    bytes.resize(pixels * 3 / 2, 0);
    bytes.split_at_mut(pixels)
}

fn to_nv12(inputs: &Inputs, bytes: &mut Vec<u8>, mode: YuvConversionMode) -> Result {
    let [width, height] = sides(&inputs.rgb);
    let (luma, chroma) = planes(bytes, [width, height]);
    let (y_plane, uv_plane) = (Borrowed(luma), Borrowed(chroma));
    let mut frame = YuvBiPlanarImageMut { y_plane, y_stride: width, uv_plane, uv_stride: width, width, height };
    Ok(yuv::rgb_to_yuv_nv12(&mut frame, channels(&inputs.rgb)?, 3 * width, RANGE, MATRIX, mode)?)
}

fn to_i420(inputs: &Inputs, bytes: &mut Vec<u8>, mode: YuvConversionMode) -> Result {
    let [width, height] = sides(&inputs.rgb);
    let (luma, chroma) = planes(bytes, [width, height]);
    let (u, v) = chroma.split_at_mut(chroma.len() / 2);
    let (y_plane, u_plane, v_plane) = (Borrowed(luma), Borrowed(u), Borrowed(v));
    let half = width / 2;
    let mut frame =
        YuvPlanarImageMut { y_plane, y_stride: width, u_plane, u_stride: half, v_plane, v_stride: half, width, height };
    Ok(yuv::rgb_to_yuv420(&mut frame, channels(&inputs.rgb)?, 3 * width, RANGE, MATRIX, mode)?)
}

fn in_both_modes(race: Race, convert: fn(&Inputs, &mut Vec<u8>, YuvConversionMode) -> Result) -> Race {
    race.against("yuv, balanced", move |inputs, result| convert(inputs, result, YuvConversionMode::Balanced))
        .against("yuv, fast", move |inputs, result| convert(inputs, result, YuvConversionMode::Fast))
}

pub fn races() -> Vec<Race> {
    let of_nv12 = Race::new("nv12_to_rgb", |i| nv12_to_rgb(&i.frame.luma, &i.frame.chroma, Bt709, Limited));
    let of_i420 = Race::new("i420_to_rgb", |i| i420_to_rgb([&i.frame.luma, &i.frame.u, &i.frame.v], Bt709, Limited));
    vec![
        in_both_modes(of_nv12, from_nv12),
        of_i420.against("yuv", from_i420),
        in_both_modes(Race::new("rgb_to_nv12", |i| rgb_to_nv12(&i.rgb, Bt709, Limited)), to_nv12),
        in_both_modes(Race::new("rgb_to_i420", |i| rgb_to_i420(&i.rgb, Bt709, Limited).to_vec()), to_i420),
    ]
}
