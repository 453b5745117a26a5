//! PBM, PGM, PPM and PAM, whose samples go from 0 to a maximum that the header names.

use super::lossless::{failure, raster};
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::picture::Picture;
use crate::raster::{Number, Raster};
use image::codecs::pnm::{ArbitraryHeader, ArbitraryTuplType, GraymapHeader, PixmapHeader, PnmDecoder, PnmHeader};
use std::io::{Read, Write};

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

pub fn decode(content: &[u8]) -> Result<Picture> {
    let decoder = PnmDecoder::new(content).map_err(failure)?;
    let Some(header) = unscaled(decoder.header()) else { return Picture::from_raster(raster(decoder)?) };
    let maximum = f64::from(decoder.header().maximal_sample());
    let mut start = Vec::new();
    header.write(&mut start)?;
    let samples = raster(PnmDecoder::new(start.chain(decoder.into_inner().0)).map_err(failure)?)?;
    if let Some(value) = samples.values().find(|&value| value > maximum) {
        return Err(error!(Invalid, "it has a sample of {value}, and its header says that the maximum is {maximum}"));
    }
    Ok(Picture { display: DisplayHints::up_to(maximum), ..Picture::from_raster(samples)? })
}

/// The `image` crate's encoder has neither 16-bit colour nor a choice of the maximum.
pub fn encode(raster: Raster, display: &DisplayHints, output: &mut dyn Write) -> Result {
    let layout = raster.layout;
    // The maximum also tells a reader the size of a sample.
    let maxima = if layout.number == Number::U8 { 1.0..=255.0 } else { 256.0..=65535.0 };
    let maximum = match display.range {
        Some([0.0, white])
            if white.fract() == 0.0 && maxima.contains(&white) && raster.values().all(|v| v <= white) =>
        {
            white
        }
        _ => *maxima.end(),
    };
    let magic = if layout.channels == 1 { 5 } else { 6 };
    writeln!(output, "P{magic}\n{} {}\n{maximum}", layout.shape.width, layout.shape.height)?;
    Ok(output.write_all(&raster.with_byte_order(true)?.bytes)?)
}
