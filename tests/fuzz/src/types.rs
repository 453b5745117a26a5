//! The structs and enums of the random kernels. They are generic, so that each seed has other fields.

use hcv::prelude::*;
use hcv_tests::Bits;
use std::ops::{Add, Mul, SubAssign};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Data)]
pub struct Duo<A, B> {
    pub first: A,
    pub second: B,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Data)]
pub enum Choice<A, B> {
    #[default]
    Neither,
    One(A),
    Both {
        left: A,
        right: B,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Data)]
pub enum Mode {
    Low = -2,
    Middle,
    High = 300,
}

#[helper]
impl Mode {
    pub fn of(number: u8) -> Mode {
        [Self::Low, Self::Middle, Self::High][number as usize % 3]
    }
}

#[helper]
impl<T: Scalar> Duo<T, T> {
    pub const ORIGIN: Self = Duo { first: T::ZERO, second: T::ZERO };

    pub fn new(first: T, second: T) -> Self {
        Self { first, second }
    }

    /// Numbers have a method of this name too.
    pub fn abs(&self) -> T {
        self.first * self.first + self.second * self.second
    }

    pub fn advance(&mut self, by: T) -> T {
        self.first += by;
        std::mem::swap(&mut self.first, &mut self.second);
        self.first
    }
}

#[helper]
impl<T: Scalar> Add for Duo<T, T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.first + other.first, self.second + other.second)
    }
}

#[helper]
impl<T: Scalar> Mul<T> for Duo<T, T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self::new(self.first * factor, self.second * factor)
    }
}

#[helper]
impl<T: Scalar> SubAssign<T> for Duo<T, T> {
    fn sub_assign(&mut self, step: T) {
        self.second -= step;
    }
}

#[helper]
pub fn order<T: Scalar>(low: &mut T, high: &mut T) {
    if high < low {
        std::mem::swap(low, high);
    }
}

#[helper]
pub fn alternating_sum<T: Scalar>(values: &[T]) -> T {
    values.iter().fold(T::ZERO, |sum, &value| value - sum)
}

impl<A: Bits, B: Bits> Bits for Duo<A, B> {
    fn append_to(&self, words: &mut Vec<u64>) {
        self.first.append_to(words);
        self.second.append_to(words);
    }
}
