//! A strip or tile of JPEG 2000, as Aperio's scanners and libvips write it.

use super::codec::{Codec, Frame};
use crate::error::{Result, error};
use crate::memory;
use crate::raster::convert_ycbcr;

/// The compression by which Aperio says that the components are luma and chroma.
pub const APERIO_YCBCR: usize = 33003;

/// The markers that start a codestream, and that of its coding style.
const START: &[u8] = b"\xff\x4f\xff\x51";
const CODING_STYLE: u8 = 0x52;

/// Whether the decoder itself turns the components into RGB. The library does not tell.
pub fn has_transform(input: &[u8]) -> bool {
    let start = input.windows(START.len()).position(|bytes| bytes == START);
    let mut rest = start.map_or(&[][..], |start| &input[start + 2..]);
    while let [0xff, marker, high, low, ..] = *rest {
        if marker == CODING_STYLE {
            return rest.get(8).is_some_and(|&transform| transform != 0);
        }
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    false
}

/// Fills `output` with samples in the file's byte order. Colours come out as RGB.
pub fn samples(input: &[u8], frame: &Frame, output: &mut [u8]) -> Result {
    let damaged = |cause: jpeg2k::error::Error| Codec::Jpeg2000.damaged(cause);
    let size = frame.coding.number.size();
    let row_size = frame.width * frame.samples * size;
    // It gives how many pixels share a sample of each component, across and down.
    let check = |image: &jpeg2k::Image| {
        let planes = image.components();
        let [width, height] =
            planes.first().map_or([0; 2], |first| [first.width(), first.height()].map(|n| n as usize));
        let step = |side: usize, own: u32| (1..=4).find(|&step| side.div_ceil(step) == own as usize);
        let steps = planes.iter().map(|plane| step(width, plane.width()).zip(step(height, plane.height())));
        let fits = (width, planes.len()) == (frame.width, frame.samples)
            && (output.len() / row_size..=frame.height).contains(&height)
            && planes.iter().all(|plane| plane.precision() as usize <= frame.coding.bits);
        let contradiction = || Codec::Jpeg2000.damaged(format_args!("its {width}x{height} pixels contradict the page"));
        steps.collect::<Option<Vec<_>>>().filter(|_| fits).ok_or_else(contradiction)
    };
    let options = jpeg2k::DecodeParameters::new().strict(true);
    let file = jpeg2k::DumpImage::from_bytes_with(input, options).map_err(damaged)?;
    check(&file.img)?;
    // The library holds each sample twice, in 32 bits.
    memory::expect_need(8 * frame.full_size / size)?;
    file.decode().map_err(damaged)?;
    // A JP2 file's palette can change the components.
    let steps = check(&file.img)?;

    for (channel, (plane, &(across, down))) in file.img.components().iter().zip(&steps).enumerate() {
        for (y, row) in output.chunks_exact_mut(row_size).enumerate() {
            let values = &plane.data()[y / down * plane.width() as usize..];
            for (x, pixel) in row.chunks_exact_mut(frame.samples * size).enumerate() {
                pixel[channel * size..][..size].copy_from_slice(&values[x / across].to_le_bytes()[..size]);
            }
        }
    }
    if frame.coding.big_endian {
        output.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    // Only chroma is ever subsampled. Other colours are the stream's own to transform.
    if frame.samples == 3 && (frame.is_ycbcr || steps[1] != (1, 1)) {
        if size > 1 {
            return Err(error!(Unsupported, "TIFF with YCbCr of more than 8 bits is not supported"));
        }
        convert_ycbcr(output);
    }
    Ok(())
}
