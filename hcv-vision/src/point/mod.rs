//! Operators whose result at a position depends on that position alone.

mod convert;

pub use convert::{convert, rescale};
