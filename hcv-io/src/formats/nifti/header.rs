//! The headers of both versions. The library reads only the first, and writes only to a path of its own choosing.

use super::geometry::Geometry;
use crate::display::range;
use crate::error::{Result, error};
use crate::planes::Index;
use crate::raster::{Layout, Number, Number::*};
use nifti::{Endianness, NiftiHeader};
use std::array::from_fn;
use std::io::Read;

pub const LENGTH_1: usize = 348;
pub const LENGTH_2: usize = 540;
/// After the header come four bytes that say whether there are extensions.
pub const FLAGS: usize = 4;
/// The bits of `xyzt_units` that are about the fourth axis.
const FOURTH_UNIT: u8 = 0x38;
/// Hertz, parts per million, and radians a second.
const SPECTRAL_UNITS: [u8; 3] = [32, 40, 48];

/// Each `datatype`, with its sample type and channels.
pub const TYPES: [(i16, Number, usize); 12] = [
    (2, U8, 1),
    (4, I16, 1),
    (8, I32, 1),
    (16, F32, 1),
    (64, F64, 1),
    (128, U8, 3),
    (256, I8, 1),
    (512, U16, 1),
    (768, U32, 1),
    (1024, I64, 1),
    (1280, U64, 1),
    (2304, U8, 4),
];

pub struct Header {
    pub big_endian: bool,
    /// The number of axes, and then their extents.
    pub dim: [f64; 8],
    /// The samples are in a file of their own.
    pub is_pair: bool,
    /// Where the samples start in their file, once it is inflated.
    pub start: usize,
    pub geometry: Geometry,
    /// `cal_min` and `cal_max`, which are in the units of the scaled values.
    pub range: Option<[f64; 2]>,
    datatype: i16,
    scale: [f64; 2],
}

/// Old writers leave the offset at 0.
fn start(offset: f64, length: usize, is_pair: bool) -> usize {
    if is_pair { offset as usize } else { (offset as usize).max(length + FLAGS) }
}

impl Header {
    pub fn read(input: &mut dyn Read) -> Result<Header> {
        let mut bytes = Vec::new();
        input.take(4).read_to_end(&mut bytes)?;
        let is =
            |length: usize| [(length as u32).to_le_bytes(), (length as u32).to_be_bytes()].iter().any(|b| bytes == b);
        let Some(length) = [LENGTH_1, LENGTH_2].into_iter().find(|&length| is(length)) else {
            return Err(error!(Unsupported, "it is gzipped, but not NIfTI"));
        };
        bytes.resize(length, 0);
        input.read_exact(&mut bytes[4..])?;
        match length {
            LENGTH_1 if matches!(&bytes[344..], b"n+1\0" | b"ni1\0") => Header::of_version_1(&bytes),
            LENGTH_2 if matches!(&bytes[4..12], b"n+2\0\r\n\x1a\n" | b"ni2\0\r\n\x1a\n") => {
                Ok(Header::of_version_2(&bytes))
            }
            _ => Err(error!(Unsupported, "Analyze, whose header lacks NIfTI's mark, is not supported")),
        }
    }

    fn of_version_1(bytes: &[u8]) -> Result<Header> {
        let header = NiftiHeader::from_reader(bytes).map_err(|error| error!(Invalid, "NIfTI: {error}"))?;
        let is_pair = bytes[345] == b'i';
        Ok(Header {
            big_endian: header.endianness == Endianness::Big,
            dim: header.dim.map(f64::from),
            is_pair,
            start: start(header.vox_offset.into(), LENGTH_1, is_pair),
            range: range(header.cal_min.into(), header.cal_max.into()),
            datatype: header.datatype,
            scale: [header.scl_slope, header.scl_inter].map(f64::from),
            geometry: Geometry {
                pixdim: from_fn(|i| header.pixdim[i].into()),
                units: header.xyzt_units,
                qform_code: header.qform_code.into(),
                sform_code: header.sform_code.into(),
                quaternion: [header.quatern_b, header.quatern_c, header.quatern_d].map(f64::from),
                offset: [header.quatern_x, header.quatern_y, header.quatern_z].map(f64::from),
                rows: [header.srow_x, header.srow_y, header.srow_z].map(|row| row.map(f64::from)),
            },
        })
    }

    fn of_version_2(bytes: &[u8]) -> Header {
        let big_endian = bytes[0] == 0;
        let is_pair = bytes[5] == b'i';
        let at = |start: usize, number: Number, index: usize| {
            let mut field = bytes[start + index * number.size()..][..number.size()].to_vec();
            if big_endian != cfg!(target_endian = "big") {
                field.reverse();
            }
            number.value(&field)
        };
        Header {
            big_endian,
            dim: from_fn(|i| at(16, I64, i)),
            is_pair,
            start: start(at(168, I64, 0), LENGTH_2, is_pair),
            range: range(at(200, F64, 0), at(192, F64, 0)),
            datatype: at(12, I16, 0) as i16,
            scale: from_fn(|i| at(176, F64, i)),
            geometry: Geometry {
                pixdim: from_fn(|i| at(104, F64, i)),
                units: at(500, I32, 0) as u8,
                qform_code: at(344, I32, 0) as i32,
                sform_code: at(348, I32, 0) as i32,
                quaternion: from_fn(|i| at(352, F64, i)),
                offset: from_fn(|i| at(376, F64, i)),
                rows: from_fn(|row| from_fn(|column| at(400, F64, 4 * row + column))),
            },
        }
    }

    /// One volume as it is stored, and how many there are.
    pub fn layout(&self) -> Result<(Layout, usize)> {
        let axes = self.dim[0] as usize;
        if !(1..=7).contains(&axes) {
            return Err(error!(Invalid, "the NIfTI header has {axes} axes, and 1 to 7 are possible"));
        }
        let extents: [usize; 7] = from_fn(|axis| if axis < axes { self.dim[axis + 1] as usize } else { 1 });
        let Some(&(_, number, channels)) = TYPES.iter().find(|(code, ..)| *code == self.datatype) else {
            let name = match self.datatype {
                1 => "single bits",
                32 | 1792 | 2048 => "complex numbers",
                1536 => "128-bit floats",
                _ => "unknown",
            };
            return Err(error!(Unsupported, "NIfTI datatype {} ({name}) is not supported", self.datatype));
        };
        let [width, height, depth, others @ ..] = extents;
        Ok((Layout::new([width, height, depth], number, channels), others.into_iter().fold(1, usize::saturating_mul)))
    }

    /// The fourth axis is time, unless its unit is one of a spectrum. The axes after it count as channels.
    pub fn index(&self, volume: usize) -> Index {
        let is_spectrum = SPECTRAL_UNITS.contains(&(self.geometry.units & FOURTH_UNIT));
        let times = if self.dim[0] < 4.0 || is_spectrum { 1 } else { self.dim[4] as usize };
        Index { series: 0, time: volume % times, channel: volume / times }
    }

    /// A slope of 0 or NaN means that there is none.
    pub fn scale(&self) -> Option<[f64; 2]> {
        let [slope, intercept] = self.scale;
        (slope.is_finite() && slope != 0.0).then_some([slope, if intercept.is_finite() { intercept } else { 0.0 }])
    }
}
