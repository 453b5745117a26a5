//! `checked_add` and its kin, from operations that cannot fault. Each definition suits every type of integer.

use super::library::{Definitions, definitions};

pub const CHECKED: Definitions = definitions! {
    checked_add = |a, b| ((a + b < a) == (b < 0)).then_some(a + b);
    checked_sub = |a, b| ((a - b < a) == (b > 0)).then_some(a - b);
    checked_add_signed = |a, b| {
        let sum = a.wrapping_add_signed(b);
        (sum == a.saturating_add_signed(b)).then_some(sum)
    };
    // A product can wrap to the very bound that it saturates to. It is then at least twice as large as that bound.
    checked_mul = |a, b| {
        let product = a * b;
        let is_near = (a as f32 * b as f32).abs() <= 1.5 * (product as f32).abs();
        (is_near & (product == a.saturating_mul(b))).then_some(product)
    };
    // Any base but 0, 1 and -1 overflows within 64 steps.
    checked_pow = |a, power| {
        let mut fits = true;
        let mut product = 1;
        for _ in 0..power.min(64) {
            fits &= product.checked_mul(a).is_some();
            product *= a;
        }
        fits.then_some(a.pow(power))
    };
    checked_neg = |a| 0.checked_sub(a);
    checked_abs = |a| (a.abs() >= 0).then_some(a.abs());
    checked_div = |a, b| a.can_divide(b).then(|| a / b);
    checked_rem = |a, b| a.can_divide(b).then(|| a % b);
    checked_div_euclid = |a, b| a.can_divide(b).then(|| a.div_euclid(b));
    checked_rem_euclid = |a, b| a.can_divide(b).then(|| a.rem_euclid(b));
    checked_shl = |a, by| (by < (a ^ a).count_zeros()).then_some(a.wrapping_shl(by));
    checked_shr = |a, by| (by < (a ^ a).count_zeros()).then_some(a.wrapping_shr(by));
    checked_ilog2 = |a| (a > 0).then(|| a.ilog2());
    checked_isqrt = |a| (a >= 0).then(|| a.isqrt());
    checked_next_power_of_two = |a| (a.next_power_of_two() != 0).then_some(a.next_power_of_two());
    overflowing_add = |a, b| (a + b, a.checked_add(b).is_none());
    overflowing_sub = |a, b| (a - b, a.checked_sub(b).is_none());
    overflowing_mul = |a, b| (a * b, a.checked_mul(b).is_none());
};

/// What only the definitions above may call. The least signed number is the one negative that is its own negation.
pub const PRIVATE: Definitions = definitions! {
    can_divide = |a, b| (b != 0) & !((a < 0) & (-a == a) & (b + 1 == 0));
};
