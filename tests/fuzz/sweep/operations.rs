//! Each operation under the name that the runtime knows it by, with its meaning in plain Rust.

use crate::scalars::{Type, Word};
use hcv::__private::{Code, Described};
use hcv::prelude::*;
use hcv_fuzz::Fixed;

/// The most operands that an operation has.
pub const MOST_OPERANDS: usize = 4;

/// Gives `None` where the operation faults, or where its result is open.
type Plain = Box<dyn Fn([u64; MOST_OPERANDS]) -> Option<u64>>;

pub struct Operation {
    pub name: &'static str,
    pub operands: Vec<&'static Type>,
    pub result: &'static Type,
    /// A choice is a helper, so that its branch is the one that the compiler writes.
    pub helper: Option<&'static Code>,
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

/// Appends operations. A body gives a value, or after `'partial` an `Option` of one.
macro_rules! define {
    ($all:ident; $($name:ident($($operand:ident: $ty:ty),+) $($partial:lifetime)? = $body:expr;)+) => {$({
        let plain = |words: [u64; MOST_OPERANDS]| {
            let [$($operand),+, ..] = words;
            $(let $operand = <$ty>::from_word($operand);)+
            define!(@body $($partial)? $body)
        };
        $all.push(Operation {
            name: stringify!($name),
            operands: vec![$(<$ty>::TYPE),+],
            result: result_type(&plain),
            helper: None,
            plain: Box::new(move |words| plain(words).map(Word::to_word)),
        });
    })+};
    (@body $partial:lifetime $body:expr) => { $body };
    (@body $body:expr) => { Some($body) };
}

/// Appends an operation that is a helper.
macro_rules! call {
    ($all:ident; $name:ident $(<$generic:ty>)? ($($operand:ident: $ty:ty),+)) => {
        define!($all; $name($($operand: $ty),+) = $name($($operand),+););
        $all.last_mut().expect("just defined").helper = Some(<$name $(<$generic>)? as Described>::CODE);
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
            eq(a: $T, b: $T) = a == b;
            ne(a: $T, b: $T) = a != b;
            lt(a: $T, b: $T) = a < b;
            ge(a: $T, b: $T) = a >= b;
            gt(a: $T, b: $T) = a > b;
            le(a: $T, b: $T) = a <= b;
            midpoint(a: $T, b: $T) = a.midpoint(b);
            clamp(a: $T, b: $T, c: $T) 'partial = (b <= c).then(|| a.clamp(b, c));
        }
        call!($all; if_less<$T>(a: $T, b: $T, c: $T, d: $T));
        call!($all; unless_greater<$T>(a: $T, b: $T, c: $T, d: $T));
        casts!($all; $T => u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
    )+};
}

macro_rules! casts {
    ($all:ident; $from:ident => $($to:ident)+) => {
        define!($all; $(cast(a: $from) = a as $to;)+);
    };
}

macro_rules! integers {
    ($all:ident; $($T:ident)+) => {$(
        define! { $all;
            add(a: $T, b: $T) = a.wrapping_add(b);
            sub(a: $T, b: $T) = a.wrapping_sub(b);
            mul(a: $T, b: $T) = a.wrapping_mul(b);
            div(a: $T, b: $T) 'partial = a.checked_div(b);
            rem(a: $T, b: $T) 'partial = a.checked_rem(b);
            div_euclid(a: $T, b: $T) 'partial = a.checked_div_euclid(b);
            rem_euclid(a: $T, b: $T) 'partial = a.checked_rem_euclid(b);
            wrapping_div(a: $T, b: $T) 'partial = (b != 0).then(|| a.wrapping_div(b));
            and(a: $T, b: $T) = a & b;
            or(a: $T, b: $T) = a | b;
            xor(a: $T, b: $T) = a ^ b;
            shl(a: $T, b: $T) = a.wrapping_shl(b as u32);
            shr(a: $T, b: $T) = a.wrapping_shr(b as u32);
            rotate_left(a: $T, b: u32) = a.rotate_left(b);
            min(a: $T, b: $T) = a.min(b);
            max(a: $T, b: $T) = a.max(b);
            abs_diff(a: $T, b: $T) = a.abs_diff(b);
            saturating_add(a: $T, b: $T) = a.saturating_add(b);
            saturating_sub(a: $T, b: $T) = a.saturating_sub(b);
            saturating_mul(a: $T, b: $T) = a.saturating_mul(b);
            neg(a: $T) = a.wrapping_neg();
            not(a: $T) = !a;
            ilog2(a: $T) 'partial = a.checked_ilog2();
            count_ones(a: $T) = a.count_ones();
            leading_zeros(a: $T) = a.leading_zeros();
            leading_ones(a: $T) = a.leading_ones();
            trailing_zeros(a: $T) = a.trailing_zeros();
            trailing_ones(a: $T) = a.trailing_ones();
            swap_bytes(a: $T) = a.swap_bytes();
        }
    )+};
}

macro_rules! signed_and_unsigned {
    ($all:ident; $($S:ident $U:ident),+) => {$(
        define! { $all;
            abs(a: $S) = a.wrapping_abs();
            unsigned_abs(a: $S) = a.unsigned_abs();
            signum(a: $S) = a.signum();
            saturating_abs(a: $S) = a.saturating_abs();
            saturating_neg(a: $S) = a.saturating_neg();
            is_negative(a: $S) = a.is_negative();
            cast_signed(a: $U) = a.cast_signed();
            div_ceil(a: $U, b: $U) 'partial = (b != 0).then(|| a.div_ceil(b));
            is_power_of_two(a: $U) = a.is_power_of_two();
            next_power_of_two(a: $U) = a.checked_next_power_of_two().unwrap_or(0);
            saturating_add_signed(a: $U, b: $S) = a.saturating_add_signed(b);
        }
    )+};
}

macro_rules! floats {
    ($all:ident; $($T:ident $U:ident),+) => {$(
        define! { $all;
            add(a: $T, b: $T) = a + b;
            sub(a: $T, b: $T) = a - b;
            mul(a: $T, b: $T) = a * b;
            div(a: $T, b: $T) = a / b;
            rem(a: $T, b: $T) = a % b;
            mul_add(a: $T, b: $T, c: $T) = a.mul_add(b, c);
            min(a: $T, b: $T) = a.fixed_min(b);
            max(a: $T, b: $T) = a.fixed_max(b);
            copysign(a: $T, b: $T) 'partial = (!b.is_nan()).then(|| a.copysign(b));
            neg(a: $T) = -a;
            abs(a: $T) = a.abs();
            signum(a: $T) = a.signum();
            sqrt(a: $T) = a.sqrt();
            recip(a: $T) = a.recip();
            floor(a: $T) = a.floor();
            ceil(a: $T) = a.ceil();
            trunc(a: $T) = a.trunc();
            fract(a: $T) = a.fract();
            round(a: $T) = a.round();
            round_ties_even(a: $T) = a.round_ties_even();
            is_nan(a: $T) = a.is_nan();
            is_finite(a: $T) = a.is_finite();
            is_normal(a: $T) = a.is_normal();
            is_sign_negative(a: $T) 'partial = (!a.is_nan()).then(|| a.is_sign_negative());
            to_bits(a: $T) 'partial = (!a.is_nan()).then(|| a.to_bits());
            from_bits(a: $U) = $T::from_bits(a);
            convert(a: bool) = $T::from(a);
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
