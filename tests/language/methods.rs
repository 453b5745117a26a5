//! `impl` blocks: methods, associated functions, operators and conversions, also from another crate.

use super::images::{assert_maps, noise};
use hcv::prelude::*;
use hcv_strict::types::{Dice, Vector};
use std::ops::{Add, Div, Mul, Not};

#[derive(Clone, Copy, Data)]
struct Fixed(i32);

#[helper]
impl Fixed {
    const ONE: Self = Self(256);

    /// Both have names that numbers have too.
    fn abs(self) -> u32 {
        self.0.unsigned_abs() >> 8
    }

    fn max(self, other: Self) -> Self {
        Fixed(self.0.max(other.0) + 1)
    }

    /// So has this, which takes `&mut self`.
    fn clamp(&mut self, low: i32, high: i32) {
        self.0 = self.0.clamp(low, high);
    }

    /// Arrays have this name.
    fn len(self) -> i32 {
        self.0 / 3
    }

    fn bumped(&mut self) -> Self {
        self.0 += 1;
        *self
    }

    fn minus(self, other: Self) -> i32 {
        self.0 - other.0
    }

    fn raw(&self) -> &i32 {
        &self.0
    }
}

#[helper]
impl Add<u8> for Fixed {
    type Output = Fixed;

    fn add(self, whole: u8) -> Self::Output {
        Self(self.0 + i32::from(whole) * Self::ONE.0)
    }
}

#[helper]
impl Mul<Fixed> for i32 {
    type Output = Fixed;

    fn mul(self, other: Fixed) -> Fixed {
        Fixed(self * other.0)
    }
}

#[helper]
impl<'a> Div<&'a Fixed> for &'a Fixed {
    type Output = i32;

    fn div(self, other: &'a Fixed) -> i32 {
        self.0 / other.0
    }
}

#[helper]
#[allow(clippy::suspicious_arithmetic_impl, clippy::op_ref)]
impl Div for Fixed {
    type Output = i32;

    fn div(self, other: Fixed) -> i32 {
        (&self / &other) * 256
    }
}

#[helper]
impl Mul for Fixed {
    type Output = i32;

    fn mul(self, other: Fixed) -> i32 {
        self.0 / 16 * other.0
    }
}

#[helper]
impl Not for Fixed {
    type Output = bool;

    fn not(self) -> bool {
        self.0 % 512 == 0
    }
}

#[helper]
impl From<u8> for Fixed {
    fn from(whole: u8) -> Self {
        Fixed(0) + whole
    }
}

#[helper]
impl From<Fixed> for i32 {
    fn from(fixed: Fixed) -> i32 {
        fixed.0 >> 8
    }
}

#[helper]
fn negated(v: u8) -> Fixed {
    -1 * Fixed::from(v)
}

#[test]
fn a_users_type_may_share_its_operators_and_names_with_numbers() {
    #[map]
    #[allow(clippy::op_ref)]
    fn fixed(v: u8, #[param] divisor: Fixed) -> [i32; 10] {
        let own: Fixed = v.into();
        let sum = 3 * own + v.wrapping_mul(7) + 2;
        let mut changed = negated(v);
        let step = changed.minus(changed.bumped());
        changed.clamp(-70_000, changed.raw() - 5);
        let mut all = [v, 7].map(negated);
        all.iter_mut().for_each(|each| each.clamp(-9000, -2000));
        [
            step + changed.0,
            all[0].minus(v.into()) + all[1].len(),
            negated(v) * Fixed::ONE + 1,
            sum / divisor,
            sum.0,
            negated(v).abs() as i32 + negated(v).0.abs(),
            i32::from(negated(v).max(-9 * Fixed::ONE)),
            &sum / &divisor,
            (!own) as i32,
            [own, sum].into_iter().reduce(Fixed::max).unwrap().into(),
        ]
    }
    let input = noise(1, |bits| bits as u8);
    assert_maps(&input, &fixed::apply(&input, Fixed(300)), |v| fixed(v, Fixed(300)));
    let fault = fixed::apply(&input, Fixed(0)).pixels().unwrap_err().to_string();
    assert!(fault.contains("a division by zero"), "{fault}");
}

#[test]
fn generic_types_and_changing_methods_come_from_another_crate() {
    #[map(fast_math)]
    fn rolled(seed: u32) -> ([f32; 3], u32) {
        let mut dice = Dice::new(seed);
        let mut at = Vector::new(0.5, dice.roll(8) as f32);
        while dice.roll(3) != 0 {
            at += Vector { x: 1.0, y: -2.0 } * 0.25 + at * 2.0;
            if at.dot(at) > 1000.0 {
                break;
            }
        }
        let whole = [Vector::new(seed % 5, 2), Vector::new(1, Dice::new(seed).roll(4))]
            .into_iter()
            .fold(Vector::default(), Add::add);
        ([at.x, at.y, (at * 2.0).x * 0.5 + 1.0], whole.dot(whole) + dice.roll(100))
    }
    let input = noise(2, |bits| bits);
    let (floats, integers) = rolled::apply(&input);
    assert_maps(&input, &floats, |seed| rolled(seed).0);
    assert_maps(&input, &integers, |seed| rolled(seed).1);
}
