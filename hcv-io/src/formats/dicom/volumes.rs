//! Fills the pictures of one series, decoding each of its files once.

use super::repeats::Repeat;
use super::samples;
use super::slice::Slice;
use super::stack::Stack;
use crate::display::DisplayHints;
use crate::error::Result;
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, Raster, UNSCALED};
use dicom_dictionary_std::tags;
use hcv::Shape;

pub fn decode(repeats: &[Repeat]) -> Result<Vec<Picture>> {
    let mut targets = Vec::new();
    for (picture, repeat) in repeats.iter().enumerate() {
        targets.extend(repeat.stack.slices.iter().enumerate().map(|(z, &slice)| (slice, picture, z)));
    }
    targets.sort_by_key(|(slice, ..)| std::ptr::from_ref(slice.instance));

    let is_scaled =
        Vec::from_iter(repeats.iter().map(|repeat| repeat.stack.slices.iter().any(|s| s.scale != UNSCALED)));
    let mut volumes = Vec::from_iter(repeats.iter().map(|_| None));
    for of_file in targets.chunk_by(|a, b| std::ptr::eq(a.0.instance, b.0.instance)) {
        let instance = of_file[0].0.instance;
        let frames = samples::decode(instance).map_err(|error| instance.blame(error))?;
        for &(slice, picture, z) in of_file {
            let stored = cut_out(&frames, slice)?;
            let values = if is_scaled[picture] { stored.rescaled(slice.scale)? } else { stored };
            let layout = values.layout.with_depth(repeats[picture].stack.slices.len());
            let volume = match &mut volumes[picture] {
                Some(volume) => volume,
                empty => empty.insert(Raster::new(layout, memory::zeroed(layout.checked_size(1)?)?)),
            };
            volume.bytes.to_mut()[z * values.bytes.len()..][..values.bytes.len()].copy_from_slice(&values.bytes);
        }
    }
    repeats.iter().zip(volumes.into_iter().flatten()).map(|(repeat, volume)| picture(repeat, volume)).collect()
}

fn cut_out<'a>(frames: &'a Raster, slice: &Slice) -> Result<Raster<'a>> {
    let size = frames.layout.with_depth(1).checked_size(1)?;
    let frame = &frames.bytes[slice.frame.number * size..][..size];
    let layout = Layout { shape: slice.layout.shape, ..frames.layout };
    if layout == frames.layout.with_depth(1) {
        return Ok(Raster::new(layout, frame));
    }
    let Shape { width, height, .. } = layout.shape;
    let [left, top] = slice.corner;
    let pixel = layout.pixel_size();
    let mut bytes = memory::room(layout.checked_size(1)?)?;
    for row in frame.chunks_exact(frames.layout.shape.width * pixel).skip(top).take(height) {
        bytes.extend_from_slice(&row[left * pixel..][..width * pixel]);
    }
    Ok(Raster::new(layout, bytes))
}

fn picture(repeat: &Repeat, volume: Raster) -> Result<Picture> {
    let (spacing, orientation) = repeat.stack.geometry();
    Ok(Picture {
        spacing,
        orientation,
        index: repeat.index,
        series: repeat.stack.slices[0].instance.series(),
        channel_name: repeat.channel_name.clone(),
        display: display(&repeat.stack),
        ..Picture::from_raster(volume)?
    })
}

/// What the stored bits can hold, once rescaled. Samples that fill their type say nothing of the range in use.
fn range(slice: &Slice) -> Option<[f64; 2]> {
    let bits = Some(slice.instance.stored_bits()).filter(|&bits| bits < 8 * slice.layout.number.size() as i64)?;
    let count = (bits as f64).exp2();
    let least = if slice.instance.integer(tags::PIXEL_REPRESENTATION) == Some(1) { -count / 2.0 } else { 0.0 };
    let [slope, intercept] = slice.scale;
    let [one, other] = [least, least + count - 1.0].map(|stored| slope * stored + intercept);
    Some([one.min(other), one.max(other)])
}

fn display(stack: &Stack) -> DisplayHints {
    let colours = stack.slices[0].instance.text(tags::PHOTOMETRIC_INTERPRETATION);
    let ranges: Option<Vec<_>> = stack.slices.iter().map(|slice| range(slice)).collect();
    let widest = ranges.and_then(|ranges| ranges.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]));
    DisplayHints {
        range: widest.filter(|_| colours != "PALETTE COLOR"),
        inverted: colours == "MONOCHROME1",
        table: None,
    }
}
