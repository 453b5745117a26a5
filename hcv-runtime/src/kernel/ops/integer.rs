//! Integer operations, which wrap in every build.

use super::{Arithmetic, Cast, Cursor, Sign, Signed, Site, Unsigned, Width, cast, family};

/// The divisor, or 1 where dividing by it would panic.
macro_rules! divisor {
    ($b:ident, $overflows:expr, $site:ident, $cursor:ident) => {{
        let overflows = $overflows;
        $cursor.check($b == 0, "a division by zero", $site);
        $cursor.check(overflows, "a division that overflows", $site);
        if ($b == 0) | overflows { 1 } else { $b }
    }};
    ($a:ident / $b:ident, $site:ident, $cursor:ident) => {
        divisor!($b, (T::MIN != 0) & ($a == T::MIN) & ($b == !0), $site, $cursor)
    };
}

family!(impl Arithmetic for u8 i8 u16 i16 u32 i32 u64 i64 usize isize => {
    fn hcv_add(a: T, b: T) -> T { a.wrapping_add(b) }
    fn hcv_sub(a: T, b: T) -> T { a.wrapping_sub(b) }
    fn hcv_mul(a: T, b: T) -> T { a.wrapping_mul(b) }
    fn hcv_neg(a: T) -> T { a.wrapping_neg() }
    fn hcv_min(a: T, b: T) -> T { if b < a { b } else { a } }
    fn hcv_max(a: T, b: T) -> T { if b > a { b } else { a } }
    fn hcv_midpoint(a: T, b: T) -> T { a.midpoint(b) }
    fn hcv_fast_mul_add(a: T, b: T, c: T) -> T { a.wrapping_mul(b).wrapping_add(c) }
    fn hcv_div<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T { a.wrapping_div(divisor!(a / b, site, cursor)) }
    fn hcv_rem<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T { a.wrapping_rem(divisor!(a / b, site, cursor)) }
    fn hcv_div_euclid<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T {
        a.wrapping_div_euclid(divisor!(a / b, site, cursor))
    }
    fn hcv_rem_euclid<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T {
        a.wrapping_rem_euclid(divisor!(a / b, site, cursor))
    }
});

family!(impl Sign for i8 i16 i32 i64 isize => {
    fn abs(a: T) -> T { a.wrapping_abs() }
    fn signum(a: T) -> T { a.signum() }
});

family!(Integer for u8 i8 u16 i16 u32 i32 u64 i64 usize isize => {
    fn abs_diff(a: T, b: T) -> Unsigned<T> { a.abs_diff(b) }
    fn saturating_add(a: T, b: T) -> T { a.saturating_add(b) }
    fn saturating_sub(a: T, b: T) -> T { a.saturating_sub(b) }
    fn saturating_mul(a: T, b: T) -> T { a.saturating_mul(b) }
    fn pow(a: T, power: u32) -> T { a.wrapping_pow(power) }
    fn count_ones(a: T) -> u32 { a.count_ones() }
    fn count_zeros(a: T) -> u32 { a.count_zeros() }
    fn leading_zeros(a: T) -> u32 { a.leading_zeros() }
    fn trailing_zeros(a: T) -> u32 { a.trailing_zeros() }
    fn leading_ones(a: T) -> u32 { a.leading_ones() }
    fn trailing_ones(a: T) -> u32 { a.trailing_ones() }
    fn swap_bytes(a: T) -> T { a.swap_bytes() }
    fn reverse_bits(a: T) -> T { a.reverse_bits() }
    fn rotate_left(a: T, by: u32) -> T { a.rotate_left(by) }
    fn rotate_right(a: T, by: u32) -> T { a.rotate_right(by) }
    fn wrapping_shl(a: T, by: u32) -> T { a.wrapping_shl(by) }
    fn wrapping_shr(a: T, by: u32) -> T { a.wrapping_shr(by) }
    fn wrapping_div<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T { a.wrapping_div(divisor!(b, false, site, cursor)) }
    fn wrapping_rem<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T { a.wrapping_rem(divisor!(b, false, site, cursor)) }
    fn isqrt<E>(a: T, site: Site, cursor: &mut Cursor<E>) -> T {
        let operand = Ord::max(a, 0);
        cursor.check(operand != a, "`isqrt` of a negative number", site);
        operand.isqrt()
    }
    fn ilog2<E>(a: T, site: Site, cursor: &mut Cursor<E>) -> u32 {
        cursor.check(a < 1, "`ilog2` of a number below 1", site);
        Ord::max(a, 1).ilog2()
    }
    // The last value on the way from `first` to `bound` in steps of `stride`. A lane that is off may have a stride of 0.
    fn range_last(first: T, bound: T, stride: usize) -> T {
        let distance = (cast::<_, usize>(first.abs_diff(bound)) / stride.max(1) * stride) as T;
        if first <= bound { first.wrapping_add(distance) } else { first.wrapping_sub(distance) }
    }
});

family!(SignedInteger for i8 i16 i32 i64 isize => {
    fn unsigned_abs(a: T) -> Unsigned<T> { a.unsigned_abs() }
    fn cast_unsigned(a: T) -> Unsigned<T> { a.cast_unsigned() }
    fn saturating_abs(a: T) -> T { a.saturating_abs() }
    fn saturating_neg(a: T) -> T { a.saturating_neg() }
    fn is_negative(a: T) -> bool { a < 0 }
    fn is_positive(a: T) -> bool { a > 0 }
});

family!(UnsignedInteger for u8 u16 u32 u64 usize => {
    fn cast_signed(a: T) -> Signed<T> { a.cast_signed() }
    fn saturating_add_signed(a: T, b: Signed<T>) -> T { a.saturating_add_signed(b) }
    fn wrapping_add_signed(a: T, b: Signed<T>) -> T { a.wrapping_add_signed(b) }
    fn is_multiple_of(a: T, b: T) -> bool { a.is_multiple_of(b) }
    fn is_power_of_two(a: T) -> bool { a.is_power_of_two() }
    fn next_power_of_two(a: T) -> T { a.checked_next_power_of_two().unwrap_or(0) }
    fn div_ceil<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T { a.div_ceil(divisor!(b, false, site, cursor)) }
});

#[inline(always)]
pub fn shl<T: Width + Integer<T>, U: Cast>(a: T, by: U) -> T {
    wrapping_shl(a, cast(by))
}

#[inline(always)]
pub fn shr<T: Width + Integer<T>, U: Cast>(a: T, by: U) -> T {
    wrapping_shr(a, cast(by))
}

#[inline(always)]
pub fn range_step<const E: bool>(step: usize, site: Site, cursor: &mut Cursor<E>) -> usize {
    cursor.check(step == 0, "`step_by(0)`", site);
    step.max(1)
}
