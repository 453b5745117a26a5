//! Classes one operation, and computes it if its operands are known.

use super::Count;
use super::value::{CALL, COLUMN, Causes, PIXEL, ROW, TRIP, UNEVEN, VARYING, Value, causes, uneven};
use super::walk::{Frame, Walk};
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::{Op, Var};

impl Walk<'_> {
    /// `first` is the type of the first operand.
    pub fn operation(&mut self, frame: &mut Frame, var: Var, op: Op, first: &'static Ty, operands: &[Value]) -> Value {
        let ty = frame.ty(var);
        if let Some(value) = self.without_arithmetic(op, ty, first, operands) {
            return value;
        }
        if let (Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Ne, [a, b]) = (op, operands) {
            frame.gaps.extend(a.certain().zip(b.certain()).map(|(a, b)| (var, (a - b).abs())));
        }
        let operands = if op == Op::CastLike { &operands[..1] } else { operands };
        let all = causes(operands);
        let causes = if keeps_neighbours(op, ty, operands) { all } else { uneven(all) };
        // An offset from the position becomes part of an address.
        if causes & (PIXEL | UNEVEN) != 0 {
            self.arithmetic(op, ty, first, operands);
        } else {
            self.uniform(causes, 1.0);
        }
        let number = |index: usize| operands.get(index).map_or(Some(0.0), Value::number);
        let numbers = number(0).zip(number(1)).zip(number(2));
        Value::new(causes, numbers.and_then(|((a, b), c)| fitted(ty, compute(op, ty, a, b, c)?)))
    }

    /// Reads, sizes, and the operations that only name a value in another way.
    fn without_arithmetic(&mut self, op: Op, ty: &Ty, first: &'static Ty, operands: &[Value]) -> Option<Value> {
        let size = |axis: usize| self.stage.domain.axes()[axis] as f64;
        let middle = |causes: Causes, axis: usize| Value::new(causes, Some((size(axis) / 2.0).floor()));
        let of_table =
            |axis: usize| Value::new(CALL, self.table(&operands[0]).map(|own| own.shape.axes()[axis] as f64));
        Some(match (op, &first.form) {
            (Op::Lt, Form::Number(number)) if !number.is_signed() && operands[1].certain() == Some(0.0) => {
                Value::new(0, Some(0.0))
            }
            // The lanes of a kernel that upsamples are all in one phase.
            (Op::Rem | Op::And, _) if self.stage.upsample()[0] > 1 && causes(operands) == COLUMN => Value::unknown(ROW),
            (Op::PosX, _) => middle(COLUMN, 0),
            (Op::PosY, _) => middle(ROW, 1),
            (Op::PosZ, _) => middle(ROW, 2),
            (Op::PosWidth, _) => Value::new(CALL, Some(size(0))),
            (Op::PosHeight, _) => Value::new(CALL, Some(size(1))),
            (Op::PosDepth, _) => Value::new(CALL, Some(size(2))),
            (Op::Len | Op::Length, &Form::Array(_, length)) => Value::new(0, Some(length as f64)),
            (Op::Len | Op::Length | Op::Width, _) => of_table(0),
            (Op::Height, _) => of_table(1),
            (Op::Depth, _) => of_table(2),
            (Op::Item, Form::Array(..)) => self.element(&operands[0], first, &operands[1]),
            (Op::Item | Op::Read | Op::ReadWithin, _) => self.read(first, &operands[0], &operands[1..]),
            (Op::Outcome, _) if ty != first => {
                Value::of_parts(vec![operands[0].clone(), Value::CONSTANT, Value::CONSTANT])
            }
            (Op::Renewed, _) if first.size() == 0 => operands[1].clone(),
            (Op::Renewed, _) => operands[0].part(0),
            (Op::RangeStep | Op::Outcome, _) | (Op::AsArray, Form::Array(..)) => operands[0].clone(),
            (Op::Holds, Form::Array(..)) => Value::new(0, Some(1.0)),
            (Op::Rebuilt, Form::Array(..)) => operands[1].clone(),
            (Op::Holds | Op::AsArray | Op::Rebuilt | Op::SameType | Op::SameLength, _) => {
                Value::unknown(causes(operands))
            }
            _ => return None,
        })
    }

    /// Counts operations that the pixels of a row share. Those on constants cost nothing.
    pub fn uniform(&mut self, causes: Causes, times: f64) {
        if causes & TRIP != 0 {
            self.census[Count::Shared] += times;
        } else if causes != 0 {
            self.census[Count::Hoisted] += times;
        }
    }

    /// Counts operations on every part of a value, each of which a vector does in one instruction.
    pub fn simple(&mut self, ty: &Ty, times: f64) {
        let count = match (ty.widest_number(), ty.has_floats()) {
            (8, true) => Count::Doubles,
            (_, true) => Count::Singles,
            (1, _) => Count::Bytes,
            (2, _) => Count::Halves,
            (4, _) => Count::Words,
            _ => Count::Longs,
        };
        self.census[count] += times * ty.parts() as f64;
    }

    fn arithmetic(&mut self, op: Op, ty: &Ty, first: &Ty, operands: &[Value]) {
        use Op::*;
        let is_float = first.has_floats();
        let width = if first.widest_number() == 8 { 2.0 } else { 1.0 };
        let (count, times) = match op {
            ToBits | FromBits | CastSigned | CastUnsigned | Ensure => return,
            Cast | CastLike | Convert if ty.number() == first.number() => return,
            Cast | CastLike | Convert if is_float && !ty.has_floats() => (Count::Roundings, width),
            Cast | CastLike | Convert => (Count::Conversions, 1.0),
            Round | Fract => (Count::Roundings, width),
            Div | Rem | FastDiv | DivEuclid | RemEuclid | DivCeil | WrappingDiv | WrappingRem | IsMultipleOf => {
                let divisor = &operands[1];
                let is_shift = divisor.causes == 0 && divisor.number().is_some_and(|own| own.log2().fract() == 0.0);
                match (is_float, divisor.varies()) {
                    _ if is_shift => return self.simple(first, 1.0 + f64::from(!is_float)),
                    (true, _) => (Count::Divisions, width * width),
                    (false, _) if width > 1.0 => (Count::Serial, 2.0),
                    (false, true) => (Count::Divisions, 2.0),
                    (false, false) => return self.simple(first, 6.0),
                }
            }
            Recip | Sqrt | Isqrt => (Count::Divisions, width * width),
            Exp | Exp2 | Ln | Log2 | Log10 => (Count::Math, width * width),
            Sin | Cos | ExpM1 | Ln1p | Atan | Asin | Acos | Cbrt | Hypot => (Count::Math, 1.5 * width * width),
            Powf | Log | Tan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => (Count::Math, 2.2 * width * width),
            Signum | SaturatingAbs | SaturatingNeg | SaturatingMul | SaturatingAddSigned | Ilog2 | NextPowerOfTwo
            | RotateLeft | RotateRight | SwapBytes | ReverseBits | CountOnes | CountZeros | LeadingZeros
            | LeadingOnes | TrailingZeros | TrailingOnes | IsPowerOfTwo | IsNormal => (Count::Serial, 1.0),
            Clamp | Pow | Powi | AbsDiff | Midpoint => return self.simple(first, 2.0),
            // They must skip a NaN.
            Min | Max if is_float => return self.simple(first, 2.0),
            _ => return self.simple(first, 1.0),
        };
        self.census[count] += times;
    }
}

/// Whether neighbouring pixels get equal or neighbouring results, if they have such operands.
fn keeps_neighbours(op: Op, ty: &Ty, operands: &[Value]) -> bool {
    let is_steady = |index: usize| operands[index].causes & VARYING == 0;
    let is_two = |index: usize| operands[index].causes == 0 && operands[index].number() == Some(2.0);
    !ty.has_floats()
        && match op {
            Op::Cast | Op::CastLike | Op::Convert => true,
            Op::Add => is_steady(0) || is_steady(1),
            Op::Sub | Op::Shr => is_steady(1),
            Op::Div => is_two(1),
            Op::Mul => is_two(0) || is_two(1),
            _ => false,
        }
}

/// The operations that bounds are made of. `b` and `c` are 0 where there is no such operand.
fn compute(op: Op, ty: &Ty, a: f64, b: f64, c: f64) -> Option<f64> {
    let bits = |combine: fn(i128, i128) -> i128| combine(a as i128, b as i128) as f64;
    Some(match op {
        Op::Add | Op::SaturatingAdd | Op::SaturatingAddSigned | Op::WrappingAddSigned => a + b,
        Op::Sub => a - b,
        Op::SaturatingSub if !ty.number().is_signed() => (a - b).max(0.0),
        Op::SaturatingSub => a - b,
        Op::Mul | Op::SaturatingMul => a * b,
        Op::MulAdd | Op::FastMulAdd => a * b + c,
        Op::Div | Op::FastDiv | Op::WrappingDiv => a / b,
        Op::DivEuclid => a.div_euclid(b),
        Op::DivCeil => (a / b).ceil(),
        Op::Rem | Op::WrappingRem => a % b,
        Op::RemEuclid => a.rem_euclid(b),
        Op::Neg => -a,
        Op::Abs | Op::UnsignedAbs => a.abs(),
        Op::AbsDiff => (a - b).abs(),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Clamp => a.max(b).min(c),
        Op::Pow | Op::Powi | Op::Powf => a.powf(b),
        Op::Sqrt | Op::Isqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Round | Op::RoundTiesEven => a.round(),
        Op::Shl => a * b.exp2(),
        Op::Shr => (a / b.exp2()).floor(),
        Op::And => bits(|a, b| a & b),
        Op::Or => bits(|a, b| a | b),
        Op::Xor => bits(|a, b| a ^ b),
        Op::Not if ty.form == Form::Bool => 1.0 - a,
        Op::Eq | Op::Matches => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::Gt => (a > b).into(),
        Op::Ge => (a >= b).into(),
        Op::Cast | Op::CastLike | Op::Convert | Op::CastSigned | Op::CastUnsigned => a,
        Op::RangeLast => a + ((b - a) / c).trunc() * c,
        _ => return None,
    })
}

/// The number as a variable of this type holds it. None if it is an integer with more bits than an `f64` has.
fn fitted(ty: &Ty, number: f64) -> Option<f64> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match ty.number() {
        _ if !number.is_finite() => None,
        Number::F32 | Number::F64 => Some(number),
        // A negative offset that is cast to `usize` is added to something that makes up for it.
        Number::U64 | Number::I64 => Some(number.trunc()).filter(|whole| whole.abs() <= EXACT),
        integer => Some(integer.wrapped(number as i128) as f64),
    }
}
