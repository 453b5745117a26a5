//! Decompresses one strip or tile.

use super::jpeg_2000;
use super::samples::Coding;
use crate::error::{Error, Result, error};
use crate::formats::jpeg;
use crate::memory;
use crate::raster::convert_ycbcr;
use fax::decoder::{DecodeStatus, Group4Decoder};
use libdeflater::{DecompressionError, Decompressor};
use std::convert::Infallible;
use std::fmt::Display;
use std::io::{self, Read};
use weezl::{BitOrder, LzwStatus, decode::Configuration};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, SampleRatios};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    None,
    Group4,
    Lzw,
    Jpeg,
    Jpeg2000,
    Deflate,
    PackBits,
    Zstd,
}

/// What the codecs for pictures need to know of a strip or tile.
pub struct Frame<'a> {
    pub width: usize,
    pub height: usize,
    pub samples: usize,
    pub coding: Coding,
    /// The bytes of a chunk that has all its rows.
    pub full_size: usize,
    pub jpeg_tables: &'a [u8],
    /// The page says that its colours are luma and chroma.
    pub is_ycbcr: bool,
}

impl Codec {
    pub fn of(code: usize) -> Result<Codec> {
        let name = match code {
            1 => return Ok(Codec::None),
            4 => return Ok(Codec::Group4),
            5 => return Ok(Codec::Lzw),
            7 => return Ok(Codec::Jpeg),
            8 | 32946 => return Ok(Codec::Deflate),
            32773 => return Ok(Codec::PackBits),
            33003..=33005 | 34712 => return Ok(Codec::Jpeg2000),
            50000 | 34926 => return Ok(Codec::Zstd),
            2 | 3 => "Group 3 fax",
            6 => "old-style JPEG",
            22610 | 34934 => "JPEG XR",
            34887 => "LERC",
            34925 => "LZMA",
            34927 | 50001 => "WebP",
            50002 | 52546 => "JPEG XL",
            _ => "unknown",
        };
        Err(error!(Unsupported, "TIFF with {name} compression (code {code}) is not supported"))
    }

    /// Fills `output`. What the input holds beyond that is padding.
    pub fn decompress(self, mut input: &[u8], frame: &Frame, output: &mut [u8]) -> Result {
        match self {
            Codec::None => input.read_exact(output).map_err(|_| self.damaged("it ends early")),
            Codec::Deflate => inflate(input, frame.full_size, output),
            Codec::Zstd => zstd(input, output).map_err(|cause| self.damaged(cause)),
            Codec::Lzw => lzw(input, output),
            Codec::PackBits => pack_bits(input, output).ok_or_else(|| self.damaged("it ends early")),
            Codec::Group4 => group4(input, frame.width, output),
            Codec::Jpeg => jpeg_samples(input, frame, output),
            Codec::Jpeg2000 => jpeg_2000::samples(input, frame, output),
        }
    }

    pub fn damaged(self, cause: impl Display) -> Error {
        let name = if self == Codec::None { "uncompressed".into() } else { format!("{self:?}") };
        error!(Invalid, "its {name} data is damaged: {cause}")
    }
}

/// Only the end has the checksum, so any padding is inflated too.
fn inflate(input: &[u8], full_size: usize, output: &mut [u8]) -> Result {
    let mut decoder = Decompressor::new();
    let mut outcome = decoder.zlib_decompress(input, output);
    if outcome == Err(DecompressionError::InsufficientSpace) {
        // The only strip of a low page may be padded past the page's own size.
        let mut padded = memory::zeroed(2 * full_size + (1 << 20))?;
        outcome = decoder.zlib_decompress(input, &mut padded);
        output.copy_from_slice(&padded[..output.len()]);
    }
    Err(Codec::Deflate.damaged(match outcome {
        Ok(length) if length >= output.len() => return Ok(()),
        Ok(_) => "it ends early",
        Err(DecompressionError::BadData) => "it is no valid stream, or has a wrong checksum",
        Err(DecompressionError::InsufficientSpace) => "it holds far more than its pixels",
    }))
}

fn zstd(input: &[u8], output: &mut [u8]) -> io::Result<()> {
    let mut decoder = zstd::stream::read::Decoder::with_buffer(input)?.single_frame();
    decoder.read_exact(output)?;
    // Only the end has any checksum, and padding may come before it.
    io::copy(&mut decoder.take(output.len() as u64 + (1 << 20)), &mut io::sink()).map(drop)
}

fn lzw(mut input: &[u8], mut output: &mut [u8]) -> Result {
    let mut decoder = Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true).build();
    loop {
        let step = decoder.decode_bytes(input, output);
        input = &input[step.consumed_in..];
        output = &mut output[step.consumed_out..];
        match step.status {
            _ if output.is_empty() => return Ok(()),
            Ok(LzwStatus::Ok) => {}
            Ok(LzwStatus::NoProgress) if step.consumed_in + step.consumed_out > 0 => {}
            Ok(_) => return Err(Codec::Lzw.damaged("it ends early")),
            Err(cause) => return Err(Codec::Lzw.damaged(cause)),
        }
    }
}

fn pack_bits(mut input: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !output.is_empty() {
        match usize::from(*input.split_off_first()?) {
            128 => {}
            head @ ..128 => {
                let run = output.split_off_mut(..output.len().min(head + 1))?;
                run.copy_from_slice(input.split_off(..run.len())?);
            }
            head => output.split_off_mut(..output.len().min(257 - head))?.fill(*input.split_off_first()?),
        }
    }
    Some(())
}

fn group4(input: &[u8], width: usize, output: &mut [u8]) -> Result {
    let too_wide = |_| error!(Unsupported, "TIFF with Group 4 rows of more than 65535 pixels is not supported");
    let short_width = u16::try_from(width).map_err(too_wide)?;
    let Ok(mut decoder) = Group4Decoder::new(input.iter().copied().map(Ok::<_, Infallible>), short_width);
    output.fill(0);
    for row in output.chunks_exact_mut(width.div_ceil(8)) {
        if !matches!(decoder.advance(), Ok(DecodeStatus::Incomplete)) {
            return Err(Codec::Group4.damaged("a row cannot be decoded"));
        }
        for (x, colour) in fax::decoder::pels(decoder.transition(), short_width).enumerate() {
            row[x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
        }
    }
    Ok(())
}

/// The page says what the components mean, since Aperio stores RGB with no marker for it. Colours come out as RGB.
fn jpeg_samples(input: &[u8], frame: &Frame, output: &mut [u8]) -> Result {
    // The file is whole, even if this stream ends early.
    let refusal = |cause: DecodeErrors| match cause {
        _ if cause.is_recoverable_eof() => Codec::Jpeg.damaged("it ends early"),
        _ => jpeg::refusal(cause),
    };
    // The shared tables and the strip each have a start marker and an end marker.
    let (tables, rest) = match (frame.jpeg_tables, input) {
        ([tables @ .., _, _], [_, _, rest @ ..]) => (tables, rest),
        _ => (&[][..], input),
    };
    let mut stream = memory::room(tables.len() + rest.len())?;
    stream.extend_from_slice(tables);
    stream.extend_from_slice(rest);
    let options = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&stream), options);
    decoder.decode_headers().map_err(refusal)?;
    let colours = decoder.input_colorspace().unwrap_or(ColorSpace::Luma);
    // Only chroma is ever subsampled, whatever the page says.
    let is_subsampled = decoder.info().is_some_and(|info| info.sample_ratio != SampleRatios::None);
    let is_ycbcr = frame.samples == 3 && (frame.is_ycbcr || is_subsampled && colours == ColorSpace::YCbCr);
    let given = if is_ycbcr && colours == ColorSpace::YCbCr { ColorSpace::RGB } else { colours };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(given));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let length = width * height * colours.num_components();
    let fits = width == frame.width && height <= frame.height && colours.num_components() == frame.samples;
    if !fits || length < output.len() {
        return Err(Codec::Jpeg.damaged(format_args!("its {width}x{height} {colours:?} pixels contradict the page")));
    }
    memory::expect_need(2 * frame.samples * (width + 32) * (height + 32))?;
    if length == output.len() {
        decoder.decode_into(output).map_err(refusal)?;
    } else {
        let mut samples = memory::zeroed(length)?;
        decoder.decode_into(&mut samples).map_err(refusal)?;
        output.copy_from_slice(&samples[..output.len()]);
    }
    if is_ycbcr && given == colours {
        convert_ycbcr(output);
    }
    Ok(())
}
