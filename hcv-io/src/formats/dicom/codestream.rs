//! One frame of JPEG, JPEG-LS or JPEG 2000. The adapters of `dicom-rs` would trust the DICOM header for its size.

use super::parse::{failure, unsupported};
use crate::error::{Result, error};
use crate::formats::jpeg::MOST_PIXELS_IN_A_BYTE;
use crate::memory;
use crate::raster::Layout;
use hcv::Shape;
use jpeg_decoder::ColorTransform;

/// What the DICOM header says of a frame.
pub struct Expected {
    pub layout: Layout,
    pub colours: String,
}

pub struct Decoded {
    /// With their channels interleaved.
    pub samples: Vec<i32>,
    pub bits: u32,
    pub is_signed: bool,
    /// The codec has made RGB of whatever the header names.
    pub is_rgb: bool,
}

impl Expected {
    /// Decoders ask before they allocate.
    fn check(&self, [width, height]: [usize; 2], channels: usize) -> Result {
        let shape = Shape::from([width, height]);
        if (shape, channels) != (self.layout.shape, self.layout.channels) {
            let layout = self.layout;
            return Err(error!(
                Invalid,
                "the codestream has {shape} in {channels} channel(s), but the header says {layout}"
            ));
        }
        Ok(())
    }
}

/// What the segments of a JPEG or a JPEG-LS say before the first scan.
#[derive(Default)]
struct Markers {
    bits: u32,
    size: [usize; 2],
    channels: usize,
    is_lossless: bool,
    is_subsampled: bool,
    /// Whether its channels are red, green and blue rather than luma and chroma, if it says.
    is_rgb: Option<bool>,
}

fn markers(stream: &[u8]) -> Option<Markers> {
    let word = |high: u8, low: u8| usize::from(u16::from_be_bytes([high, low]));
    let mut found = Markers::default();
    let mut rest = stream.strip_prefix(b"\xff\xd8")?;
    loop {
        let start = rest.windows(2).position(|two| two[0] == 0xff && !matches!(two[1], 0 | 0xff))?;
        let &[_, code, high, low] = rest[start..].first_chunk()?;
        let segment;
        (segment, rest) = rest[start + 2..].split_at_checked(word(high, low))?;
        match (code, segment.get(2..)?) {
            (0xda, _) => return Some(found).filter(|found| found.channels > 0),
            (0xe0, [b'J', b'F', b'I', b'F', ..]) => found.is_rgb = found.is_rgb.or(Some(false)),
            (0xee, [b'A', b'd', b'o', b'b', b'e', .., transform]) => found.is_rgb = Some(*transform == 0),
            (0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf | 0xf7, [bits, a, b, c, d, channels, list @ ..]) => {
                let list = list.as_chunks::<3>().0;
                found.bits = u32::from(*bits);
                found.size = [word(*c, *d), word(*a, *b)];
                found.channels = usize::from(*channels);
                found.is_lossless = code == 0xc3;
                found.is_subsampled = list.iter().any(|[_, sampling, _]| *sampling != list[0][1]);
                if list.iter().map(|[name, ..]| name.to_ascii_uppercase()).eq(*b"RGB") {
                    found.is_rgb = Some(true);
                }
            }
            _ => {}
        }
    }
}

fn checked_markers(stream: &[u8], expected: &Expected) -> Result<Markers> {
    let markers = markers(stream).ok_or_else(|| error!(Invalid, "the codestream's own header is damaged"))?;
    expected.check(markers.size, markers.channels)?;
    Ok(markers)
}

/// The library guesses the colours from the stream alone, but in DICOM a stream need not name them.
fn colour_transform(markers: &Markers, colours: &str) -> Result<ColorTransform> {
    let header_is_rgb = match colours {
        "RGB" => true,
        "YBR_FULL" | "YBR_FULL_422" => false,
        _ => return Err(unsupported(format_args!("colour {colours:?}"))),
    };
    match markers.is_rgb {
        // Writers often keep the RGB of the image that they compressed, and only chroma is ever subsampled.
        Some(false) if markers.is_subsampled => Ok(ColorTransform::YCbCr),
        Some(is_rgb) if is_rgb != header_is_rgb => {
            let own = if is_rgb { "RGB" } else { "YCbCr" };
            Err(error!(Invalid, "the codestream is marked as {own}, but the header says {colours}"))
        }
        _ if header_is_rgb => Ok(ColorTransform::RGB),
        _ => Ok(ColorTransform::YCbCr),
    }
}

pub fn jpeg(stream: &[u8], expected: &Expected) -> Result<Decoded> {
    let markers = checked_markers(stream, expected)?;
    let bits = markers.bits;
    if !markers.is_lossless && bits != 8 {
        return Err(unsupported(format_args!("lossy JPEG of {bits} bits")));
    }
    // The library would fill a picture of any size from a scan that has ended. Without loss, a pixel takes a bit.
    let densest = if markers.is_lossless { 8 } else { MOST_PIXELS_IN_A_BYTE };
    if markers.size[0] * markers.size[1] / densest > stream.len() {
        return Err(error!(Invalid, "the codestream is too short for {}", expected.layout));
    }
    let mut decoder = jpeg_decoder::Decoder::new(stream);
    let is_rgb = !markers.is_lossless && markers.channels == 3;
    if is_rgb {
        decoder.set_color_transform(colour_transform(&markers, &expected.colours)?);
    }
    let bytes = decoder.decode().map_err(|error| failure(&error))?;
    let samples = match bits {
        8 => memory::collected(bytes.len(), bytes.into_iter().map(i32::from))?,
        _ => memory::collected(bytes.len() / 2, bytes.as_chunks().0.iter().map(|&two| u16::from_ne_bytes(two).into()))?,
    };
    Ok(Decoded { samples, bits, is_signed: false, is_rgb })
}

pub fn jpeg_ls(stream: &[u8], expected: &Expected) -> Result<Decoded> {
    let Markers { bits, size: [width, height], channels, .. } = checked_markers(stream, expected)?;
    if channels > 1 {
        return Err(unsupported("JPEG-LS in colour"));
    }
    let (samples, ..) = jpegls::decode(stream, width as u32, height as u32).map_err(|error| match error {
        jpegls::CodecError::Unsupported(cause) => error!(Unsupported, "{cause}"),
        _ => failure(&error),
    })?;
    let samples = memory::collected(samples.len(), samples.into_iter().map(i32::from))?;
    Ok(Decoded { samples, bits, is_signed: false, is_rgb: false })
}

pub fn jpeg_2000(stream: &[u8], expected: &Expected) -> Result<Decoded> {
    let refusal = |cause: jpeg2k::error::Error| error!(Invalid, "the codestream is truncated or damaged: {cause}");
    let check = |image: &jpeg2k::Image| {
        let planes = image.components();
        planes
            .iter()
            .try_for_each(|plane| expected.check([plane.width() as usize, plane.height() as usize], planes.len()))
    };
    let options = jpeg2k::DecodeParameters::new().strict(true);
    let file = jpeg2k::DumpImage::from_bytes_with(stream, options).map_err(refusal)?;
    check(&file.img)?;
    file.decode().map_err(refusal)?;
    // A JP2 file's palette can change the channels.
    check(&file.img)?;

    let planes = file.img.components();
    let values = Vec::from_iter(planes.iter().map(|plane| plane.data()));
    let interleaved = (0..values[0].len()).flat_map(|pixel| values.iter().map(move |plane| plane[pixel]));
    Ok(Decoded {
        samples: memory::collected(values[0].len() * values.len(), interleaved)?,
        bits: planes[0].precision(),
        is_signed: planes[0].is_signed(),
        is_rgb: matches!(&expected.colours[..], "YBR_RCT" | "YBR_ICT"),
    })
}
