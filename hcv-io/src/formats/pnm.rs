//! PBM, PGM, PPM and PAM, whose samples go from 0 to a maximum that the header names.

use super::lossless::{failure, layout, raster};
use super::whole::{Codec, Header};
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::input::Input;
use crate::picture::Picture;
use crate::raster::{Number, Raster};
use crate::streaming::{Rows, is_small};
use hcv_output::WholeFile;
use image::codecs::pnm::{ArbitraryHeader, ArbitraryTuplType, GraymapHeader, PixmapHeader, PnmDecoder, PnmHeader};
use std::fmt::Display;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const CODEC: Codec = Codec { header, decode: |input, _| Ok(vec![decode(input)?]) };

/// The library scales samples unless their maximum is their type's, so it is given this header for the file's.
fn unscaled(header: &PnmHeader) -> Option<PnmHeader> {
    let full = match header.maximal_sample() {
        0 | 255 | 65535.. => return None,
        ..255 => 255,
        _ => 65535,
    };
    if let Some(&graymap) = header.as_graymap() {
        return Some(GraymapHeader { maxwhite: full, ..graymap }.into());
    } else if let Some(&pixmap) = header.as_pixmap() {
        return Some(PixmapHeader { maxval: full, ..pixmap }.into());
    }
    match header.as_arbitrary()? {
        ArbitraryHeader {
            tupltype: Some(ArbitraryTuplType::BlackAndWhite | ArbitraryTuplType::BlackAndWhiteAlpha),
            ..
        } => None,
        other => Some(ArbitraryHeader { maxval: full, ..other.clone() }.into()),
    }
}

fn header(input: &Input) -> Result<Header> {
    let decoder = PnmDecoder::new(input.stream()).map_err(failure)?;
    let display = unscaled(decoder.header()).map(|_| DisplayHints::up_to(decoder.header().maximal_sample().into()));
    Ok(Header { display: display.unwrap_or_default(), ..Header::new(layout(&decoder), 1) })
}

fn decode(input: &Input) -> Result<Raster<'static>> {
    let decoder = PnmDecoder::new(input.stream()).map_err(failure)?;
    let Some(header) = unscaled(decoder.header()) else { return raster(decoder) };
    let maximum = f64::from(decoder.header().maximal_sample());
    let mut start = Vec::new();
    header.write(&mut start)?;
    let samples = raster(PnmDecoder::new(start.chain(decoder.into_inner().0)).map_err(failure)?)?;
    if let Some(value) = samples.values().find(|&value| value > maximum) {
        return Err(error!(Invalid, "it has a sample of {value}, and its header says that the maximum is {maximum}"));
    }
    Ok(samples)
}

/// The `image` crate's encoder has neither 16-bit colour nor a choice of the maximum.
pub fn encode(picture: &Picture, output: &mut WholeFile) -> Result {
    let (layout, rows) = (picture.pixels.layout(), Rows { pixels: &picture.pixels, big_endian: true });
    let magic = if layout.channels == 1 { 5 } else { 6 };
    let header =
        |maximum: &dyn Display| format!("P{magic}\n{} {}\n{maximum}\n", layout.shape.width, layout.shape.height);
    // The maximum also tells a reader the size of a sample.
    let (least, full) = if layout.number == Number::U8 { (1.0, 255.0) } else { (256.0, 65535.0) };
    let maximum = match picture.display.range {
        Some([0.0, white]) if white.fract() == 0.0 && (least..full).contains(&white) => white,
        _ => full,
    };
    let holds = |samples: &[u8]| {
        samples.chunks_exact(layout.number.size()).all(|sample| layout.number.value(sample) <= maximum)
    };
    if maximum == full || is_small(layout) {
        let fits = maximum == full || holds(&picture.pixels.raster()?.bytes);
        output.write_all(header(if fits { &maximum } else { &full }).as_bytes())?;
        return rows.in_order(Ok, |bytes| Ok(output.write_all(&bytes)?));
    }
    // Whether the samples keep to the range is known only at the end, so the header leaves room for either maximum.
    output.with_seeking(|file| {
        let fits = AtomicBool::new(true);
        rows.place(file, header(&full).len(), false, |part| {
            fits.fetch_and((0..part.shape.height).all(|y| holds((part.row)(y, 0))), Relaxed);
        })?;
        let (maximum, digits) = (if fits.into_inner() { maximum } else { full }, full.to_string().len());
        file.rewind()?;
        Ok(file.write_all(header(&format_args!("{maximum:digits$}")).as_bytes())?)
    })
}
