//! TIFF and BigTIFF, with the conventions by which microscopy's programs order its pages.

mod calibration;
mod chunks;
mod codec;
mod colour;
mod directory;
mod encode;
mod fields;
mod imagej;
mod metamorph;
mod ome;
mod ome_set;
mod page;
mod pictures;
mod plain;
mod range;
mod samples;
mod series;
mod shaped;
mod spacing;

pub use encode::encode;
pub use ome_set::others_of_set;

use super::Wanted;
use crate::error::{Result, error};
use crate::format::is_xml;
use crate::picture::Picture;
use directory::Directory;
use page::{ColourMap, Page};
use series::Series;
use std::collections::HashSet;
use std::path::Path;
use tiff::tags::Tag;

/// `content` is that of the file at `path`: a TIFF file, or the XML companion of an OME-TIFF set.
pub fn decode(content: Vec<u8>, path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    pictures::pictures(series(content, path, wanted)?, wanted)
}

fn series(content: Vec<u8>, path: &Path, wanted: Wanted) -> Result<Vec<Series>> {
    if is_xml(&content) {
        let xml = directory::text(&content);
        if !ome_set::is_ome(&xml) {
            return Err(error!(Unsupported, "it is XML, and neither an image nor the companion of an OME-TIFF set"));
        }
        return ome::series(&xml, path, Vec::new());
    }
    let chain = directory::directories(content)?;
    // Micro-Manager also writes ImageJ's description, which knows nothing of positions and other files.
    if let Some(xml) = ome_set::xml_of(&chain[0])? {
        return ome::series(&xml, path, chain);
    }
    let images = images(&chain)?;
    let texts = [images[0].texts(Tag::ImageDescription)?, chain[0].texts(Tag::ImageDescription)?].concat();
    if let Some(text) = texts.iter().find(|text| imagej::is_description(text)) {
        return Ok(vec![imagej::series(text, &images)?]);
    } else if images[0].find(metamorph::RECORDS).is_some() {
        return Ok(vec![metamorph::series(&images)?]);
    }
    match shaped::Array::of(&images[0])? {
        Some(array) if array.describes(&*Page::new(&images[0], ColourMap::Palette)?) => shaped::series(&images),
        _ => shaped::check_unused(&images).and_then(|()| plain::series(&images, wanted)),
    }
}

/// The directories that are no thumbnail, preview or mask. A preview may have its image as a SubIFD.
fn images(chain: &[Directory]) -> Result<Vec<Directory>> {
    let width = |directory: &Directory| directory.integer(Tag::ImageWidth);
    let (mut images, mut seen) = (Vec::new(), HashSet::new());
    for parent in chain {
        // Not every writer marks its previews and levels, so the widest of a family is the image.
        let mut family = Vec::new();
        for directory in [parent.clone()].into_iter().chain(parent.children(&mut seen)?) {
            if !directory.is_auxiliary()? {
                family.push((width(&directory)?, directory));
            }
        }
        let widest = family.iter().map(|(width, _)| *width).max();
        family.retain(|(width, _)| Some(*width) == widest);
        if family.len() > 1 {
            return Err(error!(Unsupported, "a TIFF page with several full images in its SubIFDs is not supported"));
        }
        images.extend(family.into_iter().map(|(_, directory)| directory));
    }
    if images.is_empty() {
        // A level that was saved on its own keeps its mark, on each of its planes.
        let widths = chain.iter().map(width).collect::<Result<Vec<_>>>()?;
        let widest = widths.iter().max();
        images
            .extend(chain.iter().zip(&widths).filter(|&(_, width)| Some(width) == widest).map(|(one, _)| one.clone()));
    }
    Ok(images)
}
