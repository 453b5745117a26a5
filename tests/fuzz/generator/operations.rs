//! The operations that give each type, as templates parted by `;`.
//!
//! `#T` is the type's name, and `@` starts a hole for an expression: see `Body::hole`. `§` marks a method whose result
//! Rust leaves open, for which the plain twin calls `hcv`'s definition.

use crate::types::Ty;
use fastrand::Rng;

const NUMBER: &str = "@T + @T; @T - @T; @T * @T; @T * @L; @T + @L; @T + @T * @L; @N as #T; @N as #T; @N.cast::<#T>()";

const INTEGER: &str = "@T & @T; @T | @T; @T ^ @T; !@T; @T << @I; @T >> @I; @T >> 3; @T << 1; @T / @D; @T % @D; @T / 7;
    @T % 10; @T.div_euclid(@D); @T.rem_euclid(@D); @T.wrapping_div(@T | 1); @T.wrapping_rem(@T | 1); @T.min(@T);
    @T.max(@T); @T.clamp(3, 100); @T.midpoint(@T); @T.saturating_add(@T); @T.saturating_sub(@T); @T.saturating_mul(@T);
    @T.wrapping_add(@T); @T.wrapping_sub(@T); @T.wrapping_mul(@T); @T.wrapping_neg(); @T.pow(@u32 % 5);
    @T.wrapping_pow(@u32); @T.wrapping_shl(@u32); @T.wrapping_shr(@u32); @T.rotate_left(@u32); @T.rotate_right(@u32);
    @T.swap_bytes(); @T.reverse_bits(); @bool as #T; #T::from(@bool); @I.count_ones() as #T; @I.count_zeros() as #T;
    @I.leading_zeros() as #T; @I.leading_ones() as #T; @I.trailing_zeros() as #T; @I.trailing_ones() as #T;
    @D.max(1).ilog2() as #T; @T.max(0).isqrt(); std::cmp::min(@T, @T); #T::max(@T, @T); @G.to_bits() as #T;
    ((@N as usize * 3) >> 1) as #T; (@N as isize / 3) as #T";

const SIGNED: &str = "-@T; @T.abs(); @T.signum(); @T.wrapping_abs(); @T.saturating_abs(); @T.saturating_neg();
    @U.cast_signed(); @T / -3; #T::from(@i8)";

const UNSIGNED: &str = "@S.unsigned_abs(); @S.abs_diff(@S); @T.abs_diff(@T); @T.div_ceil(@D); @T.next_power_of_two();
    @T.saturating_add_signed(@S); @T.wrapping_add_signed(@S); @S.cast_unsigned(); #T::from(@u8)";

const FLOAT: &str = "@T / @T; @T % @T; -@T; @T.abs(); @T.signum(); @T.copysign(@G as #T); @T.recip(); @T.abs().sqrt();
    @T.mul_add(@T, @T); @T.§powi(@i32 % 5); @T.floor(); @T.ceil(); @T.trunc(); @T.fract(); @T.round();
    @T.round_ties_even(); @T.to_degrees(); @T.to_radians(); @T.§min(@T); @T.§max(@T); @T.clamp(-1.5, 2.5);
    @T.midpoint(@T); @T.div_euclid(@T); @T.rem_euclid(@T); #T::from_bits(@U); #T::from(@i16); std::#T::consts::PI * @T";

const MATH: &str = "@T.§exp(); @T.§exp2(); @T.§exp_m1(); @T.abs().§ln(); @T.§ln_1p(); @T.abs().§log(@T); @T.§log2();
    @T.§log10(); @T.abs().§powf(@T); @T.§cbrt(); @T.§hypot(@T); @T.§sin(); @T.§cos(); @T.§sin_cos().1; @T.§tan();
    @T.fract().§asin(); @T.fract().§acos(); @T.§atan(); @T.§atan2(@T); @T.§sinh(); @T.§cosh(); @T.§tanh(); @T.§asinh();
    @T.§acosh(); @T.fract().§atanh()";

const COMPARISON: &str = "@C < @C; @C <= @C; @C > @C; @C >= @C; @C < @C; @C > @C; @C == @C; @C != @C; @I & 1 == 0";

const LOGIC: &str = "@T && @T; @T || @T; @T && @T; @T || @T; !@T; @T ^ @T; @T & @T; @T | @T; @F.is_nan();
    @F.is_finite(); @F.is_infinite(); @F.is_normal(); @G.is_sign_negative(); @G.is_sign_positive(); @i16.is_negative();
    @i64.is_positive(); @u8.is_power_of_two(); @u32.is_multiple_of(@u32 & 7); (2..90).contains(&@I);
    (-0.5..=9.0).contains(&@F)";

pub fn template(dice: &mut Rng, ty: &Ty) -> &'static str {
    let group = match (ty, dice.usize(..8)) {
        (Ty::Bool, 0..5) => COMPARISON,
        (Ty::Bool, _) => LOGIC,
        (_, 0..3) => NUMBER,
        (_, 3) if ty.is_float() => MATH,
        (_, _) if ty.is_float() => FLOAT,
        (_, 3) if ty.is_signed() => SIGNED,
        (_, 3) => UNSIGNED,
        _ => INTEGER,
    };
    crate::types::pick(dice, &Vec::from_iter(group.split(';'))).trim()
}
