//! Each operation of the IR that the sweep uses, with its meaning in plain Rust.

use crate::scalars::{Type, Word};
use hcv::__private::ir::Op;
use hcv::__private::{Code, Described};
use hcv::prelude::*;
use hcv_fuzz::Fixed;

/// The most operands that an operation has.
pub const MOST_OPERANDS: usize = 4;

/// Gives `None` where the operation faults, or where its result is open.
type Plain = Box<dyn Fn([u64; MOST_OPERANDS]) -> Option<u64>>;

#[derive(Clone, Copy)]
pub enum Action {
    Apply(Op),
    /// A choice is a helper, so that its branch is the one that the compiler writes.
    Call(&'static Code),
}

pub struct Operation {
    pub name: String,
    pub operands: Vec<&'static Type>,
    pub result: &'static Type,
    pub action: Action,
    pub plain: Plain,
}

#[helper]
pub fn if_less<T: Scalar>(a: T, b: T, yes: T, no: T) -> T {
    if a < b { yes } else { no }
}

#[helper]
fn unless_greater<T: Scalar>(a: T, b: T, yes: T, no: T) -> T {
    let mut chosen = no;
    if a <= b {
        chosen = yes;
    }
    chosen
}

fn result_type<R: Word>(_: &impl Fn([u64; MOST_OPERANDS]) -> Option<R>) -> &'static Type {
    R::TYPE
}

/// Appends an operation. Its body gives a value, or after `'partial` an `Option` of one.
macro_rules! push {
    ($all:ident; $name:expr, $action:expr, ($($operand:ident: $ty:ty),+) $($partial:lifetime)? = $body:expr) => {{
        let plain = |words: [u64; MOST_OPERANDS]| {
            let [$($operand),+, ..] = words;
            $(let $operand = <$ty>::from_word($operand);)+
            push!(@body $($partial)? $body)
        };
        $all.push(Operation {
            name: $name,
            operands: vec![$(<$ty>::TYPE),+],
            result: result_type(&plain),
            action: $action,
            plain: Box::new(move |words| plain(words).map(Word::to_word)),
        });
    }};
    (@body $partial:lifetime $body:expr) => { $body };
    (@body $body:expr) => { Some($body) };
}

/// Appends operations of the IR.
macro_rules! define {
    ($all:ident; $($op:ident $operands:tt $($partial:lifetime)? = $body:expr;)+) => {$(
        push!($all; Op::$op.name(), Action::Apply(Op::$op), $operands $($partial)? = $body);
    )+};
}

/// Appends an operation that is a helper.
macro_rules! call {
    ($all:ident; $name:ident $(<$generic:ty>)? ($($operand:ident: $ty:ty),+)) => {
        let action = Action::Call(<$name $(<$generic>)? as Described>::CODE);
        push!($all; stringify!($name).into(), action, ($($operand: $ty),+) = $name($($operand),+));
    };
}

/// The compiler treats a choice apart if it only limits a value to a literal.
macro_rules! limits {
    ($all:ident; $($T:ident $low:literal $high:literal),+) => {$({
        #[helper]
        fn raised(a: $T) -> $T {
            if a < $low { $low } else { a }
        }
        #[helper]
        fn capped(a: $T) -> $T {
            if a > $high { $high } else { a }
        }
        call!($all; raised(a: $T));
        call!($all; capped(a: $T));
    })+};
}

macro_rules! any {
    ($all:ident; $($T:ident)+) => {$(
        define! { $all;
            Eq(a: $T, b: $T) = a == b;
            Ne(a: $T, b: $T) = a != b;
            Lt(a: $T, b: $T) = a < b;
            Ge(a: $T, b: $T) = a >= b;
            Gt(a: $T, b: $T) = a > b;
            Le(a: $T, b: $T) = a <= b;
            Midpoint(a: $T, b: $T) = a.midpoint(b);
            Clamp(a: $T, b: $T, c: $T) 'partial = (b <= c).then(|| a.clamp(b, c));
        }
        call!($all; if_less<$T>(a: $T, b: $T, c: $T, d: $T));
        call!($all; unless_greater<$T>(a: $T, b: $T, c: $T, d: $T));
        casts!($all; $T => u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
    )+};
}

macro_rules! casts {
    ($all:ident; $from:ident => $($to:ident)+) => {
        define!($all; $(Cast(a: $from) = a as $to;)+);
    };
}

macro_rules! integers {
    ($all:ident; $($T:ident)+) => {$(
        define! { $all;
            Add(a: $T, b: $T) = a.wrapping_add(b);
            Sub(a: $T, b: $T) = a.wrapping_sub(b);
            Mul(a: $T, b: $T) = a.wrapping_mul(b);
            Div(a: $T, b: $T) 'partial = a.checked_div(b);
            Rem(a: $T, b: $T) 'partial = a.checked_rem(b);
            DivEuclid(a: $T, b: $T) 'partial = a.checked_div_euclid(b);
            RemEuclid(a: $T, b: $T) 'partial = a.checked_rem_euclid(b);
            WrappingDiv(a: $T, b: $T) 'partial = (b != 0).then(|| a.wrapping_div(b));
            And(a: $T, b: $T) = a & b;
            Or(a: $T, b: $T) = a | b;
            Xor(a: $T, b: $T) = a ^ b;
            Shl(a: $T, b: $T) = a.wrapping_shl(b as u32);
            Shr(a: $T, b: $T) = a.wrapping_shr(b as u32);
            RotateLeft(a: $T, b: u32) = a.rotate_left(b);
            Min(a: $T, b: $T) = a.min(b);
            Max(a: $T, b: $T) = a.max(b);
            AbsDiff(a: $T, b: $T) = a.abs_diff(b);
            SaturatingAdd(a: $T, b: $T) = a.saturating_add(b);
            SaturatingSub(a: $T, b: $T) = a.saturating_sub(b);
            SaturatingMul(a: $T, b: $T) = a.saturating_mul(b);
            Neg(a: $T) = a.wrapping_neg();
            Not(a: $T) = !a;
            Ilog2(a: $T) 'partial = a.checked_ilog2();
            CountOnes(a: $T) = a.count_ones();
            LeadingZeros(a: $T) = a.leading_zeros();
            LeadingOnes(a: $T) = a.leading_ones();
            TrailingZeros(a: $T) = a.trailing_zeros();
            TrailingOnes(a: $T) = a.trailing_ones();
            SwapBytes(a: $T) = a.swap_bytes();
        }
    )+};
}

macro_rules! signed_and_unsigned {
    ($all:ident; $($S:ident $U:ident),+) => {$(
        define! { $all;
            Abs(a: $S) = a.wrapping_abs();
            UnsignedAbs(a: $S) = a.unsigned_abs();
            Signum(a: $S) = a.signum();
            SaturatingAbs(a: $S) = a.saturating_abs();
            SaturatingNeg(a: $S) = a.saturating_neg();
            IsNegative(a: $S) = a.is_negative();
            CastSigned(a: $U) = a.cast_signed();
            DivCeil(a: $U, b: $U) 'partial = (b != 0).then(|| a.div_ceil(b));
            IsPowerOfTwo(a: $U) = a.is_power_of_two();
            NextPowerOfTwo(a: $U) = a.checked_next_power_of_two().unwrap_or(0);
            SaturatingAddSigned(a: $U, b: $S) = a.saturating_add_signed(b);
        }
    )+};
}

macro_rules! floats {
    ($all:ident; $($T:ident $U:ident),+) => {$(
        define! { $all;
            Add(a: $T, b: $T) = a + b;
            Sub(a: $T, b: $T) = a - b;
            Mul(a: $T, b: $T) = a * b;
            Div(a: $T, b: $T) = a / b;
            Rem(a: $T, b: $T) = a % b;
            MulAdd(a: $T, b: $T, c: $T) = a.mul_add(b, c);
            Min(a: $T, b: $T) = a.fixed_min(b);
            Max(a: $T, b: $T) = a.fixed_max(b);
            Copysign(a: $T, b: $T) 'partial = (!b.is_nan()).then(|| a.copysign(b));
            Neg(a: $T) = -a;
            Abs(a: $T) = a.abs();
            Signum(a: $T) = a.signum();
            Sqrt(a: $T) = a.sqrt();
            Recip(a: $T) = a.recip();
            Floor(a: $T) = a.floor();
            Ceil(a: $T) = a.ceil();
            Trunc(a: $T) = a.trunc();
            Fract(a: $T) = a.fract();
            Round(a: $T) = a.round();
            RoundTiesEven(a: $T) = a.round_ties_even();
            IsNan(a: $T) = a.is_nan();
            IsFinite(a: $T) = a.is_finite();
            IsNormal(a: $T) = a.is_normal();
            IsSignNegative(a: $T) 'partial = (!a.is_nan()).then(|| a.is_sign_negative());
            ToBits(a: $T) 'partial = (!a.is_nan()).then(|| a.to_bits());
            FromBits(a: $U) = $T::from_bits(a);
            Convert(a: bool) = $T::from(a);
        }
    )+};
}

// Each type is also cast to itself, which the list of operations then drops.
#[allow(clippy::unnecessary_cast)]
pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    any!(all; u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
    integers!(all; u8 i8 u16 i16 u32 i32 u64 i64);
    signed_and_unsigned!(all; i8 u8, i16 u16, i32 u32, i64 u64);
    floats!(all; f32 u32, f64 u64);
    limits!(all; u8 1 127, i8 0 1, u16 1 32767, i16 0 255, u32 1 65535, i32 0 32767, u64 1 65535, i64 0 32767);
    limits!(all; f32 -128.0 255.0, f64 -32768.0 65535.0);
    casts!(all; bool => u8 i16 u32 i32 i64);
    all.retain(|operation| operation.name != "cast" || operation.operands[0] != operation.result);
    all
}
