//! Types with methods and operators, for other crates' kernels.

use hcv::prelude::*;
use std::ops::{Add, AddAssign, Mul};

/// A point in the plane.
#[derive(Clone, Copy, Debug, Default, Data)]
pub struct Vector<T> {
    /// Across.
    pub x: T,
    /// Down.
    pub y: T,
}

#[helper]
impl<T: Scalar> Vector<T> {
    /// The point with these coordinates.
    #[must_use]
    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    /// The inner product.
    #[must_use]
    pub fn dot(&self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }
}

#[helper]
impl<T: Add<Output = T>> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Vector { x: self.x + other.x, y: self.y + other.y }
    }
}

#[helper]
impl<T> Mul<T> for Vector<T>
where
    T: Copy + Mul<Output = T>,
{
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

#[helper]
impl AddAssign for Vector<f32> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[derive(Clone, Copy, Debug, Data)]
enum State {
    Seeded(u32),
    Running { bits: u32 },
}

/// Random numbers. Its field is private, and so is that field's type.
#[derive(Clone, Copy, Debug, Data)]
pub struct Dice {
    state: State,
}

#[helper]
impl Dice {
    /// Dice that always give the same numbers for one seed.
    #[must_use]
    pub fn new(seed: u32) -> Dice {
        Dice { state: State::Seeded(seed) }
    }

    /// A number below `sides`.
    pub fn roll(&mut self, sides: u32) -> u32 {
        let (State::Seeded(bits) | State::Running { bits }) = self.state;
        let bits = bits.wrapping_mul(747_796_405).wrapping_add(1);
        self.state = State::Running { bits };
        (bits >> 16) % sides
    }
}
