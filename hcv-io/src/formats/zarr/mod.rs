//! OME-Zarr: NGFF 0.4 on Zarr v2, and NGFF 0.5 on Zarr v3.

mod chunks;
mod encode;
mod group;
mod hints;
mod multiscale;
mod pictures;
mod shards;
mod watch;

pub use encode::encode;
pub use pictures::open;

use crate::error::{Error, error};
use crate::raster::Number;

const MOST_CHUNK_BYTES: usize = 1 << 30;

/// Each sample type, with its name in Zarr v3 and its letter in Zarr v2.
const TYPES: [(Number, &str, char); 10] = [
    (Number::U8, "uint8", 'u'),
    (Number::I8, "int8", 'i'),
    (Number::U16, "uint16", 'u'),
    (Number::I16, "int16", 'i'),
    (Number::U32, "uint32", 'u'),
    (Number::I32, "int32", 'i'),
    (Number::U64, "uint64", 'u'),
    (Number::I64, "int64", 'i'),
    (Number::F32, "float32", 'f'),
    (Number::F64, "float64", 'f'),
];

fn invalid(cause: impl std::fmt::Display) -> Error {
    error!(Invalid, "{cause}")
}
