//! How much stack a kernel's Rust may need, from the types of its variables. It errs on the high side.

use super::Kernel;
use super::code::Code;
use crate::data::ty::{Form, Ty};

/// A number is mostly in a register, but may be spilled as a whole vector.
const COPIES_OF_A_NUMBER: usize = 4;
/// An array is copied as it is passed and returned, and a reduction may compute four rows at once.
const COPIES_OF_AN_ARRAY: usize = 16;
/// The vector form keeps a variable once for each lane, and copies that in turn.
const COPIES_IN_A_LANE: usize = 8;
/// No loop is unrolled to more reads than this.
const MOST_UNROLLED_READS: usize = 700;
/// Without optimisation nothing shares a place, and each unrolled trip has its own variables.
const UNOPTIMISED_FACTOR: usize = 4;
const UNOPTIMISED_BYTES: usize = 4 << 20;

fn of_value(ty: &Ty, lanes: usize) -> usize {
    let copies = match ty.form {
        _ if lanes > 1 && ty.fits_lanes() => COPIES_IN_A_LANE * lanes,
        Form::Window(_) | Form::Table(_) | Form::Pos => 1,
        Form::Number(_) | Form::Bool => COPIES_OF_A_NUMBER,
        Form::Array(..) | Form::Tuple(_) => COPIES_OF_AN_ARRAY,
    };
    ty.size().saturating_mul(copies)
}

/// Helpers are inlined at each call, so they add up.
fn of_function(code: &Code, lanes: usize) -> usize {
    let variables = code.types.iter().map(|ty| of_value(ty, lanes));
    variables.chain(code.helpers.iter().map(|helper| of_function(helper, lanes))).fold(0, usize::saturating_add)
}

impl Kernel {
    /// To run its rows.
    pub(crate) fn stack_bytes(&self) -> usize {
        let largest_input = self.inputs.iter().map(|(_, ty)| ty.size()).max().unwrap_or(0);
        let sweeps = self.rows.quick.iter().chain(&self.rows.large).flatten();
        let lanes = sweeps.map(|sweep| sweep.columns * sweep.rows).max().unwrap_or(1);
        let reads = 4 * largest_input * MOST_UNROLLED_READS.min(self.stats.loads as usize);
        let result = of_value(self.result, lanes);
        let own = of_function(self.code, lanes).saturating_add(reads).saturating_add(result);
        self.as_compiled(own).max(self.combining_stack_bytes())
    }

    /// To make the identity of its reduction and to combine results, which the host does for every device.
    pub(crate) fn combining_stack_bytes(&self) -> usize {
        self.any_reduction().map_or(0, |reduction| {
            self.as_compiled(of_function(reduction.combiner, 1).saturating_add(4 * of_value(reduction.item, 1)))
        })
    }

    fn as_compiled(&self, bytes: usize) -> usize {
        if self.optimised { bytes } else { bytes.saturating_mul(UNOPTIMISED_FACTOR).saturating_add(UNOPTIMISED_BYTES) }
    }
}
