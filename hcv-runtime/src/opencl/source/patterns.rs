//! The plain OpenCL C of each operation on numbers. `kernel::ops` has the same list in Rust.
//!
//! | hole | stands for |
//! |---|---|
//! | `$a`, `$b`, `$c` | the operands |
//! | `$T`, `$R` | the types of the first operand and of the result |
//! | `$V` | the type of a variable that holds a `$T`, which is `int` for the narrow integers |
//! | `$U`, `$W` | the unsigned type as wide as `$T`, and one that C does not promote |
//! | `$BITS`, `$MIN`, `$MAX` | the width and the range of `$T` |
//!
//! Signed overflow is undefined in C, so integers are added and multiplied as `$W`.

use super::types::{self, number_name, unsigned_name};
use crate::data::number::Number;
use crate::kernel::ir::{Literal, Op};

pub enum Pattern {
    /// Written in place.
    Expression(String),
    /// The body of a function, which may set `*fault`.
    Body(String),
    /// The same, where the parameters and the result are `$V`.
    HeldBody(String),
}

impl Pattern {
    pub fn expression(text: &str) -> Pattern {
        Pattern::Expression(text.into())
    }

    pub fn body(text: &str) -> Pattern {
        Pattern::Body(text.into())
    }
}

/// An integer product without the mask that wraps it to a narrow type.
pub const UNWRAPPED_PRODUCT: &str = "($V)(($W)$a * ($W)$b)";

/// Opens the body of an integer division.
pub const CHECK_DIVISOR: &str = "if ($b == 0 || ($MIN != 0 && $a == $MIN && $b == ($T)-1)) { *fault = 1; return 0; } ";

/// `from` is the type of the first operand, and `to` that of the result.
pub fn plain(op: Op, from: Number, to: Number) -> Pattern {
    Pattern::expression(match op {
        Op::Eq => "$a == $b",
        Op::Ne => "$a != $b",
        Op::Lt => "$a < $b",
        Op::Le => "$a <= $b",
        Op::Gt => "$a > $b",
        Op::Ge => "$a >= $b",
        Op::And => "$a & $b",
        Op::Or => "$a | $b",
        Op::Xor => "$a ^ $b",
        Op::Clamp => {
            let body = "*fault |= !($b <= $c); $V raised = $a < $b ? $b : $a; return raised > $c ? $c : raised;";
            return Pattern::HeldBody(body.into());
        }
        _ if op.is_cast() => cast(from, to),
        _ if from.is_float() => return float_body(op).map_or_else(|| float(op, from), Pattern::body),
        _ => return integer_body(op, from).map_or_else(|| Pattern::expression(integer(op, from)), Pattern::Body),
    })
}

fn integer(op: Op, number: Number) -> &'static str {
    match op {
        Op::Add | Op::Total | Op::WrappingAddSigned => "wrap_$T(($W)$a + ($W)$b)",
        Op::Sub => "wrap_$T(($W)$a - ($W)$b)",
        Op::Mul => "wrap_$T(($W)$a * ($W)$b)",
        Op::Neg => "wrap_$T(-($W)$a)",
        Op::FastMulAdd => "wrap_$T(($W)$a * ($W)$b + ($W)$c)",
        Op::FastMulSub => "wrap_$T(($W)$a * ($W)$b - ($W)$c)",
        Op::IsMultipleOf => "$b == 0 ? $a == 0 : $a % $b == 0",
        Op::Min | Op::Least => "min(($V)$a, ($V)$b)",
        Op::Max | Op::Greatest => "max(($V)$a, ($V)$b)",
        Op::Midpoint => "($a & $b) + (($a ^ $b) >> 1)",
        Op::Abs | Op::UnsignedAbs => "wrap_$R($a < 0 ? -($W)$a : ($W)$a)",
        Op::AbsDiff => "wrap_$R($a < $b ? ($W)$b - ($W)$a : ($W)$a - ($W)$b)",
        Op::Signum => "($a > 0) - ($a < 0)",
        Op::IsNegative => "$a < 0",
        Op::IsPositive => "$a > 0",
        // The length of a range has this, and NVIDIA's compiler does not fold its own function of constants.
        Op::SaturatingAdd if number == Number::U64 => "$a + $b < $a ? $MAX : $a + $b",
        Op::SaturatingAdd => "add_sat(($T)$a, ($T)$b)",
        Op::SaturatingSub => "sub_sat(($T)$a, ($T)$b)",
        Op::SaturatingNeg => "$a == $MIN ? $MAX : -$a",
        Op::SaturatingAbs => "min($a < 0 ? -($W)$a : ($W)$a, ($W)$MAX)",
        Op::SaturatingAddSigned => "$b < 0 ? sub_sat(($T)$a, ($T)-($W)$b) : add_sat(($T)$a, ($T)$b)",
        Op::Not => "wrap_$T(~$a)",
        Op::Shl | Op::WrappingShl => "wrap_$T(($W)$a << ($b & ($BITS - 1)))",
        Op::Shr | Op::WrappingShr => "$a >> ($b & ($BITS - 1))",
        Op::RotateLeft => "($T)rotate(($U)$a, ($U)($b & ($BITS - 1)))",
        Op::RotateRight => "($T)rotate(($U)$a, ($U)(-$b & ($BITS - 1)))",
        Op::CountOnes => "popcount(($U)$a)",
        Op::CountZeros => "popcount(($U)~$a)",
        Op::LeadingZeros => "clz(($U)$a)",
        Op::LeadingOnes => "clz(($U)~$a)",
        Op::TrailingZeros => "popcount(($U)(~($W)$a & (($W)$a - 1)))",
        Op::TrailingOnes => "popcount(($U)(($W)$a & ~(($W)$a + 1)))",
        Op::IsPowerOfTwo => "popcount(($U)$a) == 1",
        Op::NextPowerOfTwo => "$a <= 1 ? 1 : ($T)((($T)$MAX >> clz(($T)($a - 1))) + 1)",
        Op::CastSigned | Op::CastUnsigned => "wrap_$R($a)",
        Op::FromBits => "as_$R(($T)$a)",
        _ => unreachable!("rustc allows no {op:?} on {number:?}"),
    }
}

fn integer_body(op: Op, number: Number) -> Option<String> {
    let dividing = |rest: &str| Some(format!("{CHECK_DIVISOR}{rest}"));
    let body = match op {
        Op::Div | Op::FastDiv => return dividing("return $a / $b;"),
        Op::Rem => return dividing("return $a % $b;"),
        Op::DivEuclid => return dividing("$T q = $a / $b; return $a % $b < 0 ? ($b > 0 ? q - 1 : q + 1) : q;"),
        Op::RemEuclid => {
            return dividing("$T r = $a % $b; return r < 0 ? ($T)(($W)r + ($b < 0 ? -($W)$b : ($W)$b)) : r;");
        }
        Op::DivCeil => return dividing("return $a / $b + ($a % $b != 0);"),
        Op::WrappingDiv => "*fault |= $b == 0; return $b == 0 ? 0 : $MIN != 0 && $b == ($T)-1 ? ($T)-($W)$a : $a / $b;",
        Op::WrappingRem => "*fault |= $b == 0; return $b == 0 || ($MIN != 0 && $b == ($T)-1) ? 0 : $a % $b;",
        Op::Midpoint if number.is_signed() => {
            "$T floor = ($a & $b) + (($a ^ $b) >> 1); return floor + (floor < 0 ? ($a ^ $b) & 1 : 0);"
        }
        Op::SaturatingMul if number.is_signed() => {
            "$T low = ($T)(($W)$a * ($W)$b); \
             return mul_hi($a, $b) == (low < 0 ? -1 : 0) ? low : ($a < 0) != ($b < 0) ? $MIN : $MAX;"
        }
        Op::SaturatingMul => "return mul_hi($a, $b) == 0 ? ($T)(($W)$a * ($W)$b) : $MAX;",
        Op::Pow => {
            "$W product = 1, square = $a; for (; $b != 0; $b >>= 1, square *= square) if ($b & 1) product *= square; \
             return product;"
        }
        Op::Isqrt => {
            "*fault |= $a < 0; $W root = 0; for (int bit = $BITS / 2 - 1; bit >= 0; bit--) { \
             $W next = root | ($W)1 << bit; if (next * next <= ($U)$a) root = next; } return root;"
        }
        Op::Ilog2 => "*fault |= $a < 1; return $BITS - 1 - clz(($U)$a);",
        Op::SwapBytes => {
            "$W r = 0; UNROLL for (int i = 0; i < $BITS; i += 8) r = r << 8 | (($W)$a >> i & 255); return r;"
        }
        Op::ReverseBits => "$W r = 0; UNROLL for (int i = 0; i < $BITS; i++) r = r << 1 | (($W)$a >> i & 1); return r;",
        Op::RangeStep => "*fault |= $a == 0; return $a == 0 ? 1 : $a;",
        Op::RangeLast => {
            "$W distance = ($U)($a <= $b ? ($W)$b - ($W)$a : ($W)$a - ($W)$b) / $c * $c; \
             return $a <= $b ? ($W)$a + distance : ($W)$a - distance;"
        }
        _ => return None,
    };
    Some(body.into())
}

fn float(op: Op, number: Number) -> Pattern {
    Pattern::expression(match op {
        Op::Add | Op::Total => "$a + $b",
        Op::Sub => "$a - $b",
        Op::Mul => "$a * $b",
        Op::Neg => "-$a",
        Op::Rem => "fmod($a, $b)",
        Op::MulAdd | Op::FastMulAdd => "fma($a, $b, $c)",
        Op::FastMulSub => "fma($a, $b, -$c)",
        Op::Abs => "fabs($a)",
        Op::Signum => "$a != $a ? $a : copysign(($T)1, $a)",
        Op::Copysign => "copysign($a, $b)",
        Op::Floor => "floor($a)",
        Op::Ceil => "ceil($a)",
        Op::Trunc => "trunc($a)",
        Op::Fract => "$a - trunc($a)",
        // With a whole half, the sum could round up to the next integer.
        Op::Round if number == Number::F32 => "trunc($a + copysign(0x1.fffffep-2f, $a))",
        Op::Round => "trunc($a + copysign(0x1.fffffffffffffp-2, $a))",
        Op::RoundTiesEven => "rint($a)",
        Op::ToDegrees => return scaled(number, 1f32.to_degrees(), 1f64.to_degrees()),
        Op::ToRadians => return scaled(number, 1f32.to_radians(), 1f64.to_radians()),
        Op::ToBits => "as_$U($a)",
        Op::IsNan => "$a != $a",
        Op::IsFinite => "isfinite($a) != 0",
        Op::IsInfinite => "isinf($a) != 0",
        Op::IsNormal => "isnormal($a) != 0",
        Op::IsSignNegative => "as_$U($a) >> ($BITS - 1)",
        Op::IsSignPositive => "!(as_$U($a) >> ($BITS - 1))",
        _ => unreachable!("rustc allows no {op:?} on {number:?}"),
    })
}

fn scaled(number: Number, single: f32, double: f64) -> Pattern {
    Pattern::Expression(format!("$a * {}", types::literal(number, Literal::Float(single, double))))
}

fn float_body(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::RemEuclid => "$T r = fmod($a, $b); return r < 0 ? r + fabs($b) : r;",
        Op::Min | Op::Least => "return $a == $b ? as_$T(as_$U($a) | as_$U($b)) : $a < $b || $b != $b ? $a : $b;",
        Op::Max | Op::Greatest => "return $a == $b ? as_$T(as_$U($a) & as_$U($b)) : $a > $b || $b != $b ? $a : $b;",
        Op::Midpoint => "$T sum = $a + $b; return isfinite(sum) ? sum * ($T)0.5f : $a * ($T)0.5f + $b * ($T)0.5f;",
        _ => return None,
    })
}

fn cast(from: Number, to: Number) -> &'static str {
    match (from.is_float(), to.is_float()) {
        // Devices disagree about NaN, whatever the specification says, so it never reaches their conversion.
        (true, false) if !to.is_signed() && to.size() < 4 => "(int)fmin(fmax($a, ($T)0), ($T)($R)-1)",
        (true, false) => "$a != $a ? 0 : convert_$R_sat_rtz($a)",
        (false, true) if from.size() < 4 => "($R)$a",
        (_, true) => "convert_$R_rte(($T)$a)",
        (false, false) if to.size() == 2 && from == Number::U8 => "$a",
        (false, false) => "wrap_$R($a)",
    }
}

/// Fills the holes that depend only on the kind of number.
pub fn fill_number(pattern: &str, number: Number) -> String {
    let bits = 8 * number.size();
    let (least, most) = number.range().into_inner();
    pattern
        .replace("$BITS", &bits.to_string())
        .replace("$MIN", &types::integer(number, least))
        .replace("$MAX", &types::integer(number, most))
        .replace("$U", unsigned_name(number.size()))
        .replace("$W", number_name(if bits == 64 { Number::U64 } else { Number::U32 }))
}
