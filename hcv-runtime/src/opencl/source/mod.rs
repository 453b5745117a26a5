//! Writes OpenCL C. Nothing here touches a device.
//!
//! `module` fills the holes that the macros left in each function, with `types`, `operations` and `veils`. `unit` wraps
//! those functions in a kernel, whose tiles are in `registers` or `staged`, and whose reductions are in `sink`.
//! Scans and reductions along an axis are in `lines`.

mod lines;
mod module;
mod operations;
mod registers;
mod sink;
mod staged;
mod types;
mod unit;
mod veils;

pub use lines::{other_axes, stack_depth};
pub use registers::live_words;
pub use sink::{FOLD_PER_ITEM, Sink, accumulator_bytes};
pub use staged::local_bytes;
pub use unit::{Argument, Source, arguments, generate};

use crate::kernel::code::Code;
use module::Module;
use types::Place;

/// A kernel's function, after all that it uses.
#[must_use]
pub fn opencl_source(code: &'static Code) -> String {
    let mut module = Module::default();
    module.function(code, Place::Private);
    module.finish()
}

/// Appends a formatted line.
macro_rules! put {
    ($text:expr, $($format:tt)+) => {{
        let line = format!($($format)+);
        $text.push_str(&line);
        $text.push('\n');
    }};
}
use put;
