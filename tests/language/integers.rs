//! Every integer operation, for every type, at the edges of its range.

use super::images::{assert_maps, pairs};
use hcv::prelude::*;

macro_rules! reference {
    ($operation:expr) => {
        $operation
    };
    ($operation:expr, $wrapping:expr) => {
        $wrapping
    };
}

/// An operation that panics in a debug build is followed by its wrapping form.
macro_rules! check {
    ($ty:ident, |$a:ident, $b:ident| $($operation:expr $(=> $wrapping:expr)?,)+) => {
        const NAMES: &[&str] = &[$(stringify!($operation)),+];
        #[map]
        fn operations(pair: [u64; 2]) -> [u64; NAMES.len()] {
            let ($a, $b) = (pair[0] as $ty, pair[1] as $ty);
            [$($operation as u64),+]
        }
        let (min, max, bits) = ($ty::MIN as u64, $ty::MAX as u64, u64::from($ty::BITS));
        let small = [0, 1, 2, 3, 7, 100, bits - 1, bits, bits + 1, !0, !1, !6, 0x9E37_79B9_7F4A_7C15];
        let large = [min, min + 1, max, max - 1, max / 2, max / 2 + 1, max / 2 + 2, 1 << (bits / 2), (1 << (bits / 2)) - 1];
        let input = pairs(&[&small[..], &large].concat());
        for (pair, actual) in input.pixels().unwrap().iter().zip(operations::apply(&input).pixels().unwrap()) {
            let ($a, $b) = (pair[0] as $ty, pair[1] as $ty);
            let expected = [$(reference!($operation $(, $wrapping)?) as u64),+];
            for (index, name) in NAMES.iter().enumerate() {
                assert_eq!(actual[index], expected[index], "`{name}` of {} and {}", $a, $b);
            }
        }
    };
}

macro_rules! integer {
    ($ty:ident, |$a:ident, $b:ident| $($own:tt)+) => {
        #[test]
        fn $ty() {
            #[helper]
            fn divisor(a: $ty, b: $ty) -> $ty {
                if b == 0 || (a == $ty::MIN && b == !0) { 1 } else { b }
            }
            check! { $ty, |$a, $b|
                $a + $b => $a.wrapping_add($b),
                $a - $b => $a.wrapping_sub($b),
                $a * $b => $a.wrapping_mul($b),
                $a << $b => $a.wrapping_shl($b as u32),
                $a >> $b => $a.wrapping_shr($b as u32),
                $a.pow($b as u32 % 70) => $a.wrapping_pow($b as u32 % 70),
                $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(), $a.wrapping_pow(3),
                $a / divisor($a, $b), $a % divisor($a, $b), $a / 7, $a % 7,
                $a.div_euclid(divisor($a, $b)), $a.rem_euclid(divisor($a, $b)),
                $a.wrapping_div($b | 1), $a.wrapping_rem($b | 1),
                $a & $b, $a | $b, $a ^ $b, !$a,
                $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b,
                $a.min($b), $a.max($b), $a.clamp($b.min(5), $b.max(5)), $a.midpoint($b), $a.abs_diff($b),
                $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
                $a.max(0).isqrt(), $a.max(1).ilog2(),
                $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros(),
                $a.leading_ones(), $a.trailing_ones(), $a.swap_bytes(), $a.reverse_bits(),
                $a.rotate_left($b as u32), $a.rotate_right($b as u32),
                $a.wrapping_shl($b as u32), $a.wrapping_shr($b as u32),
                $($own)+
            }
        }
    };
}

macro_rules! signed {
    ($($ty:ident)+) => {$(
        integer! { $ty, |a, b|
            -a => a.wrapping_neg(),
            a.abs() => a.wrapping_abs(),
            a.wrapping_abs(), a.unsigned_abs(), a.signum(), a.saturating_abs(), a.saturating_neg(),
            a.is_negative(), a.is_positive(), a.cast_unsigned(),
        }
    )+};
}
signed!(i8 i16 i32 i64 isize);

macro_rules! unsigned {
    ($($ty:ident)+) => {$(
        integer! { $ty, |a, b|
            a.next_power_of_two() => a.checked_next_power_of_two().unwrap_or(0),
            a.saturating_add_signed(b.cast_signed()), a.wrapping_add_signed(b.cast_signed()), a.cast_signed(),
            a.is_multiple_of(b), a.is_power_of_two(), a.div_ceil(b.max(1)),
        }
    )+};
}
unsigned!(u8 u16 u32 u64 usize);

#[test]
fn the_lowest_integer_is_its_own_absolute_value() {
    #[map]
    fn magnitudes(v: [i32; 2]) -> (f32, f32, i32, i64) {
        let by_hand = if v[0] < 0 { v[0].wrapping_neg() } else { v[0] };
        let wide = ((v[1] as i64) << 32).wrapping_abs();
        (v[0].unsigned_abs() as f32, v[1].abs_diff(0) as f32, by_hand % (v[1] & 6 | 3), wide.min(0))
    }
    let input = pairs(&[i32::MIN, i32::MIN + 1, -7, 0, 7, i32::MAX]);
    let (unsigned, distance, remainder, least) = magnitudes::apply(&input);
    assert_maps(&input, &unsigned, |v| magnitudes(v).0);
    assert_maps(&input, &distance, |v| magnitudes(v).1);
    assert_maps(&input, &remainder, |v| magnitudes(v).2);
    assert_maps(&input, &least, |v| magnitudes(v).3);
}

#[test]
fn a_16_bit_negation_wraps() {
    #[map]
    fn negations(v: [u16; 3]) -> [i32; 3] {
        let quotient = (v[2] as i16).wrapping_div(-1).min((v[0] as i16).max(4));
        [(v[0].wrapping_neg() > 32767) as i32, (0u16.wrapping_sub(v[1]) > 32767) as i32, quotient as i32]
    }
    let values = [0, 1, 32767, 32768, 32769, 65535];
    let input = Image::from_fn([216, 1], |x, _, _| [values[x % 6], values[x / 6 % 6], values[x / 36]]);
    assert_maps(&input, &negations::apply(&input), negations);
}
