//! What users hold and call. All that is lazy or global is here.

#[cfg(feature = "ndarray")]
mod arrays;
mod crop;
mod image;
mod interop;
pub(crate) mod lazy;
mod list;
pub(crate) mod runtime;
mod scope;
mod source;
#[cfg(test)]
mod tests;
pub(crate) mod value;

pub use self::image::Image;
pub use lazy::roots::Evaluate;
pub use list::List;
pub use runtime::{Devices, Runtime, RuntimeBuilder, Share, Tile, eval, stream, try_stream};
pub use scope::{Scope, scope};
pub use source::{Source, SourceError};
pub use value::{Param, Value};
