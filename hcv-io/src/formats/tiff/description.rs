//! What ImageJ and OME say about a stack in its first page's description.

use super::{Decoder, unsigned};
use crate::error::{Result, error};
use crate::picture::{Orientation, Picture, Space, usable};
use std::str::FromStr;
use tiff::TiffError;
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

/// No TIFF convention has a place for it. The digit is the version: the space's code, the origin, and the three axes.
const ORIENTATION_KEY: &str = "hcv_orientation_1";
const CENTIMETRES: u32 = 3;

#[derive(Default)]
pub struct Description {
    pub spacing: Option<[f64; 3]>,
    pub orientation: Option<Orientation>,
    stack: Option<Stack>,
}

/// How pages make up volumes.
#[derive(Clone, Copy)]
struct Stack {
    pages: usize,
    slices: usize,
    /// Pages from one slice to the next.
    stride: usize,
}

fn millimetres(unit: &str) -> Option<f64> {
    match unit {
        "nm" => Some(1e-6),
        "um" | "µm" | "μm" | "\\u00B5m" | "&#181;m" | "micron" | "microns" => Some(1e-3),
        "mm" => Some(1.0),
        "cm" => Some(10.0),
        "inch" => Some(25.4),
        "m" | "meter" => Some(1e3),
        _ => None,
    }
}

fn parsed<T: FromStr>(text: Option<&str>) -> Option<T> {
    text?.trim().parse().ok()
}

/// A tag that is absent or malformed says nothing about the pixels, but one that is cut off may have.
fn optional<T>(value: Result<T, TiffError>) -> Result<Option<T>> {
    match value {
        Err(TiffError::IoError(error)) => Err(error.into()),
        value => Ok(value.ok()),
    }
}

/// The reciprocal of a resolution.
fn pitch(decoder: &mut Decoder, tag: Tag) -> Result<Option<f64>> {
    let Some(Value::Rational(pixels, length)) = optional(decoder.get_tag(tag))? else { return Ok(None) };
    Ok(Some(f64::from(length) / f64::from(pixels)))
}

impl Description {
    pub fn read(decoder: &mut Decoder) -> Result<Description> {
        let text = optional(decoder.get_tag_ascii_string(Tag::ImageDescription))?.unwrap_or_default();
        let pitch = pitch(decoder, Tag::XResolution)?.zip(pitch(decoder, Tag::YResolution)?);
        let mut description = if text.starts_with("ImageJ=") {
            Description::of_imagej(&text, pitch)
        } else if let Some((_, pixels)) = text.split_once("<OME").and_then(|(_, xml)| xml.split_once("<Pixels")) {
            Description::of_ome(pixels, unsigned(decoder, Tag::SamplesPerPixel, 1)? as usize)
        } else {
            Description::default()
        };
        // Dots per inch are a wish for the printer, and a resolution of 1 is a writer's default.
        if description.spacing.is_none() && unsigned(decoder, Tag::ResolutionUnit, 2)? == CENTIMETRES {
            description.spacing =
                pitch.filter(|&pitch| pitch != (1.0, 1.0)).map(|(x, y)| [x, y, x].map(|cm| 10.0 * cm));
        }
        description.spacing = description.spacing.filter(usable);
        Ok(description)
    }

    fn of_imagej(text: &str, pitch: Option<(f64, f64)>) -> Description {
        let field = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let spacing = || {
            let ((x, y), unit) = (pitch?, millimetres(field("unit")?)?);
            let unit_of = |key| field(key).and_then(millimetres).unwrap_or(unit);
            // ImageJ leaves out a slice spacing of 1.
            let z = parsed(field("spacing")).or(field("slices").map(|_| 1.0)).map(|z: f64| z.abs() * unit_of("zunit"));
            Some([x * unit, y * unit_of("yunit"), z.unwrap_or(x * unit)])
        };
        let orientation = || {
            let mut words = field(ORIENTATION_KEY)?.split(' ');
            let space = Space::from_code(parsed(words.next())?)?;
            let numbers: Vec<f64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            let &[origin, x, y, z] = numbers.as_chunks().0 else { return None };
            Some(Orientation { origin, axes: [x, y, z], space })
        };
        let stack = parsed(field("images")).map(|pages: usize| {
            let (stride, slices) = (parsed(field("channels")).unwrap_or(1), parsed(field("slices")));
            Stack { pages, slices: slices.unwrap_or(pages.checked_div(stride).unwrap_or(0)), stride }
        });
        Description { spacing: spacing(), orientation: orientation(), stack }
    }

    /// `pixels` starts at the attributes of the XML element of that name.
    fn of_ome(pixels: &str, samples: usize) -> Description {
        let attributes = pixels.split('>').next().unwrap_or_default();
        let field = |key: &str| attributes.split_once(&format!("{key}="))?.1.split(['"', '\'']).nth(1);
        let step = |axis: char| {
            let unit = field(&format!("PhysicalSize{axis}Unit")).unwrap_or("um");
            Some(parsed::<f64>(field(&format!("PhysicalSize{axis}")))? * millimetres(unit)?)
        };
        let spacing = step('X').zip(step('Y')).map(|(x, y)| [x, y, step('Z').unwrap_or(x)]);
        let count = |axis: char| {
            let size: usize = parsed(field(&format!(" Size{axis}"))).unwrap_or(1);
            if axis == 'C' { size.div_ceil(samples) } else { size }
        };
        let product = |axes: &str| axes.chars().map(count).fold(1, usize::saturating_mul);
        let inner = field("DimensionOrder").and_then(|order| order.strip_prefix("XY")?.split('Z').next());
        let stack = inner.map(|inner| Stack { pages: product("ZCT"), slices: count('Z'), stride: product(inner) });
        Description { spacing, orientation: None, stack }
    }

    /// The pages of each volume.
    pub fn volumes(&self, pages: usize) -> Result<Vec<Vec<usize>>> {
        let Stack { pages: claimed, slices, stride } = self.stack.unwrap_or(Stack { pages, slices: pages, stride: 1 });
        let period = slices.saturating_mul(stride);
        if claimed != pages || !pages.is_multiple_of(period) {
            return Err(error!(
                Unsupported,
                "its ImageJ or OME description has {claimed} pages in {slices} slices, but the file has {pages} pages"
            ));
        }
        let firsts = (0..pages).filter(|page| page % period < stride);
        Ok(firsts.map(|first| (0..slices).map(|slice| first + slice * stride).collect()).collect())
    }
}

/// ImageJ's form, in which resolutions count pixels per millimetre. A plain picture needs none.
pub fn describe(picture: &Picture) -> Option<String> {
    let depth = picture.pixels.shape().depth;
    let mut lines = Vec::new();
    if depth > 1 {
        lines.push(format!("images={depth}\nslices={depth}\n"));
    }
    if let Some([_, _, z]) = picture.spacing {
        lines.push(format!("unit=mm\nspacing={z}\n"));
    }
    if let Some(Orientation { origin, axes, space }) = picture.orientation {
        let numbers: Vec<_> = origin.iter().chain(axes.as_flattened()).map(f64::to_string).collect();
        lines.push(format!("{ORIENTATION_KEY}={} {}\n", space as i32, numbers.join(" ")));
    }
    (!lines.is_empty()).then(|| format!("ImageJ=1.11a\n{}", lines.concat()))
}
