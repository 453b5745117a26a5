//! The pictures of a series, whose slices are read one by one.

use super::frames::Frames;
use super::repeats::Repeat;
use super::slice::Slice;
use super::stack::Stack;
use crate::display::DisplayHints;
use crate::error::Result;
use crate::formats::Wanted;
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, Raster, UNSCALED};
use crate::regions::Regions;
use dicom_dictionary_std::tags;
use hcv::Shape;
use std::sync::Arc;

/// Where a slice's samples are. It holds no header, since those of a long series are large.
struct Place {
    frames: Arc<Frames>,
    number: usize,
    corner: [usize; 2],
    scale: [f64; 2],
}

struct Volume {
    slices: Vec<Place>,
    layout: Layout,
    is_scaled: bool,
}

impl Volume {
    fn new(stack: &Stack) -> Volume {
        let place = |slice: &&Slice| Place {
            frames: slice.frames.clone(),
            number: slice.frame.number,
            corner: slice.corner,
            scale: slice.scale,
        };
        Volume { slices: stack.slices.iter().map(place).collect(), layout: layout(stack), is_scaled: is_scaled(stack) }
    }
}

fn is_scaled(stack: &Stack) -> bool {
    stack.slices.iter().any(|slice| slice.scale != UNSCALED)
}

pub fn layout(stack: &Stack) -> Layout {
    let (first, given) = (stack.slices[0], stack.slices[0].frames.given());
    let number = if is_scaled(stack) { given.number.float() } else { given.number };
    Layout { shape: first.layout.shape, number, ..given }.with_depth(stack.slices.len())
}

impl Regions for Volume {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn block(&self) -> Option<Shape> {
        let slice = Shape { depth: 1, ..self.layout.shape };
        // The slices of a mosaic share a frame.
        Some(if self.slices[0].frames.given().shape == slice { slice } else { self.layout.shape })
    }

    fn read(&self, [x, y, first]: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let flat = Shape { depth: 1, ..shape };
        let mut targets = bytes.chunks_exact_mut(bytes.len() / shape.depth);
        let is_same_frame = |a: &Place, b: &Place| Arc::ptr_eq(&a.frames, &b.frames) && a.number == b.number;
        for slices in self.slices[first..][..shape.depth].chunk_by(is_same_frame) {
            let frame = slices[0].frames.decode(slices[0].number)?;
            for (slice, bytes) in slices.iter().zip(&mut targets) {
                let origin = [slice.corner[0] + x, slice.corner[1] + y, 0];
                if !self.is_scaled {
                    frame.copy_region(origin, flat, bytes);
                    continue;
                }
                let layout = Layout { shape: flat, ..frame.layout };
                let mut stored = memory::zeroed(layout.size())?;
                frame.copy_region(origin, flat, &mut stored);
                Raster::new(layout, stored).rescale(slice.scale, bytes);
            }
        }
        Ok(())
    }
}

pub fn picture(repeat: &Repeat, wanted: Wanted) -> Result<Picture> {
    let (spacing, orientation) = repeat.stack.geometry();
    Ok(Picture {
        spacing,
        orientation,
        index: repeat.index,
        series: repeat.stack.slices[0].instance.series(),
        channel_name: repeat.channel_name.clone(),
        display: display(&repeat.stack),
        ..wanted.picture(Arc::new(Volume::new(&repeat.stack)))?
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
        ..DisplayHints::default()
    }
}
