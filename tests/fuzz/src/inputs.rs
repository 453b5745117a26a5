//! What a case leaves to each of its runs: shapes, borders and pixels. Equal seeds give equal draws.

use crate::twins::axes;
use fastrand::Rng;
use hcv::prelude::*;
use hcv_tests::plain::BORDERS;

#[derive(Clone)]
pub struct Inputs {
    pub shape: Shape,
    /// Whether the images come from sources.
    pub are_supplied: bool,
    dice: Rng,
    /// A border is part of an OpenCL program, so these draws are the same in every run of a case.
    borders: Rng,
}

pub trait Random: Pixel {
    fn random(dice: &mut Rng) -> Self;
}

/// Mostly small, so that arithmetic tells more than that it overflowed.
fn scalar<T: Scalar>(dice: &mut Rng) -> T {
    let edges = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-42, 1e-310, 1e30];
    match dice.usize(..256) {
        0 => edges[dice.usize(..edges.len())].cast(),
        1 => [T::MIN, T::MAX][dice.usize(..2)],
        // A derived zero or a 16-bit negation goes wrong only at these.
        2..10 => [0.0, -0.0, 32768.0, -32768.0][dice.usize(..4)].cast(),
        10..40 => (dice.i64(..) >> dice.u32(..64)).cast(),
        40..150 => dice.i32(-8..200).cast(),
        _ => (dice.f64() * 12.0 - 4.0).cast(),
    }
}

macro_rules! scalars {
    ($($ty:ty)+) => {$(
        impl Random for $ty {
            fn random(dice: &mut Rng) -> $ty {
                scalar(dice)
            }
        }
    )+};
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

impl<T: Scalar, const N: usize> Random for [T; N] {
    fn random(dice: &mut Rng) -> [T; N] {
        std::array::from_fn(|_| scalar(dice))
    }
}

// A few seeds do not call them all.
#[allow(dead_code)]
impl Inputs {
    pub fn new(seed: u64, dice: &mut Rng) -> Inputs {
        let shape = match dice.usize(..4) {
            0 => [dice.usize(1..10), dice.usize(1..10), dice.usize(1..4)],
            1 => [dice.usize(1..80), dice.usize(1..20), dice.usize(2..20)],
            2 => [dice.usize(64..330), dice.usize(1..12), 1],
            _ => [dice.usize(16..150), dice.usize(16..70), 1],
        };
        Inputs { shape: shape.into(), are_supplied: false, dice: dice.fork(), borders: Rng::with_seed(seed) }
    }

    pub fn image<T: Random>(&mut self) -> Image<T> {
        let image = Image::from_fn(self.shape, |_, _, _| T::random(&mut self.dice)).with_border(self.border());
        if self.are_supplied { hcv_tests::supplied(&image, None).0 } else { image }
    }

    pub fn border(&mut self) -> Border {
        let borders = [&BORDERS[..], &[Border::Constant(0.0), Border::Constant(-0.0)]].concat();
        borders[self.borders.usize(..borders.len())]
    }

    /// A shape that these factors upsample `shape` to.
    pub fn larger(&mut self, shape: Shape, factors: [usize; 3]) -> Shape {
        [0, 1, 2].map(|axis| axes(shape)[axis] * factors[axis] - self.dice.usize(..factors[axis])).into()
    }

    pub fn part_of(&mut self, shape: Shape) -> ([usize; 3], Shape) {
        let [origin, rest] = [(); 2].map(|()| axes(shape).map(|size| self.dice.usize(..size.div_ceil(3))));
        (origin, [0, 1, 2].map(|axis| axes(shape)[axis] - origin[axis] - rest[axis]).into())
    }
}
