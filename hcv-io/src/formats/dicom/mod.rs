//! DICOM: one file, or a folder whose slices are sorted by position.

mod folder;
mod instance;
mod lengths;
mod samples;
mod slice;
mod stack;

use super::Wanted;
use crate::error::{Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::raster::{MAX_BYTES, Raster, UNSCALED};
use instance::{Instance, Source};
use stack::Stack;
use std::path::Path;

pub fn decode_file(content: Vec<u8>, wanted: Wanted) -> Result<Vec<Picture>> {
    let instance = Instance::new(Source::Memory(content))?;
    if !instance.is_image() {
        return Err(error!(
            Unsupported,
            "it is a DICOM file with no image, such as a DICOMDIR or a report, or a cut one"
        ));
    }
    pictures(&[instance], wanted)
}

pub fn decode_folder(folder: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    pictures(&folder::images(folder)?, wanted)
}

fn pictures(instances: &[Instance], wanted: Wanted) -> Result<Vec<Picture>> {
    let (mut slices, mut bytes) = (Vec::new(), 0);
    for instance in instances {
        let size = instance.layout().and_then(|layout| layout.checked_size(1));
        bytes += size.map_err(|error| instance.blame(error))? as u64;
        if bytes > MAX_BYTES {
            return Err(error!(Limit, "its DICOM images are past the limit of {} GiB", MAX_BYTES >> 30));
        }
        slices.extend(slice::of(instance).map_err(|error| instance.blame(error))?);
    }
    // The frames of a file are mostly needed one after another.
    let mut latest = None;
    stack::sort(&slices, wanted)?.iter().map(|stack| picture(stack, &mut latest)).collect()
}

fn picture<'a>(stack: &Stack<'a>, latest: &mut Option<(&'a Instance, Raster<'static>)>) -> Result<Picture> {
    let is_scaled = stack.slices.iter().any(|slice| slice.scale != UNSCALED);
    let mut volume: Option<Raster> = None;
    for slice in &stack.slices {
        let (_, frames) = match latest {
            Some(latest) if std::ptr::eq(latest.0, slice.instance) => latest,
            _ => latest.insert((slice.instance, samples::decode(slice.instance).map_err(|e| slice.instance.blame(e))?)),
        };
        let flat = frames.layout.with_depth(1);
        let size = flat.checked_size(1)?;
        let stored = Raster::new(flat, &frames.bytes[slice.frame * size..][..size]);
        let frame = if is_scaled { stored.rescaled(slice.scale)? } else { stored };
        let layout = frame.layout.with_depth(stack.slices.len());
        let size = layout.checked_size(1)?;
        let bytes = volume.get_or_insert_with(|| Raster::new(layout, Vec::new())).bytes.to_mut();
        memory::grow(bytes, size - bytes.len())?;
        bytes.extend(&*frame.bytes);
    }
    let (spacing, orientation) = stack.geometry();
    let picture = Picture::from_raster(volume.expect("a stack has a slice"))?;
    Ok(Picture { spacing, orientation, series: stack.slices[0].instance.series(), ..picture })
}
