//! What `hcv`'s libraries and commands write for a user: files, lines on the console, and plots.
//!
//! A [`WholeFile`] or [`WholeFolder`] appears whole or not at all, and [`check_distinct`] keeps outputs off the inputs.
//! Use them through `hcv-io`: this crate is an internal part of `hcv`, and changes without notice.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("areas.csv");
//! hcv_output::write_whole(&path, "label,area\n")?;
//! assert_eq!(std::fs::read_to_string(&path)?, "label,area\n");
//! assert!(hcv_output::check_distinct([&path], [folder.path().join("./areas.csv")]).is_err());
//! # Ok::<(), std::io::Error>(())
//! ```

#![warn(missing_docs)]

mod attributes;
pub mod console;
mod descriptor;
mod destination;
mod distinct;
mod draft;
pub mod plot;
mod replace;
mod stream;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;
mod whole_file;
mod whole_folder;

pub use destination::Destination;
pub use distinct::{Refusal, check_distinct, files_below};
pub use draft::Draft;
pub use replace::put_in_place;
pub use stream::Stream;
pub use whole_file::{WholeFile, WriteSeek, write_whole};
pub use whole_folder::{Guard, WholeFolder};
