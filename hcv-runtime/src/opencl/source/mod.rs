//! Writes OpenCL C. Nothing here touches a device.
//!
//! `function` writes a function of the IR, with `operations`, `patterns`, `aggregates`, `compound`, `division`,
//! `elements`, `quotients`, `flushing` and `types`, and `module` collects the definitions. `unit` wraps those functions in
//! a kernel, whose tiles are in `registers` or in `staged` and its `arrays` of `planes`, and whose reductions are in `sink`. Scans and reductions along an
//! axis are in `lines` and `chunks`, and copies of tables in `tables` and `ranges`.

mod addends;
mod aggregates;
mod arrays;
mod chunks;
mod compound;
mod counters;
mod division;
mod elements;
mod flushing;
mod function;
mod lines;
mod module;
mod operand;
mod operations;
mod patterns;
mod planes;
mod quotients;
mod ranges;
mod registers;
mod sink;
mod staged;
mod tables;
mod types;
mod unit;

pub use arrays::local_bytes;
pub use chunks::chunk_bytes;
pub use lines::{other_axes, stack_depth};
pub use module::{Division, Module};
pub use operand::Operand;
pub use patterns::{CHECK_DIVISOR, Pattern};
pub use registers::live_words;
pub use sink::{FOLD_PER_ITEM, Sink, accumulator_bytes};

pub use unit::{Argument, Source, arguments, generate};

use crate::kernel::code::Code;
use crate::opencl::remedies::Remedies;
use types::Place;

/// A kernel's function, after all that it uses. It is right on any driver.
#[must_use]
pub fn opencl_source(code: &'static Code) -> String {
    opencl_functions(&[code], Remedies::all()).0
}

/// The text that defines these functions, and the name that each has in it.
#[must_use]
pub fn opencl_functions(codes: &[&'static Code], remedies: Remedies) -> (String, Vec<String>) {
    let mut module = Module::new(remedies, Division::Approximate);
    let names = codes.iter().map(|code| module.function(code, Place::Private)).collect();
    (module.finish(), names)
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
