//! Siemens and UIH tile the slices of a volume into one frame, and place them only in private attributes.

use super::attribute::{Attribute, Frame, all_numbers};
use super::parse::unsupported;
use super::slice::{self, Slice};
use super::unknown;
use crate::error::Result;
use crate::raster::Layout;
use crate::vector::{Vector, dot, scaled, sum};
use dicom_dictionary_std::tags;
use hcv::Shape;

const SIEMENS_HEADER: Attribute = Attribute::Private(0x0029, "SIEMENS CSA HEADER", 0x10);
const UIH_SLICES: Attribute = Attribute::Private(0x0065, "Image Private Header", 0x51);

/// The slices of a mosaic. Any other frame is its own one slice.
pub fn unpacked(whole: Slice) -> Result<Vec<Slice>> {
    let kinds = whole.instance.text(tags::IMAGE_TYPE);
    let (maker, tiles) = if kinds.contains("MOSAIC") {
        ("Siemens", of_siemens(&whole))
    } else if kinds.contains("VFRAME") {
        ("UIH", of_uih(&whole))
    } else {
        return Ok(vec![whole]);
    };
    tiles.ok_or_else(|| unsupported(format_args!("a {maker} mosaic whose slices its header does not place")))
}

fn columns(count: usize) -> usize {
    (count as f64).sqrt().ceil() as usize
}

/// The first `count` tiles, row by row, still at the frame's position.
fn tiles<'a>(whole: &Slice<'a>, count: usize, [columns, rows]: [usize; 2]) -> Option<Vec<Slice<'a>>> {
    let Shape { width, height, .. } = whole.layout.shape;
    // The pixels have not been seen yet, and a tile takes a byte at least.
    if !(1..=whole.instance.size).contains(&count) || !width.is_multiple_of(columns) || !height.is_multiple_of(rows) {
        return None;
    }
    let shape = Shape::from([width / columns, height / rows]);
    let tile = |index: usize| {
        let mut tile = whole.clone();
        tile.corner = [index % columns * shape.width, index / columns * shape.height];
        tile.layout = Layout { shape, ..whole.layout };
        tile
    };
    Some((0..count).map(tile).collect())
}

/// An item of a sequence gives each tile's position.
fn of_uih<'a>(whole: &Slice<'a>) -> Option<Vec<Slice<'a>>> {
    let element = UIH_SLICES.of(whole.frame.header)?;
    let typed = unknown::typed(element);
    let items = typed.as_ref().unwrap_or(element).items().filter(|items| !items.is_empty())?;
    let columns = columns(items.len());
    let mut tiles = tiles(whole, items.len(), [columns, items.len().div_ceil(columns)])?;
    for (tile, header) in tiles.iter_mut().zip(items) {
        let own = Frame { header, number: 0 };
        tile.position = slice::position(own).ok()??;
        tile.axes = Some(slice::axes(own).ok()?.or(slice::axes(whole.frame).ok()?)?);
    }
    Some(tiles)
}

/// The header's position is that of one slice as large as the frame, with its centre at the first tile's.
fn of_siemens<'a>(whole: &Slice<'a>) -> Option<Vec<Slice<'a>>> {
    let header = SIEMENS_HEADER.of(whole.frame.header)?.to_bytes().ok()?;
    let count = *siemens_numbers(&header, "NumberOfImagesInMosaic")?.first()? as usize;
    let direction: Vector = siemens_numbers(&header, "SliceNormalVector")?.try_into().ok()?;
    let [x, y, normal] = whole.axes?;
    let along = Some(dot(direction, normal)).filter(|along| along.abs() > 0.99)?;
    let step = scaled(normal, along.signum() * slice::distance(whole.frame, tags::SPACING_BETWEEN_SLICES)?);

    let mut tiles = tiles(whole, count, [columns(count); 2])?;
    let [x_pitch, y_pitch, _] = whole.spacing?;
    let (large, small) = (whole.layout.shape, tiles[0].layout.shape);
    let across = scaled(x, x_pitch * (large.width - small.width) as f64 / 2.0);
    let down = scaled(y, y_pitch * (large.height - small.height) as f64 / 2.0);
    let first = sum(whole.position, sum(across, down));
    for (index, tile) in tiles.iter_mut().enumerate() {
        tile.position = sum(first, scaled(step, index as f64));
    }
    Some(tiles)
}

/// Siemens' own header is a list of named fields, each with a list of texts.
fn siemens_numbers(header: &[u8], name: &str) -> Option<Vec<f64>> {
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let text =
        |bytes: &[u8]| String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned();
    let mut rest = header.strip_prefix(b"SV10")?.get(12..)?;
    loop {
        let field;
        (field, rest) = rest.split_at_checked(84)?;
        let mut values = Vec::new();
        for _ in 0..word(field, 76)? {
            let length = word(rest, 4)?;
            rest = rest.get(16..)?;
            values.push(text(rest.get(..length)?));
            rest = rest.get(length.next_multiple_of(4)..)?;
        }
        if text(&field[..64]) == name {
            values.retain(|value| !value.trim().is_empty());
            return all_numbers(&values.join("\\"));
        }
    }
}
