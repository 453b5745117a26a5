//! NIfTI-1 and NIfTI-2 in one file or in a pair, plain or gzipped.

mod encode;
mod geometry;
mod gzip;
mod header;
mod volume;

pub use encode::encode;

use super::Wanted;
use crate::display::DisplayHints;
use crate::error::{Error, Result, error};
use crate::format::GZIP;
use crate::input::Input;
use crate::memory;
use crate::pair;
use crate::picture::Picture;
use crate::planes::check_count;
use crate::raster::UNSCALED;
use flate2::bufread::MultiGzDecoder;
use header::Header;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};
use volume::{Inflation, Samples, Volume};

/// `input` is the file at `path`: the one file, or the header of a pair.
pub fn open(input: &Input, path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    let is_gzipped = input.start(GZIP.len())? == GZIP;
    let mut stream: Box<dyn Read> =
        if is_gzipped { Box::new(MultiGzDecoder::new(input.stream())) } else { Box::new(input.stream()) };
    let header = Header::read(&mut stream)?;
    if !header.is_pair {
        return pictures(&header, input.clone(), None, is_gzipped, wanted);
    }
    volume::finish(stream)?;
    let absent = || error!(Invalid, "it is the .hdr of a NIfTI pair, and there is no .img of its name beside it");
    let samples = pair::samples_of(path).ok_or_else(absent)?;
    let name = samples.file_name().unwrap_or_default().display().to_string();
    let input = Input::open(&samples, !wanted.at_once).map_err(|error| error.within(&name))?;
    pictures(&header, input, Some(name), pair::is_gzipped(&samples), wanted)
}

fn pictures(
    header: &Header,
    input: Input,
    name: Option<String>,
    is_gzipped: bool,
    wanted: Wanted,
) -> Result<Vec<Picture>> {
    let (layout, count) = header.layout()?;
    layout.with_depth(if count == 0 { 0 } else { layout.shape.depth }).check_shape()?;
    check_count(count)?;
    wanted.allow(count, format_args!("volumes, as a {}-D NIfTI file", header.dim[0]))?;
    let numbers = wanted.select(Vec::from_iter(0..count), |&number| header.index(number))?;
    let start = |number: usize| header.start.saturating_add(number * layout.size());
    let mut inflation = Inflation::default();
    // To read all volumes in their order ends at the checksum.
    inflation.is_checked = wanted.at_once && numbers.len() == count;
    let samples = Arc::new(Samples {
        input,
        name,
        layout,
        big_endian: header.big_endian,
        scale: header.scale().filter(|&scale| scale != UNSCALED && layout.channels == 1),
        end: start(count),
        gzip: is_gzipped.then(|| Mutex::new(inflation)),
    });
    wanted.check_size(numbers.iter().map(|_| samples.given()))?;
    if is_gzipped {
        samples.given().checked_size(1).map_err(|error| error.within("a gzipped volume is read whole"))?;
    } else if samples.end > samples.input.len() {
        return Err(samples.blame(Error::truncated()));
    }

    let (spacing, orientation) = header.geometry.resolve(header.dim[0] < 3.0);
    let display = DisplayHints { range: header.range.filter(|_| layout.channels == 1), ..DisplayHints::default() };
    let mut pictures = memory::room(numbers.len())?;
    for number in numbers {
        let picture = wanted.picture(Arc::new(Volume { samples: samples.clone(), start: start(number) }))?;
        pictures.push(Picture {
            spacing,
            orientation,
            index: header.index(number),
            display: display.clone(),
            ..picture
        });
    }
    pictures.sort_by_key(|picture| picture.index);
    Ok(pictures)
}
