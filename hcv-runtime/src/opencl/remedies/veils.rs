//! Which values are veiled from NVIDIA's optimiser. `definitions/veils.cl` says what a veil is, and why it is needed.

use super::{Remedies, Remedy};
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::{Literal, Op};
use crate::opencl::source::Operand;

impl Remedies {
    /// The operands as their operation takes them.
    pub(in crate::opencl) fn guarded(&self, op: Op, result: &Ty, operands: &[Operand]) -> Vec<Operand> {
        if !self.has(Remedy::Veils) || is_short_shift(op, operands) || is_phase(op, operands) {
            return operands.to_vec();
        }
        let guard =
            |operand: &Operand| if needs_veil(op, result, operand.ty) { veiled(operand) } else { operand.clone() };
        operands.iter().map(guard).collect()
    }

    /// A value that leaves its variable for an array, a tuple or a caller, where it may be cut to its own width.
    pub(in crate::opencl) fn stored(&self, operand: &Operand) -> Operand {
        let has_16_bits = matches!(operand.ty.form, Form::Number(Number::U16 | Number::I16));
        if self.has(Remedy::Veils) && has_16_bits { veiled(operand) } else { operand.clone() }
    }
}

fn veiled(operand: &Operand) -> Operand {
    let held = match operand.ty.number() {
        Number::U8 | Number::I8 | Number::U16 | Number::I16 | Number::I32 => "int",
        Number::U32 => "uint",
        Number::U64 => "ulong",
        Number::I64 => "long",
        Number::F32 => "float",
        Number::F64 => "double",
    };
    Operand::expression(format!("veiled_{held}({operand})"), operand.ty)
}

/// Whether an operation that gives `result` must not see where an operand of type `ty` comes from.
fn needs_veil(op: Op, result: &Ty, ty: &Ty) -> bool {
    match ty.form {
        // These choose between floats without a branch.
        Form::Number(number) if number.is_float() => {
            matches!(op, Op::Clamp | Op::Min | Op::Max | Op::Least | Op::Greatest)
        }
        // A choice between two integers would become one between two floats.
        Form::Number(_) | Form::Bool if op.is_cast() && result.has_floats() => true,
        // These extend a sign, or show that a value has only 16 bits.
        Form::Number(Number::I8 | Number::I16 | Number::U16) if op.is_cast() => result.size() > 1,
        Form::Number(Number::I8) => matches!(op, Op::Shr | Op::WrappingShr),
        Form::Number(_) if op.is_cast() => false,
        Form::Number(_) => reveals_bits(op, ty.size()),
        _ => false,
    }
}

/// Whether this operation could show the optimiser that only 16 bits of an integer matter, or be part of an absolute
/// value. Sums and products stay in the open, so that it drops the masks between their terms, and so do the tests by
/// which it counts a loop's trips.
fn reveals_bits(op: Op, bytes: usize) -> bool {
    match op {
        Op::Add | Op::Total | Op::WrappingAddSigned | Op::Sub | Op::Neg | Op::Not => false,
        Op::Mul | Op::FastMulAdd | Op::FastMulSub => false,
        Op::Read | Op::ReadWithin => false,
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => bytes == 2,
        _ => bytes >= 2,
    }
}

/// Whether a coordinate is split, as in `p.x & 1`. No negation leads to it, and in a register tile the optimiser must
/// find the remainder: a window's offset may depend on it.
fn is_phase(op: Op, operands: &[Operand]) -> bool {
    matches!(op, Op::And | Op::Rem | Op::RemEuclid | Op::Div | Op::DivEuclid | Op::Shr) && operands[0].is_coordinate
}

/// Whether a `u16` is shifted down by less than a byte. Its top bit then reaches no byte, and all wider uses are veiled.
/// A veil here would keep a mask alive in each average of a few bytes.
fn is_short_shift(op: Op, operands: &[Operand]) -> bool {
    let (Op::Shr, [value, count]) = (op, operands) else { return false };
    value.ty.form == Form::Number(Number::U16) && matches!(count.literal(), Some(Literal::Integer(0..8)))
}
