//! Operators whose result at a position depends on that position alone.

mod arithmetic;
mod colour;
mod convert;
mod lookup;
mod masks;
mod stains;
mod yuv;

pub use arithmetic::{abs_diff, add, blend, divide, maximum, minimum, multiply, subtract};
pub use colour::*;
pub(crate) use convert::convert_plane;
pub use convert::{convert, rescale};
pub use lookup::{lookup, palette};
pub use masks::{in_range, select, threshold};
pub use stains::{Stains, separate_stains};
pub use yuv::*;
