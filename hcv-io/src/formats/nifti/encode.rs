//! Writes NIfTI-1, or NIfTI-2 where an axis is too long for that.

use super::geometry::Geometry;
use super::gzip::{Gzip, Run};
use super::header::{FLAGS, LENGTH_1, LENGTH_2, TYPES};
use crate::error::{Result, error};
use crate::picture::Picture;
use crate::streaming::Rows;
use hcv_output::WholeFile;
use std::io::{Seek, Write};

pub fn encode(picture: &Picture, gzip: bool, output: &mut WholeFile) -> Result {
    let (header, rows) = (header(picture)?, Rows { pixels: &picture.pixels, big_endian: false });
    let place = |file: &mut dyn hcv_output::WriteSeek| {
        file.write_all(&header)?;
        rows.place(file, header.len(), false, |_| ())
    };
    match (rows.can_be_in_order(), gzip) {
        (true, false) => {
            output.write_all(&header)?;
            rows.in_order(Ok, |bytes| Ok(output.write_all(&bytes)?))
        }
        (true, true) => {
            let mut gzip = Gzip::new(output)?;
            gzip.add(Run::new(&header)?)?;
            rows.in_order(|bytes| Run::new(&bytes), |run| gzip.add(run))?;
            gzip.finish()
        }
        (false, false) => output.with_seeking(place),
        (false, true) => {
            let mut plain = output.scratch();
            place(&mut plain)?;
            plain.rewind()?;
            let mut gzip = Gzip::new(output)?;
            gzip.add_all(plain)?;
            gzip.finish()
        }
    }
}

/// It is little-endian, and reaches up to the first sample.
fn header(picture: &Picture) -> Result<Vec<u8>> {
    let layout = picture.pixels.layout();
    let datatype = TYPES.iter().find(|&&(_, number, channels)| (number, channels) == (layout.number, layout.channels));
    let Some(&(datatype, ..)) = datatype else {
        let holds = "NIfTI holds grey, [u8; 3] or [u8; 4]";
        return Err(error!(Unsupported, "{holds}, and this is {layout}; a .tif file can hold it"));
    };
    let dim = [3, layout.shape.width, layout.shape.height, layout.shape.depth, 1, 1, 1, 1].map(|extent| extent as i64);
    let is_second = dim.iter().any(|&extent| i16::try_from(extent).is_err());
    let length = if is_second { LENGTH_2 } else { LENGTH_1 };
    let geometry = Geometry::new(picture.spacing, picture.orientation);
    let [least, greatest] = picture.display.range.unwrap_or_default();

    // Each takes the place or the size that a field has in the first version and in the second.
    let pick = |both: [usize; 2]| both[usize::from(is_second)];
    let integers = |sizes, values: &[i64]| {
        values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(pick(sizes))).collect()
    };
    let floats = |values: &[f64]| match is_second {
        true => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        false => values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
    };
    let first_sample = (length + FLAGS) as i64;
    let fields: [([usize; 2], Vec<u8>); 12] = [
        ([0, 0], integers([4, 4], &[length as i64])),
        ([344, 4], if is_second { b"n+2\0\r\n\x1a\n".into() } else { b"n+1".into() }),
        ([40, 16], integers([2, 8], &dim)),
        ([70, 12], integers([2, 2], &[datatype.into(), 8 * layout.pixel_size() as i64])),
        ([76, 104], floats(&[geometry.pixdim, [1.0; 4]].concat())),
        ([108, 168], if is_second { first_sample.to_le_bytes().into() } else { floats(&[first_sample as f64]) }),
        ([112, 176], floats(&[1.0, 0.0])),
        ([123, 500], vec![geometry.units]),
        ([124, 192], floats(&[greatest, least])),
        ([252, 344], integers([2, 4], &[geometry.qform_code.into(), geometry.sform_code.into()])),
        ([256, 352], floats(&[geometry.quaternion, geometry.offset].concat())),
        ([280, 400], floats(geometry.rows.as_flattened())),
    ];
    let mut bytes = vec![0; length + FLAGS];
    for (starts, field) in fields {
        bytes[pick(starts)..][..field.len()].copy_from_slice(&field);
    }
    Ok(bytes)
}
