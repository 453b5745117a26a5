//! TIFF and BigTIFF, with pages as the slices of a volume.

mod description;
mod encode;
mod page;
mod relabel;

pub use encode::encode;

use super::Wanted;
use crate::error::{Error, Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, MAX_BYTES, Raster};
use description::Description;
use hcv::Shape;
use page::Page;
use std::collections::HashSet;
use std::io::Cursor;
use tiff::TiffError;
use tiff::decoder::Limits;
use tiff::tags::Tag;

type Decoder = tiff::decoder::Decoder<Cursor<Vec<u8>>>;

/// The bits of `NewSubfileType` that mark a thumbnail or a mask.
const AUXILIARY: u32 = 0b101;

fn failure(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) => error.into(),
        TiffError::LimitsExceeded => error!(Limit, "a TIFF tag or strip is too large to hold"),
        TiffError::UnsupportedError(variant) => error!(Unsupported, "TIFF: {variant}"),
        _ => error!(Invalid, "TIFF: {error}"),
    }
}

fn unsigned(decoder: &mut Decoder, tag: Tag, default: u32) -> Result<u32> {
    Ok(decoder.find_tag_unsigned(tag).map_err(failure)?.unwrap_or(default))
}

/// Reads every header before any pixel, so that a cut or oversized file is refused at once.
fn pages(decoder: &mut Decoder, palettes: &HashSet<usize>) -> Result<Vec<Page>> {
    let mut pages = Vec::new();
    for index in 0.. {
        if index == 0 || unsigned(decoder, Tag::NewSubfileType, 0)? & AUXILIARY == 0 {
            pages.push(Page::describe(decoder, index, palettes.contains(&index))?);
        }
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().map_err(failure)?;
    }
    let sizes = pages.iter().map(|page| Ok(page.layout.checked_size(1)? as u64));
    if sizes.sum::<Result<u64>>()? > MAX_BYTES {
        return Err(error!(Limit, "its {} pages are past the limit of {} GiB", pages.len(), MAX_BYTES >> 30));
    }
    Ok(pages)
}

pub fn decode(mut content: Vec<u8>, wanted: Wanted) -> Result<Vec<Picture>> {
    let palettes = relabel::relabel(&mut content)?;
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = content.len();
    let mut decoder = Decoder::new(Cursor::new(content)).map_err(failure)?.with_limits(limits);
    let description = Description::read(&mut decoder)?;
    let pages = pages(&mut decoder, &palettes)?;

    let volumes = if pages.iter().all(|page| page.layout == pages[0].layout && page.bands == pages[0].bands) {
        let volumes = description.volumes(pages.len())?;
        wanted.allow(volumes.len() * pages[0].bands, "channels or time points of a TIFF stack")?;
        volumes
    } else {
        wanted.allow(pages.len(), "TIFF pages that differ in size or type")?;
        (0..pages.len()).map(|page| vec![page]).collect()
    };

    let mut pictures = Vec::new();
    for slices in volumes {
        let first = &pages[slices[0]];
        let mut bands = vec![Vec::new(); first.bands];
        for &slice in &slices {
            let bytes = pages[slice].decode(&mut decoder)?.bytes.into_owned();
            if first.bands > 1 || !bands[0].is_empty() {
                let share = bytes.len() / first.bands;
                bands.iter_mut().try_for_each(|band| memory::grow(band, share * slices.len() - band.len()))?;
            }
            match &mut bands[..] {
                [only] if only.is_empty() => *only = bytes,
                [only] => only.extend(bytes),
                _ => (bytes.chunks_exact(first.layout.number.size()).zip((0..first.bands).cycle()))
                    .for_each(|(sample, band)| bands[band].extend_from_slice(sample)),
            }
        }
        let shape = Shape { depth: slices.len(), ..first.layout.shape };
        let layout = Layout::new(shape, first.layout.number, first.layout.channels / first.bands);
        let spacing = description.spacing.map(|[x, y, z]| if first.is_transposed() { [y, x, z] } else { [x, y, z] });
        for bytes in bands {
            let picture = Picture::from_raster(Raster::new(layout, bytes))?;
            pictures.push(Picture { spacing, orientation: description.orientation, ..picture });
        }
    }
    Ok(pictures)
}
