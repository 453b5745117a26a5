//! The contract between generated code and the runtime.
//!
//! Every `unsafe fn` here has one condition: its inputs were bound by the CPU back end for a row, and the cursor is
//! inside that row. Generated code keeps to it.

#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod access;
pub mod code;
pub mod cursor;
pub mod fold;
pub mod isa;
pub mod lanes;
pub mod ops;
pub mod require;
pub mod rows;
mod stack;
pub mod stats;
pub mod ty;

use code::Code;
use fold::Reduction;
use rows::{Body, Rows, Store, Vector};
use stats::Stats;
use ty::{Data, Ty};

/// What a kernel's parameter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pixel,
    Window,
    Table,
    Pos,
    Param,
}

/// One instantiation of an annotated function, with its types erased.
pub struct Kernel {
    pub(crate) code: &'static Code,
    pub(crate) stats: Stats,
    /// The type is the pixel's for windows and tables.
    pub(crate) inputs: &'static [(Role, &'static Ty)],
    /// The input that gives the radius on each axis, where one does.
    pub(crate) radius_inputs: [Option<usize>; 3],
    pub(crate) result: &'static Ty,
    /// The planes that a row function writes.
    pub(crate) planes: &'static [&'static Ty],
    pub(crate) rows: Rows,
    /// Computes that many rows at once, where that is faster.
    pub(crate) stacked: Option<(Vector, usize)>,
    pub(crate) reduction: Option<Reduction>,
    /// Whether the user's crate was compiled with optimisation.
    pub(crate) optimised: bool,
}

impl Kernel {
    pub const fn new<K: Body>(
        stats: Stats,
        inputs: &'static [(Role, &'static Ty)],
        radius_inputs: [Option<usize>; 3],
        reduction: Option<Reduction>,
        optimised: bool,
    ) -> Kernel {
        let planes = <K::Store as Store<K::Output>>::PLANES;
        Kernel {
            code: K::CODE,
            stats,
            inputs,
            radius_inputs,
            result: K::Output::TY,
            planes,
            rows: Rows::of::<K>(),
            stacked: if reduction.is_none() { stack::stacked::<K>(&stats) } else { None },
            reduction,
            optimised,
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.code.name
    }
}

/// Compares by address. Two copies of one kernel differ, which costs only a second plan.
impl PartialEq for Kernel {
    fn eq(&self, other: &Kernel) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Kernel {}

impl std::hash::Hash for Kernel {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
