//! NIfTI-1 and NIfTI-2 in one file or in a pair, plain or gzipped.

mod encode;
mod geometry;
mod header;

pub use encode::encode;

use super::Wanted;
use crate::display::DisplayHints;
use crate::error::{Error, Result, error};
use crate::format::GZIP;
use crate::memory;
use crate::pair;
use crate::picture::Picture;
use crate::raster::{Layout, MAX_BYTES, Raster, UNSCALED};
use flate2::bufread::MultiGzDecoder;
use header::Header;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// `content` is that of `path`: the one file, or the header of a pair.
pub fn decode(content: &[u8], path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    let mut input: Box<dyn Read> =
        if content.starts_with(GZIP) { Box::new(MultiGzDecoder::new(content)) } else { Box::new(content) };
    let header = Header::read(&mut input)?;
    if !header.is_pair {
        return pictures(&header, input, wanted);
    }
    finish(input)?;
    let absent = || error!(Invalid, "it is the .hdr of a NIfTI pair, and there is no .img of its name beside it");
    let samples = pair::samples_of(path).ok_or_else(absent)?;
    let read = || {
        let file = BufReader::new(File::open(&samples)?);
        let input: Box<dyn Read> =
            if pair::is_gzipped(&samples) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        pictures(&header, input, wanted)
    };
    read().map_err(|error| error.within(samples.file_name().unwrap_or_default().display()))
}

/// Only at its end does gzip check its sum.
fn finish(input: impl Read) -> Result {
    if io::copy(&mut input.take(MAX_BYTES >> 8), &mut io::sink())? == MAX_BYTES >> 8 {
        return Err(error!(Invalid, "it holds far more data than its NIfTI header describes"));
    }
    Ok(())
}

fn pictures(header: &Header, mut input: impl Read, wanted: Wanted) -> Result<Vec<Picture>> {
    let (layout, volumes) = header.layout()?;
    let scale = header.scale().filter(|&scale| scale != UNSCALED && layout.channels == 1);
    Layout { number: if scale.is_some() { layout.number.float() } else { layout.number }, ..layout }
        .checked_size(volumes)?;
    wanted.allow(volumes, format_args!("volumes, as a {}-D NIfTI file", header.dim[0]))?;

    io::copy(&mut input.by_ref().take(header.skipped), &mut io::sink())?;
    let (spacing, orientation) = header.geometry.resolve(header.dim[0] < 3.0);
    let display = DisplayHints { range: header.range.filter(|_| layout.channels == 1), ..DisplayHints::default() };
    let mut volume = |number| {
        let mut bytes = memory::zeroed(layout.checked_size(1)?)?;
        input.read_exact(&mut bytes)?;
        let stored = Raster::new(layout, bytes).with_byte_order(header.big_endian)?;
        let raster = match scale {
            Some(scale) => stored.rescaled(scale)?,
            None => stored,
        };
        let (index, display) = (header.index(number), display.clone());
        Ok::<_, Error>(Picture { spacing, orientation, index, display, ..Picture::from_raster(raster)? })
    };
    let mut pictures = (0..volumes).map(&mut volume).collect::<Result<Vec<_>>>()?;
    finish(input)?;
    pictures.sort_by_key(|picture| picture.index);
    Ok(pictures)
}
