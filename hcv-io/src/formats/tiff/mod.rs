//! TIFF and BigTIFF, with the conventions by which microscopy's programs order its pages.

mod calibration;
mod chunks;
mod codec;
mod colour;
mod directory;
mod encode;
mod fields;
mod imagej;
mod jpeg_2000;
mod metamorph;
mod ome;
mod ome_set;
mod page;
mod pictures;
mod plain;
mod pyramid;
mod range;
mod samples;
mod series;
mod shaped;
mod spacing;
mod stack;

pub use encode::encode;
pub use ome_set::others_of_set;

use super::Wanted;
use crate::error::{Result, error};
use crate::format::{SIGNATURE_LENGTH, is_xml};
use crate::input::Input;
use crate::picture::Picture;
use page::{ColourMap, Page};
use pyramid::Pyramids;
use series::Series;
use std::path::Path;
use tiff::tags::Tag;

/// `input` is the file at `path`: a TIFF file, or the XML companion of an OME-TIFF set.
pub fn open(input: &Input, path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    let mut pyramids = Pyramids::default();
    pictures::pictures(series(input, path, &mut pyramids, wanted)?, &pyramids, wanted)
}

fn series(input: &Input, path: &Path, pyramids: &mut Pyramids, wanted: Wanted) -> Result<Vec<Series>> {
    if is_xml(&input.start(SIGNATURE_LENGTH as usize)?) {
        let content = input.content()?;
        let xml = directory::text(&content);
        if !ome_set::is_ome(&xml) {
            return Err(error!(Unsupported, "it is XML, and neither an image nor the companion of an OME-TIFF set"));
        }
        return ome::series(&xml, path, Vec::new());
    }
    let chain = directory::directories(input, None)?;
    if !wanted.at_once {
        pyramids.add_marked(&chain)?;
    }
    // Micro-Manager also writes ImageJ's description, which knows nothing of positions and other files.
    if let Some(xml) = ome_set::xml_of(&chain[0])? {
        return ome::series(&xml, path, chain);
    }
    let images = pyramid::images(&chain)?;
    let texts = [images[0].texts(Tag::ImageDescription)?, chain[0].texts(Tag::ImageDescription)?].concat();
    if let Some(text) = texts.iter().find(|text| imagej::is_description(text)) {
        return Ok(vec![imagej::series(text, &images)?]);
    } else if images[0].find(metamorph::RECORDS).is_some() {
        return Ok(vec![metamorph::series(&images)?]);
    }
    match shaped::Array::of(&images[0])? {
        Some(array) if array.describes(&Page::new(&images[0], ColourMap::Palette)?) => shaped::series(&images),
        _ => {
            let images = pyramids.without_unmarked(images)?;
            shaped::check_unused(&images).and_then(|()| plain::series(&images, wanted))
        }
    }
}
