//! Which values are veiled from NVIDIA's optimiser. `remedies.cl` says what a veil is, and why it is needed.

use super::module::Module;
use super::operations::Operand;
use super::types::Place;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};

/// Whether an operation that gives `result` must not see where an operand of type `ty` comes from.
fn needs_veil(operation: &str, result: &Ty, ty: &Ty) -> bool {
    let is_cast = matches!(operation, "cast" | "cast_like" | "convert");
    match ty.form {
        // These choose between floats without a branch.
        Form::Number(number) if number.is_float() => {
            matches!(operation, "clamp" | "min" | "max" | "least" | "greatest")
        }
        // A choice between two integers would become one between two floats.
        Form::Number(_) | Form::Bool if is_cast && result.has_floats() => true,
        // These extend a sign, or show that a value has only 16 bits.
        Form::Number(Number::I8 | Number::I16 | Number::U16) if is_cast => result.size() > 1,
        Form::Number(Number::I8) => matches!(operation, "shr" | "wrapping_shr"),
        Form::Number(_) if is_cast => false,
        Form::Number(_) => reveals_bits(operation, ty.size()),
        _ => false,
    }
}

/// Whether this operation could show the optimiser that only 16 bits of an integer matter, or be part of an absolute
/// value. Sums and products stay in the open, so that it drops the masks between their terms, and so do the tests by
/// which it counts a loop's trips.
fn reveals_bits(operation: &str, bytes: usize) -> bool {
    match operation {
        "add" | "total" | "wrapping_add_signed" | "sub" | "neg" | "not" => false,
        "mul" | "mul_in_sum" | "fast_mul_add" | "fast_mul_sub" => false,
        "read" | "read_within" => false,
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" => bytes == 2,
        _ => bytes >= 2,
    }
}

/// Whether a `u16` is shifted down by less than a byte. Its top bit then reaches no byte, and all wider uses are veiled.
/// A veil here would keep a mask alive in each average of a few bytes.
fn is_short_shift(operation: &str, operands: &[Operand]) -> bool {
    let [(_, ty), (count, _)] = operands else { return false };
    operation == "shr" && ty.form == Form::Number(Number::U16) && count.parse::<u8>().is_ok_and(|count| count < 8)
}

impl Module {
    /// The operands as their operation takes them.
    pub(super) fn guarded(&mut self, operation: &str, result: &Ty, operands: &[Operand]) -> Vec<Operand> {
        if is_short_shift(operation, operands) {
            return operands.to_vec();
        }
        let guarded = |operand @ (text, ty): &Operand| {
            (if needs_veil(operation, result, ty) { self.veiled(operand) } else { text.clone() }, *ty)
        };
        operands.iter().map(guarded).collect()
    }

    /// A value that leaves its variable for an array, a tuple or a caller, where it may be cut to its own width.
    pub(super) fn stored(&mut self, operand: &Operand) -> String {
        let (text, ty) = operand;
        if matches!(ty.form, Form::Number(_)) && ty.size() == 2 { self.veiled(operand) } else { text.clone() }
    }

    fn veiled(&mut self, (text, ty): &Operand) -> String {
        format!("veiled_{}({text})", self.held(ty, Place::Private))
    }
}
