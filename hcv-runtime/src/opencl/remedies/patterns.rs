//! The C that a remedy puts in the place of an operation's plain pattern. `source::patterns` explains the holes.

use super::{Remedies, Remedy};
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Op;
use crate::opencl::source::{CHECK_DIVISOR, Pattern};

impl Remedies {
    /// `ty` is the type of the first operand, and `to` that of the result. No two remedies replace the same pattern.
    pub(in crate::opencl) fn pattern(&self, op: Op, ty: &Ty, to: Number) -> Option<Pattern> {
        let Form::Number(from) = ty.form else { return None };
        self.0.iter().find_map(|remedy| match remedy {
            Remedy::ClampedCast => clamped_cast(op, from, to),
            Remedy::PositiveCast => positive_cast(op, from, to),
            Remedy::JoinedExtension => joined_extension(op, from, to),
            Remedy::UnsignedAbsolute => unsigned_absolute(op, from),
            Remedy::OwnSaturation => own_saturation(op, from),
            Remedy::Veils => veiled_inside(op, from),
            Remedy::WidenedBits => widened_bits(op, from),
            Remedy::PermutedBytes => masked_extremes(op, from),
            Remedy::NativeOperations => native_operation(op, from, to),
            Remedy::GuardedRounding => guarded_rounding(op, from),
            Remedy::DisguisedIndex | Remedy::PinnedArray | Remedy::KeptBranches => None,
        })
    }
}

/// NVIDIA's assembler can lose the sign of a direct conversion to a narrow integer.
fn clamped_cast(op: Op, from: Number, to: Number) -> Option<Pattern> {
    let text = match to {
        Number::I16 => "$a != $a ? 0 : (int)fmin(fmax($a, ($T)SHRT_MIN), ($T)SHRT_MAX)",
        Number::I8 => "$a != $a ? 0 : (int)fmin(fmax($a, ($T)CHAR_MIN), ($T)CHAR_MAX)",
        _ => return None,
    };
    (op.is_cast() && from.is_float()).then(|| Pattern::expression(text))
}

/// NVIDIA's assembler can drop the saturation of a -1.0 that a branch chose.
fn positive_cast(op: Op, from: Number, to: Number) -> Option<Pattern> {
    let applies = op.is_cast() && from.is_float() && matches!(to, Number::U32 | Number::U64);
    applies.then(|| Pattern::expression("$a > 0 ? convert_$R_sat_rtz($a) : 0"))
}

fn joined_extension(op: Op, from: Number, to: Number) -> Option<Pattern> {
    let is_narrower = matches!(from, Number::I8 | Number::I16 | Number::I32);
    let applies = op.is_cast() && is_narrower && matches!(to, Number::I64 | Number::U64);
    applies.then(|| Pattern::expression("wrap_$R(extended_to_long($a))"))
}

fn unsigned_absolute(op: Op, number: Number) -> Option<Pattern> {
    Some(match op {
        Op::Abs if number.is_float() => Pattern::expression("as_$T(without_sign(as_$U($a)))"),
        Op::Abs | Op::UnsignedAbs => Pattern::expression("wrap_$R(magnitude(($W)$a))"),
        Op::AbsDiff if number.is_signed() => {
            Pattern::expression("wrap_$R(($W)max(($V)$a, ($V)$b) - ($W)min(($V)$a, ($V)$b))")
        }
        Op::SaturatingAbs => Pattern::expression("min(magnitude(($W)$a), ($W)$MAX)"),
        Op::Copysign => Pattern::expression("as_$T(without_sign(as_$U($a)) | as_$U($b) >> ($BITS - 1) << ($BITS - 1))"),
        Op::RemEuclid if !number.is_float() => Pattern::Body(format!(
            "{CHECK_DIVISOR}$T r = $a % $b; return r < 0 ? ($T)(($W)r + ($MIN != 0 ? magnitude(($W)$b) : $b)) : r;"
        )),
        Op::Powi => Pattern::body(
            "$T product = 1; for (uint rest = magnitude((uint)$b); rest != 0; rest >>= 1, $a *= $a) \
             if (rest & 1) product *= $a; return $b < 0 ? 1 / product : product;",
        ),
        _ => return None,
    })
}

/// NVIDIA's assembler folds a negation into its own saturation of an `int`, and so does not wrap it first.
fn own_saturation(op: Op, number: Number) -> Option<Pattern> {
    Some(Pattern::body(match (op, number) {
        (Op::SaturatingAdd, Number::I32) => {
            "int sum = (uint)$a + $b; return (($a ^ sum) & ($b ^ sum)) < 0 ? $a >> 31 ^ INT_MAX : sum;"
        }
        (Op::SaturatingSub, Number::I32) => {
            "int rest = (uint)$a - $b; return (($a ^ rest) & ($a ^ $b)) < 0 ? $a >> 31 ^ INT_MAX : rest;"
        }
        _ => return None,
    }))
}

/// These operations cut a negation, or what may become one, to a narrow type by themselves.
fn veiled_inside(op: Op, number: Number) -> Option<Pattern> {
    Some(match op {
        Op::WrappingDiv => Pattern::body(
            "*fault |= $b == 0; return $b == 0 ? 0 : $MIN != 0 && $b == ($T)-1 ? ($T)veiled_$W(-($W)$a) : $a / $b;",
        ),
        Op::SaturatingAddSigned => {
            Pattern::expression("$b < 0 ? sub_sat(($T)$a, ($T)veiled_$W(-($W)$b)) : add_sat(($T)$a, ($T)$b)")
        }
        Op::SaturatingMul if number.is_signed() => Pattern::body(
            "$T low = ($T)veiled_$W(($W)$a * ($W)$b); \
             return mul_hi($a, $b) == (low < 0 ? -1 : 0) ? low : ($a < 0) != ($b < 0) ? $MIN : $MAX;",
        ),
        Op::RangeLast => Pattern::body(
            "$W distance = ($U)($a <= $b ? ($W)$b - ($W)$a : ($W)$a - ($W)$b) / $c * $c; \
             return $a <= $b ? ($W)$a + distance : veiled_$W(($W)$a - distance);",
        ),
        _ => return None,
    })
}

fn widened_bits(op: Op, number: Number) -> Option<Pattern> {
    (op == Op::ToBits && number == Number::F32).then(|| Pattern::expression("bits_of($a)"))
}

/// `byte_of` hides a byte's range from the compiler, which would then mask each result that a tuple holds.
fn masked_extremes(op: Op, number: Number) -> Option<Pattern> {
    Some(Pattern::expression(match (op, number) {
        (Op::Min, Number::U8) => "(int)min((uint)wrap_uchar($a), (uint)wrap_uchar($b))",
        (Op::Max, Number::U8) => "(int)max((uint)wrap_uchar($a), (uint)wrap_uchar($b))",
        _ => return None,
    }))
}

fn native_operation(op: Op, from: Number, to: Number) -> Option<Pattern> {
    Some(Pattern::expression(match (op, from) {
        (Op::Min | Op::Least, Number::F32) => "least_float($a, $b)",
        (Op::Max | Op::Greatest, Number::F32) => "greatest_float($a, $b)",
        (Op::AbsDiff, Number::U8 | Number::U16 | Number::U32) => "($V)distance_between($a, $b)",
        (_, Number::F32) if op.is_cast() && to == Number::I32 => "truncated_to_int($a)",
        (_, Number::F32) if op.is_cast() && to == Number::U8 => "truncated_to_uchar($a)",
        _ => return None,
    }))
}

fn guarded_rounding(op: Op, number: Number) -> Option<Pattern> {
    Some(match op {
        Op::Floor => Pattern::expression("ROUNDED(floor, $a)"),
        Op::Ceil => Pattern::expression("ROUNDED(ceil, $a)"),
        Op::Trunc => Pattern::expression("ROUNDED(trunc, $a)"),
        Op::Fract => Pattern::expression("$a - ROUNDED(trunc, $a)"),
        Op::RoundTiesEven => Pattern::expression("ROUNDED(rint, $a)"),
        Op::Round => Pattern::body(
            "$T whole = ROUNDED(trunc, $a); return fabs($a - whole) >= ($T)0.5f ? whole + copysign(($T)1, $a) : whole;",
        ),
        Op::DivEuclid if number.is_float() => {
            Pattern::body("$T q = ROUNDED(trunc, $a / $b); return fmod($a, $b) < 0 ? ($b > 0 ? q - 1 : q + 1) : q;")
        }
        _ => return None,
    })
}
