//! Image processing on CPUs and GPUs from plain Rust functions, with the same bits on every device.
//!
//! Put [`macro@map`], [`macro@stencil`], [`macro@mapreduce`] or [`macro@scan`] on a function and call its `apply`.
//! Nothing runs until a result is asked for; then the pipeline is fused, tuned and run as SIMD code on all cores, or as
//! OpenCL.
//!
//! ```
//! use hcv::prelude::*;
//!
//! #[stencil(radius = (1, 0))]
//! fn blur(w: Window<f32>) -> f32 {
//!     (w.at(-1, 0) + w.center() + w.at(1, 0)) / 3.0
//! }
//!
//! #[mapreduce(max)]
//! fn brightest(v: f32) -> f32 {
//!     v
//! }
//!
//! #[map]
//! fn highlight(v: f32, #[param] peak: f32) -> u8 {
//!     if v > 0.8 * peak { 255 } else { 0 }
//! }
//!
//! let smooth = blur::apply(&Image::from_vec([5, 1], vec![0.0, 0.0, 3.0, 9.0, 0.0])?);
//! let mask = highlight::apply(&smooth, &brightest::apply(&smooth));
//! assert_eq!(mask.pixels()?, [0, 0, 255, 255, 0]);
//! # Ok::<(), hcv::Error>(())
//! ```
//!
//! Images convert to and from the buffers of `image` 0.25. The cargo feature `ndarray` adds the same for `ndarray`
//! 0.16, and `mpi` adds `Cluster`, for streams over many machines.

#![warn(missing_docs)]

// Generated code names this crate, and the math functions here are generated code.
extern crate self as hcv;

mod backend;
mod cache_folder;
#[cfg(feature = "mpi")]
mod cluster;
mod cpu;
mod data;
// Its tests need no MPI.
#[cfg(all(test, not(feature = "mpi")))]
#[path = "cluster/dealer.rs"]
mod dealer;
mod error;
mod exit;
mod float_mode;
mod graph;
mod kernel;
mod learn;
mod mapper;
mod math;
mod opencl;
mod output;
mod overlap;
mod plan;
mod pool;
mod runtime;
#[cfg(test)]
mod simulated;
mod sync;
mod threads;
pub mod tradeoff;

#[cfg(feature = "mpi")]
pub use cluster::Cluster;
pub use data::host::reserve;
pub use data::{Border, Image, Param, Pixel, Pos, Scalar, Shape, Table, Value, Window};
pub use error::Error;
pub use float_mode::in_default_float_mode;
pub use graph::Evaluate;
pub use hcv_macros::{helper, map, mapreduce, scan, stencil};
pub use kernel::stats::{Number, Operation, Pattern, Stats};
pub use plan::{Plan, PlannedUnit};
pub use runtime::{Devices, Runtime, RuntimeBuilder, Share, eval, stream, try_stream};

/// What a file of kernels needs.
pub mod prelude {
    pub use crate::{Border, Image, Pixel, Pos, Scalar, Shape, Stats, Table, Value, Window};
    pub use crate::{helper, map, mapreduce, scan, stencil};
}

/// What generated code and this project's own crates use. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::graph::call::{Call, Keyed, Outputs};
    pub use crate::kernel::access::{Binder, Plane, Taps};
    pub use crate::kernel::code::{
        Code, ConstantsInPatternsNeedUpperCaseNames, Datum, Described, Helper, Marked, NotHelper, Slot, callee,
    };
    pub use crate::kernel::cursor::Cursor;
    pub use crate::kernel::fold::{Combine, Fold, Reducible, Reduction};
    pub use crate::kernel::lanes::{LANES, Lanes, Mask, Operand, Shared};
    pub use crate::kernel::lookup::Lookup;
    pub use crate::kernel::require::{Gate, Open};
    pub use crate::kernel::rows::{Body, Split, Whole};
    pub use crate::kernel::scan::{Carry, Scanned};
    pub use crate::kernel::stats::{Tally, stats};
    pub use crate::kernel::ty::{Data, Ty};
    pub use crate::kernel::{Kernel, Role, ops, require};
    pub use crate::opencl::opencl_source;
    pub use crate::output::{Destination, Refusal, Stream, WholeFile};
    pub use crate::output::{check_distinct, console, files_below, put_in_place, write_whole};
    pub use crate::runtime::{learning, testing};
}
