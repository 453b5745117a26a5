//! ImageJ's description of a stack, and its tags with each channel's label, range and table.

use super::calibration::Calibration;
use super::colour;
use super::directory::Directory;
use super::page::{ColourMap, Page};
use super::series::{Axis, Channel, Order, Series, sources};
use super::spacing::{self, Steps};
use crate::display::range;
use crate::error::{Result, error};
use crate::picture::{Orientation, Picture, Space};
use crate::planes::check_placed;
use crate::units::{CENTIMETRE, INCH, MICROMETRE, millimetres};
use std::str::FromStr;
use tiff::tags::Tag;

const SIGNATURE: &str = "ImageJ=";
/// The first line in a pyramid, since tifffile looks for no levels in a file of ImageJ's. The digit is the version. It
/// also says that the resolutions count pixels per centimetre.
const PYRAMID_LINE: &str = "hcv_pyramid_1\n";
/// No TIFF convention has a place for it. The digit is the version: the space's code, the origin, and the three axes.
const ORIENTATION_KEY: &str = "hcv_orientation_1";
const BLOCK_LENGTHS: Tag = Tag::Unknown(50838);
const BLOCKS: Tag = Tag::Unknown(50839);
const METADATA: &str = "its ImageJ description";

struct Description<'a>(&'a str);

pub fn is_description(text: &str) -> bool {
    text.strip_prefix(PYRAMID_LINE).unwrap_or(text).starts_with(SIGNATURE)
}

impl Description<'_> {
    fn field(&self, key: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).map(str::trim)
    }

    fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.field(key)?.parse().ok()
    }

    fn count(&self, key: &str) -> Result<Option<usize>> {
        let Some(text) = self.field(key) else { return Ok(None) };
        let count = text.parse().ok().filter(|&count| count > 0);
        count.map(Some).ok_or_else(|| error!(Invalid, "{METADATA} has `{key}={text}`, which is no count"))
    }

    fn order(&self, pages: &[Directory], first: &Page) -> Result<Order> {
        let images = self.count("images")?;
        let [channels, slices, frames] =
            [self.count("channels")?, self.count("slices")?, self.count("frames")?].map(|count| count.unwrap_or(1));
        // The channels of a composite may be the samples of its pages.
        if channels > 1 && channels == first.layout.channels && slices.checked_mul(frames) == Some(pages.len()) {
            return Ok(Order(vec![(Axis::Z, slices), (Axis::Time, frames)]));
        }
        if [channels, slices, frames] == [1; 3] {
            return Ok(Order(vec![(Axis::Z, images.unwrap_or(pages.len()))]));
        }
        let letters = self.field("order").unwrap_or("czt").to_lowercase();
        let mut axes = [('c', Axis::Channel, channels), ('z', Axis::Z, slices), ('t', Axis::Time, frames)];
        axes.sort_by_key(|&(letter, ..)| letters.find(letter));
        let order = Order(axes.map(|(_, axis, length)| (axis, length)).into());
        check_placed(images.unwrap_or(0), order.count(), METADATA)?;
        Ok(order)
    }

    fn steps(&self, directory: &Directory, is_volume: bool) -> Result<Option<Steps>> {
        let Some(name) = self.field("unit") else { return spacing::of_tags(directory) };
        let Some((unit, [x, y])) = millimetres(name).zip(spacing::pitch(directory)?) else { return Ok(None) };
        let unit_of = |key| self.field(key).map_or(Some(unit), millimetres);
        let across = match spacing::metric_unit(directory)? {
            _ if self.0.starts_with(PYRAMID_LINE) => Some([x * CENTIMETRE, y * CENTIMETRE]),
            // Micro-Manager names micrometres, but counts its pixels per centimetre.
            Some(CENTIMETRE) if unit == MICROMETRE => spacing::of_tags(directory)?.map(|steps| steps.across),
            Some(other) if other != unit => None,
            _ => unit_of("yunit").map(|y_unit| [x * unit, y * y_unit]),
        };
        // ImageJ keeps the print resolution of a photograph that it has opened.
        let across = across.filter(|&[x, _]| !([INCH, CENTIMETRE].contains(&unit) && spacing::is_for_print(x)));
        // ImageJ leaves out a slice spacing of 1.
        let z = if self.field("spacing").is_some() { self.number("spacing") } else { is_volume.then_some(1.0) };
        Ok(across.map(|across| Steps { across, z: z.zip(unit_of("zunit")).map(|(z, unit)| z * unit) }))
    }

    fn orientation(&self) -> Option<Orientation> {
        let mut words = self.field(ORIENTATION_KEY)?.split(' ');
        let space = Space::from_code(words.next()?.parse().ok()?)?;
        let numbers: Vec<f64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let &[origin, x, y, z] = numbers.as_chunks().0 else { return None };
        Some(Orientation { origin, axes: [x, y, z], space })
    }

    fn calibration(&self) -> Result<Option<Calibration>> {
        let Some(code) = self.number("cf") else { return Ok(None) };
        let coefficients = (0..5).map_while(|index| self.number(&format!("c{index}"))).collect();
        Calibration::new(code, coefficients, self.field("zeroclip") == Some("true"))
    }
}

/// The blocks of one kind in ImageJ's own tags. The first block lists the kinds of the others, with their counts.
fn blocks(directory: &Directory, kind: &[u8; 4]) -> Result<Vec<Vec<u8>>> {
    let Some(entry) = directory.find(BLOCKS) else { return Ok(Vec::new()) };
    let bytes = entry.bytes()?;
    let mut rest = &bytes[..];
    let mut all = directory.list(BLOCK_LENGTHS)?.into_iter().map_while(|length| rest.split_off(..length));
    let kinds = all.next().and_then(|header| header.get(4..)).unwrap_or_default();
    for pair in kinds.chunks_exact(8) {
        let these: Vec<_> = all.by_ref().take(directory.file.number(&pair[4..]) as usize).collect();
        if directory.file.number(&pair[..4]) == u64::from(u32::from_be_bytes(*kind)) {
            return Ok(these.into_iter().map(Vec::from).collect());
        }
    }
    Ok(Vec::new())
}

/// The display range of each channel.
pub fn ranges(directory: &Directory) -> Result<Vec<Option<[f64; 2]>>> {
    let float = |bytes: &[u8]| f64::from_bits(directory.file.number(bytes));
    let block = blocks(directory, b"rang")?.pop().unwrap_or_default();
    Ok(block.chunks_exact(16).map(|pair| range(float(&pair[..8]), float(&pair[8..]))).collect())
}

fn channels(first: &Page, series: &Series) -> Result<Vec<Channel>> {
    let directory = first.directory();
    let count = series.planes.iter().map(|plane| plane.index.channel + 1).max().unwrap_or(0);
    let (mut ranges, tables) = (ranges(directory)?, blocks(directory, b"luts")?);
    if series.bands.is_none() && first.layout.channels > 1 {
        // One range must serve red, green and blue.
        ranges = vec![ranges.into_iter().flatten().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])];
    }
    // A label belongs to a plane, so it names a channel only where that has one plane.
    let labels = if count > 1 && count == series.planes.len() { blocks(directory, b"labl")? } else { Vec::new() };
    let label = |bytes: &[u8]| {
        let units: Vec<_> = bytes.chunks_exact(2).map(|unit| directory.file.number(unit) as u16).collect();
        String::from_utf16_lossy(&units).lines().next().map(String::from)
    };
    let colours = |table: &[u8]| {
        colour::hints(&colour::palette(&table.iter().map(|&level| usize::from(level)).collect::<Vec<_>>()))
    };
    let channel = |index: usize| Channel {
        name: labels.get(index).and_then(|bytes| label(bytes)),
        range: ranges.get(index).copied().flatten(),
        colours: tables.get(index).map(|table| colours(table)),
    };
    Ok((0..count.min(labels.len().max(ranges.len()).max(tables.len()))).map(channel).collect())
}

pub fn series(text: &str, directories: &[Directory]) -> Result<Series> {
    let description = Description(text);
    let first = Page::new(&directories[0], ColourMap::Display)?;
    let order = description.order(directories, &first)?;
    let series = Series::new(order.planes(sources(directories, &first, order.count(), METADATA)?)?, &first)?;
    Ok(Series {
        steps: description.steps(&directories[0], series.planes.iter().any(|plane| plane.z > 0))?,
        orientation: description.orientation(),
        calibration: description.calibration()?,
        range: description.number("min").zip(description.number("max")).and_then(|(min, max)| range(min, max)),
        channels: channels(&first, &series)?,
        ..series
    })
}

/// The description to write, whose unit is the millimetre. A plain picture needs none.
pub fn describe(picture: &Picture, is_pyramid: bool) -> Option<String> {
    let depth = picture.pixels.shape().depth;
    let mut lines = Vec::new();
    if depth > 1 {
        lines.push(format!("images={depth}\nslices={depth}\n"));
    }
    if let Some([_, _, z]) = picture.spacing {
        lines.push(format!("unit=mm\nspacing={z}\n"));
    }
    if let Some([least, greatest]) = picture.display.range {
        lines.push(format!("min={least}\nmax={greatest}\n"));
    }
    if let Some(Orientation { origin, axes, space }) = picture.orientation {
        let numbers: Vec<_> = origin.iter().chain(axes.as_flattened()).map(f64::to_string).collect();
        lines.push(format!("{ORIENTATION_KEY}={} {}\n", space as i32, numbers.join(" ")));
    }
    let first = if is_pyramid { PYRAMID_LINE } else { "" };
    // Without a description, a table would be read as a palette.
    (!lines.is_empty() || picture.display.table.is_some())
        .then(|| format!("{first}{SIGNATURE}1.11a\n{}", lines.concat()))
}
