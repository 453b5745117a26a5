//! From the winners to a dense map: check, vote, fill, filter.

use super::cross::Crosses;
use super::search::SCALED_AREA;
use hcv::prelude::*;

/// In place of a candidate. It is above them all, so `min` passes over it.
const UNKNOWN: u16 = u16::MAX;
/// A vote counts if more than one pixel in this many has a candidate.
const QUORUM: u16 = 5;

/// Gives every pixel a candidate, which may be a fraction.
pub fn dense(winners: &Image<u32>, crosses: &Crosses, candidates: usize, step: usize) -> Image<f32> {
    let claims = claim::apply(winners.shape(), winners, &crosses.areas, step as i32);
    let checked = upheld::apply(winners, &claims, step as i32);
    let voted = vote(&checked, crosses, candidates);
    let filled = fill_leftwards::apply(&voted, &last_known::apply(&voted));
    smooth_down::apply(&smooth_across::apply(&median::apply(&filled)))
}

/// Each region votes bit by bit, which takes one sum for each bit where a histogram takes one for each candidate.
fn vote(checked: &Image<u16>, crosses: &Crosses, candidates: usize) -> Image<u16> {
    let Shape { width, height, .. } = checked.shape();
    let bits = candidates.next_power_of_two().ilog2() as usize;
    let tallies = crosses.sum(&ballot::apply([width, height, (1 + bits).div_ceil(2)], checked));
    adopt::apply(checked, &majorities::apply(&tallies, &crosses.areas), (candidates - 1) as u16)
}

/// Counts pairs of the right view's columns.
#[helper]
fn matched_column(candidate: u16, step: i32, p: Pos) -> i32 {
    (2 * p.x - candidate as i32 * step) >> 1
}

/// Each pixel of the right view goes to the left one that matches it at the least mean cost.
#[mapreduce(min, by_key)]
fn claim(winner: u32, area: u32, #[param] step: i32, p: Pos) -> (u32, u32) {
    let (cost, candidate) = (winner >> 16, winner as u16);
    let mean = (cost as f32 * SCALED_AREA as f32 / area.min(SCALED_AREA) as f32) as u32;
    let x = matched_column(candidate, step, p);
    let target = if x < 0 { u32::MAX } else { (p.y * p.width + x) as u32 };
    (target, (mean << 16) | candidate as u32)
}

/// A pixel that loses its claim is occluded or mismatched.
#[map]
fn upheld(winner: u32, claims: Table<u32>, #[param] step: i32, p: Pos) -> u16 {
    let candidate = winner as u16;
    let x = matched_column(candidate, step, p);
    if ((claims.at(x, p.y) as u16).abs_diff(candidate) as i32 * step <= 1) & (x >= 0) { candidate } else { UNKNOWN }
}

/// A question passes where its mean is above 1. Question 0 is the quorum, and the others are the bits of a Gray code,
/// in which neighbouring candidates differ in one bit and so cannot add up to a third.
#[helper]
fn answer(candidate: u16, question: i32) -> u16 {
    let (yes, abstention) = if question == 0 { (QUORUM, 0) } else { (2, 1) };
    let bits = ((candidate ^ (candidate >> 1)) << 1) | 1;
    let cast = if bits & (1 << question) != 0 { yes } else { 0 };
    if candidate == UNKNOWN { abstention } else { cast }
}

#[map]
fn ballot(checked: Table<u16>, p: Pos) -> u16 {
    let candidate = checked.at(p.x, p.y);
    answer(candidate, 2 * p.z) | answer(candidate, 2 * p.z + 1) << 8
}

#[mapreduce(sum, axis = z)]
fn majorities(tallies: u32, areas: Table<u32>, p: Pos) -> u16 {
    let area = areas.at(p.x, p.y);
    ((tallies & 0xffff > area) as u16 + 2 * (tallies >> 16 > area) as u16) << (2 * p.z)
}

/// A pixel keeps its own candidate if the vote is next to it, as on a slope.
#[map]
fn adopt(own: u16, majorities: u16, #[param] last: u16) -> u16 {
    let mut elected = majorities >> 1;
    for shift in [1, 2, 4, 8] {
        elected ^= elected >> shift;
    }
    if majorities & 1 == 0 || own.abs_diff(elected) <= 1 { own } else { elected.min(last) }
}

#[scan(axis = x, init = UNKNOWN)]
fn last_known(last: u16, candidate: u16) -> (u16, u16) {
    let last = if candidate == UNKNOWN { last } else { candidate };
    (last, last)
}

/// What one view cannot see is background, so a gap takes the farther of its two ends.
#[scan(axis = x, init = UNKNOWN, rev)]
fn fill_leftwards(next: u16, candidate: u16, last: u16) -> (u16, u16) {
    let next = if candidate == UNKNOWN { next } else { candidate };
    let farther = next.min(last);
    (next, if farther == UNKNOWN { 0 } else { farther })
}

#[stencil(radius = 1)]
fn median(w: Window<u16>) -> f32 {
    let mut values: [u16; 9] = std::array::from_fn(|i| w.at(i as i32 % 3 - 1, i as i32 / 3 - 1));
    values.sort_unstable();
    values[4] as f32
}

/// The mean of the neighbours on the same surface, which turns the terraces on a slope into fractions.
#[helper]
fn surface_mean(w: Window<f32>, dx: i32, dy: i32) -> f32 {
    let (mut sum, mut count) = (0.0, 0.0);
    for k in -3..=3 {
        let neighbour = w.at(k * dx, k * dy);
        let is_near = (neighbour - w.center()).abs() <= 1.0;
        sum += if is_near { neighbour } else { 0.0 };
        count += if is_near { 1.0 } else { 0.0 };
    }
    sum / count
}

#[stencil(radius = (3, 0))]
fn smooth_across(w: Window<f32>) -> f32 {
    surface_mean(w, 1, 0)
}

#[stencil(radius = (0, 3))]
fn smooth_down(w: Window<f32>) -> f32 {
    surface_mean(w, 0, 1)
}
