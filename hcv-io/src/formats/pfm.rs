//! PFM: a text header, then rows of `f32` from the bottom up.

use super::whole::{Codec, Header};
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::pixels::Pixels;
use crate::raster::{Layout, Number, Raster};
use crate::streaming::Rows;
use hcv_output::WriteSeek;
use std::str::FromStr;

pub const CODEC: Codec = Codec {
    header: |input| header(input).map(|(layout, ..)| Header::new(layout, BOTTOM_UP)),
    decode: |input, _| {
        let (layout, start, big_endian) = header(input)?;
        Ok(vec![
            Raster::new(layout, input.bytes(start, layout.size())?).upright(BOTTOM_UP)?.with_byte_order(big_endian)?,
        ])
    },
};

/// Three numbers take far less.
const LONGEST_HEADER: usize = 4096;
/// The orientation code of an image whose first row is its lowest.
const BOTTOM_UP: u8 = 4;

/// Takes one word and the white space before it.
fn field<T: FromStr>(rest: &mut &[u8], name: &str) -> Result<T> {
    let text = rest.trim_ascii_start();
    let word;
    (word, *rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).ok_or_else(Error::truncated)?);
    let value = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
    value.ok_or_else(|| error!(Invalid, "the PFM header has no valid {name}"))
}

/// The layout, where the samples start, and whether they are big-endian.
fn header(input: &Input) -> Result<(Layout, usize, bool)> {
    let content = input.start(LONGEST_HEADER)?;
    let (channels, mut rest) = (if content[1] == b'F' { 3 } else { 1 }, &content[2..]);
    let layout = Layout::new([field(&mut rest, "width")?, field(&mut rest, "height")?], Number::F32, channels);
    // Only its sign has an agreed meaning.
    let scale: f32 = field(&mut rest, "scale")?;
    let size = layout.checked_size(1)?;
    let start = content.len() - rest.len() + if rest.starts_with(b"\r\n") { 2 } else { 1 };
    input.check_holds(start, size)?;
    Ok((layout, start, scale > 0.0))
}

pub fn encode(pixels: &Pixels, file: &mut dyn WriteSeek) -> Result {
    let Layout { shape, channels, .. } = pixels.layout();
    let header = format!("{}\n{} {}\n-1.0\n", if channels == 3 { "PF" } else { "Pf" }, shape.width, shape.height);
    file.write_all(header.as_bytes())?;
    Rows { pixels, big_endian: false }.place(file, header.len(), true, |_| ())
}
