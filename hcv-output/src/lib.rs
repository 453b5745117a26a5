//! Everything that is written to a path that the user has named, and what a command prints beside it.

mod attributes;
pub mod console;
mod descriptor;
mod destination;
mod distinct;
pub mod plot;
mod replace;
mod stream;
mod whole_file;

pub use destination::Destination;
pub use distinct::{Refusal, check_distinct, files_below};
pub use replace::put_in_place;
pub use stream::Stream;
pub use whole_file::{Draft, WholeFile, write_whole};
