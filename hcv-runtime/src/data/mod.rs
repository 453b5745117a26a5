//! Images, values and the memory behind them.

#[cfg(feature = "ndarray")]
mod arrays;
mod border;
mod crop;
pub(crate) mod host;
mod image;
mod interop;
mod pixel;
mod shape;
pub(crate) mod storage;
pub(crate) mod value;
mod views;

pub use self::image::Image;
pub use border::Border;
pub use pixel::{Pixel, Scalar};
pub use shape::Shape;
pub use value::{Param, Value};
pub use views::{Pos, Table, Window};
