//! The contract between generated code and the runtime.
//!
//! Unless it states another, an `unsafe fn` here has one condition: its inputs were bound by the CPU back end for a
//! row, and the cursor is inside that row. Generated code keeps to it.

#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod access;
pub mod code;
mod comparison;
pub mod copy;
pub mod cursor;
pub mod data;
mod enums;
pub mod fold;
pub(crate) mod folding;
pub mod ir;
pub mod isa;
pub mod lookup;
mod math;
pub mod ops;
pub mod outputs;
pub mod overload;
pub mod pixel;
pub mod reducible;
pub mod require;
pub mod row;
pub mod rows;
pub mod scan;
pub mod sequence;
mod stack_size;
pub mod standard;
pub mod stats;
pub mod vector;
pub mod views;
pub mod votes;

use crate::base::digest::digest;
use crate::base::sync::lock;
use crate::data::ty::Ty;
use code::{Code, Datum};
use copy::CopyRow;
use data::Data;
use fold::{Combine, Fold, Reduction};
use outputs::{Storable, Store};
use rows::{Body, Rows};
use stats::Stats;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// What a kernel's parameter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pixel,
    Window,
    Table,
    Pos,
    Param,
    State,
}

impl Role {
    pub(crate) const fn is_image(self) -> bool {
        matches!(self, Role::Pixel | Role::Window | Role::Table)
    }

    /// Whether it is an image that is read at or around the kernel's position, so that a tile needs only part of it.
    pub(crate) fn follows_position(self) -> bool {
        matches!(self, Role::Pixel | Role::Window)
    }
}

/// A kernel that goes along whole lines of its positions.
pub(crate) struct Line {
    pub axis: usize,
    pub is_reversed: bool,
    pub work: Along,
}

#[allow(clippy::large_enum_variant, reason = "each kernel has one, as a constant")]
pub(crate) enum Along {
    /// With the state that each line starts from.
    Scan(fn() -> Datum),
    Reduce(Reduction),
}

impl Line {
    pub fn reduction(&self) -> Option<&Reduction> {
        if let Along::Reduce(reduction) = &self.work { Some(reduction) } else { None }
    }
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
    /// The pixels of the images that it gives, or its value.
    pub(crate) outputs: &'static [&'static Ty],
    pub(crate) rows: Rows,
    /// One for each input, and one for each image that it gives.
    pub(crate) loaders: &'static [Option<CopyRow>],
    pub(crate) joiners: &'static [Option<CopyRow>],
    /// To a value or by key.
    pub(crate) reduction: Option<Reduction>,
    pub(crate) line: Option<Line>,
    /// Whether the user's crate was compiled with optimisation.
    pub(crate) optimised: bool,
}

impl Kernel {
    pub const fn new<K: Body>(radius_inputs: [Option<usize>; 3]) -> Kernel {
        let planes = <K::Store as Store<K::Output>>::PLANES;
        Kernel {
            code: K::CODE,
            stats: K::STATS,
            inputs: K::INPUTS,
            radius_inputs,
            result: K::Output::TY,
            planes,
            outputs: planes,
            rows: Rows::of::<K>(),
            loaders: K::LOADERS,
            joiners: <K::Store as Store<K::Output>>::JOINERS,
            reduction: None,
            line: None,
            optimised: K::IS_OPTIMISED,
        }
    }

    /// As `new`, for a scan along x.
    pub const fn serial<K: scan::Scan>(radius_inputs: [Option<usize>; 3]) -> Kernel {
        Kernel { rows: scan::serial_rows::<K>(), ..Kernel::new::<K>(radius_inputs) }
    }

    pub const fn reducing(self, reduction: Reduction) -> Kernel {
        // The keys of a reduction by key come first.
        let outputs = self.planes.split_at(self.planes.len() - 1).1;
        Kernel { outputs, rows: self.rows.single(), reduction: Some(reduction), ..self }
    }

    pub const fn reducing_along<K: Body<Output: Storable> + Fold<Item = K::Output>>(
        self,
        axis: usize,
        combine: Combine,
    ) -> Kernel {
        let line = Line { axis, is_reversed: false, work: Along::Reduce(Reduction::along::<K>(axis, combine)) };
        let outputs = <K::Item as Storable>::Layout::PLANES;
        Kernel { outputs, rows: self.rows.single(), line: Some(line), ..self }
    }

    pub const fn scanning(self, axis: usize, is_reversed: bool, init: fn() -> Datum) -> Kernel {
        assert!(self.result.is_flat, "{}", require::STORED_ENUM);
        // The state's plane is the last.
        let outputs = self.planes.split_at(self.planes.len() - 1).0;
        Kernel { outputs, line: Some(Line { axis, is_reversed, work: Along::Scan(init) }), ..self }
    }

    /// Of any kind.
    pub(crate) fn any_reduction(&self) -> Option<&Reduction> {
        self.reduction.as_ref().or(self.line.as_ref().and_then(Line::reduction))
    }

    pub(crate) fn name(&self) -> &'static str {
        self.code.name
    }

    /// Names it by its content, in any process. What is stored about a kernel is found by this.
    pub(crate) fn fingerprint(&'static self) -> Arc<str> {
        static KNOWN: LazyLock<Mutex<HashMap<&'static Kernel, Arc<str>>>> = LazyLock::new(Mutex::default);
        if let Some(known) = lock(&KNOWN).get(self) {
            return Arc::clone(known);
        }
        // The statistics tell the instances of a generic function apart.
        let line = self.line.as_ref().map(|line| (line.axis, line.is_reversed));
        let combiner = self.any_reduction().map(|reduction| reduction.combiner.text());
        let own = digest(&format!("{:?} {line:?} {combiner:?} {}", self.stats, self.code.text()));
        Arc::clone(lock(&KNOWN).entry(self).or_insert(own.into()))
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
