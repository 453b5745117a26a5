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
//! 0.17 and 0.16, and `mpi` adds `Cluster`, for streams over many machines.

#![warn(missing_docs)]

// Generated code names this crate, and the math functions here are generated code.
extern crate self as hcv;

// The layers, from the bottom up. Each imports only from those before it, which `tests/layers.rs` checks.
mod base;

mod data;

mod kernel;

mod graph;

mod device;

mod learn;

mod cpu;
mod opencl;

mod plan;

mod mapper;

mod regions;

mod api;

#[cfg(feature = "mpi")]
mod cluster;
// The scheduler's tests need no MPI.
#[cfg(all(test, not(feature = "mpi")))]
mod cluster {
    mod scheduler;
}

pub use api::{
    Devices, Evaluate, Image, List, Param, Runtime, RuntimeBuilder, Scope, Share, Source, SourceError, Tile, Value,
    eval, scope, stream, try_stream,
};
pub use base::cancel::{CancelToken, uncancelled};
pub use base::error::Error;
pub use base::float_mode::in_default_float_mode;
pub use base::progress::with_progress;
#[cfg(feature = "mpi")]
pub use cluster::Cluster;
pub use data::host::reserve;
pub use data::number::Number;
pub use data::{Border, Pos, Shape};
pub use hcv_macros::{Data, helper, map, mapreduce, scan, stencil};
pub use kernel::data::Data;
pub use kernel::pixel::{Element, Pixel, Scalar};
pub use kernel::stats::{Operation, Pattern, Stats};
pub use kernel::views::{Table, Window};
pub use plan::{Plan, PlannedUnit};

pub mod tradeoff {
    //! Trades accuracy for time: explores an application's knobs off line, and holds a deadline with them at run time.
    //!
    //! An [`Explorer`] measures some settings of the knobs and keeps the best trade-offs as [`OperatingPoints`]. A
    //! [`Manager`] then picks the point for each frame that serves a [`Goal`], as the load on the machine changes.
    //!
    //! ```
    //! use hcv::tradeoff::{Better, Explorer, Goal, Manager};
    //! use std::time::Duration;
    //!
    //! // A real application would run a frame here, and compare it with the truth.
    //! let points = Explorer::new("denoise")
    //!     .knob("passes", [1, 2, 4, 8, 16])
    //!     .portable_metric("error", Better::Lower, |setting| Ok(20.0 / setting.get("passes")?))
    //!     .budget(5)
    //!     .run(|setting| Ok(Duration::from_secs_f64(0.003 * setting.get("passes")?)))?;
    //!
    //! let mut manager = Manager::new(&points, &Goal::best("error").at_rate(30.0))?;
    //! assert_eq!(manager.point().setting.get("passes")?, 8.0);
    //! for _ in 0..30 {
    //!     let point = manager.point();
    //!     manager.record(&point, 2 * point.time); // another program has taken half of the machine
    //! }
    //! assert_eq!(manager.point().setting.get("passes")?, 4.0);
    //! assert!(manager.shortfall().is_none());
    //! # Ok::<(), hcv::tradeoff::Error>(())
    //! ```

    pub use hcv_tradeoff::{
        Better, Error, Explorer, Goal, Manager, OperatingPoints, Point, Progress, Setting, Shortfall,
    };
}

/// What a file of kernels needs.
pub mod prelude {
    pub use crate::{Border, Data, Image, Pixel, Pos, Scalar, Shape, Stats, Table, Value, Window};
    pub use crate::{helper, map, mapreduce, scan, stencil};
}

/// What generated code and this project's own crates use. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::lazy::call::{Call, Outputs};
    pub use crate::api::runtime::{learning, testing};
    pub use crate::data::layout::{arranged, in_order};
    pub use crate::data::names::{Names, Variant, key};
    pub use crate::data::ty::Ty;
    pub use crate::kernel::access::{Binder, Taps, Value};
    pub use crate::kernel::code::{
        Code, ConstantsInPatternsNeedUpperCaseNames, Cost, Datum, Described, Helper, NotHelper, Slot, callee, tied,
    };
    pub use crate::kernel::copy::{CopyRow, loader};
    pub use crate::kernel::cursor::Cursor;
    pub use crate::kernel::data::{Data, Derived, Visitor};
    pub use crate::kernel::fold::{Combine, Fold, Reduction};
    pub use crate::kernel::lookup::Lookup;
    pub use crate::kernel::outputs::{Storable, Whole};
    pub use crate::kernel::overload::{Converting, DefaultOf, NumbersMethod, Operands, Overload, References, operator};
    pub use crate::kernel::reducible::Reducible;
    pub use crate::kernel::require::{Gate, Open};
    pub use crate::kernel::row::Row;
    pub use crate::kernel::rows::Body;
    pub use crate::kernel::scan::{Carry, Scanned};
    pub use crate::kernel::sequence::Sequence;
    pub use crate::kernel::stats::{Tally, stats};
    pub use crate::kernel::vector::{Mask, Operand, Shared, Simd, Varying, ops as vector};
    pub use crate::kernel::votes::Keyed;
    pub use crate::kernel::{Kernel, Role, ir, ops, require, standard};
    pub use crate::opencl::{Remedies, opencl_functions, opencl_source};

    /// The traits whose methods generated code calls.
    pub mod methods {
        pub use crate::kernel::code::Marked as _;
        pub use crate::kernel::ops::Unmarked as _;
        pub use crate::kernel::overload::{BuiltInConversion as _, UsersMethod as _};
        pub use crate::kernel::standard::{ArrayMethods as _, Named as _, OrderingMethods as _};
    }
}
