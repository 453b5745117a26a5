//! Choices that depend on a pipeline's name alone, so that adding one changes no other.

use std::ops::RangeInclusive;

pub struct Dice(u64);

impl Dice {
    pub fn named(name: &str) -> Dice {
        Dice(name.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(257).wrapping_add(byte.into())))
    }

    pub fn roll(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        *range.start() + (self.0 >> 33) as usize % range.count()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(0..=choices.len() - 1)]
    }
}

/// Goes round the choices, so that every one is used.
pub fn nth<T: Copy>(member: usize, choices: &[T]) -> T {
    choices[member % choices.len()]
}
