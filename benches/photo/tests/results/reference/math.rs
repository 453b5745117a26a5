//! The bits of these functions are hcv's own, so each comes from a kernel of one operation.

use crate::check::CPU;
use crate::grid::Grid;
use hcv::prelude::*;

#[map]
fn exp_of(v: f32) -> f32 {
    v.exp()
}

#[map]
fn exp2_of(v: f32) -> f32 {
    v.exp2()
}

#[map]
fn power_of(v: f32, #[param] exponent: f32) -> f32 {
    v.powf(exponent)
}

fn through(values: &Grid<f32>, kernel: impl Fn(&Image<f32>) -> Image<f32>) -> Grid<f32> {
    let result = kernel(&values.image());
    CPU.eval(&result).unwrap();
    Grid { size: values.size, pixels: result.into_vec().unwrap() }
}

pub fn exp(values: &Grid<f32>) -> Grid<f32> {
    through(values, exp_of::apply)
}

pub fn exp2(value: f32) -> f32 {
    through(&Grid::new([1, 1], |_, _| value), exp2_of::apply).at(0, 0)
}

pub fn powf(values: &Grid<f32>, exponent: f32) -> Grid<f32> {
    through(values, |image| power_of::apply(image, exponent))
}
