//! Types, shapes and borders, and the memory that holds pixels.

pub(crate) mod block;
mod border;
pub(crate) mod denormals;
pub(crate) mod excerpt;
pub(crate) mod host;
pub(crate) mod layout;
pub(crate) mod loan;
pub(crate) mod magnitudes;
pub(crate) mod names;
pub(crate) mod number;
mod pos;
mod shape;
pub(crate) mod storage;
pub(crate) mod strided;
pub(crate) mod supplier;
pub(crate) mod ty;
pub(crate) mod uses;

pub use border::Border;
pub use pos::Pos;
pub use shape::Shape;
