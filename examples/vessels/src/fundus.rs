//! Colour photographs, whose round field of view has a rim that would pass for a vessel.

use crate::contrast::{is_corner, is_data};
use crate::pipeline::{Settings, vesselness};
use hcv::prelude::*;
use hcv_vision::{erode, threshold};

/// The surround is darker than this share of the brightest red.
const SURROUND: f32 = 0.15;
/// How many of the largest sigma the rim's response reaches.
const RIM: f32 = 3.0;

/// Blood absorbs green the most, and the whole field is red.
#[map]
fn red_and_green([red, green, _]: [f32; 3]) -> (f32, f32) {
    (red, green)
}

#[mapreduce(max)]
fn brightest(red: f32) -> f32 {
    if is_data(red) { red } else { f32::MIN }
}

#[mapreduce(min)]
fn darkest_corner(red: f32, p: Pos) -> f32 {
    if is_corner(p) { red } else { f32::NAN }
}

/// Below this, red is surround. There is none unless a corner is that dark, as one still is in a crop of the rim.
#[mapreduce(max)]
fn surround_level(#[param] corner: f32, #[param] brightest: f32) -> f32 {
    let level = SURROUND * brightest;
    if corner < level { level } else { f32::MIN }
}

#[map]
fn masked(response: f32, is_inside: u8) -> f32 {
    if is_inside == 0 { 0.0 } else { response }
}

/// The [`vesselness`] of the green channel, and 0 on and beyond the rim of the field of view.
pub fn fundus_vesselness(photo: &Image<[f32; 3]>, settings: &Settings) -> Image<f32> {
    let (red, green) = red_and_green::apply(photo);
    let (widest, shape) = (settings.sigmas.iter().copied().fold(0.0, f32::max), photo.shape());
    let reach = |axis: usize, extent: usize| ((RIM * widest / settings.spacing[axis]).ceil() as usize).min(extent);
    let rim = [reach(0, shape.width), reach(1, shape.height)];
    let field = threshold(&red, &surround_level::apply([1, 1], &darkest_corner::apply(&red), &brightest::apply(&red)));
    masked::apply(&vesselness(&green, settings), &erode(&field, rim))
}
