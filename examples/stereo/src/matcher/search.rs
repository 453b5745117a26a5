//! Finds the cheapest candidate for each pixel, one slab of candidates at a time.

use super::Settings;
use super::cost::Features;
use super::cross::Crosses;
use hcv::prelude::*;

const SLAB_BITS: u32 = 5;
/// The candidates whose costs exist at once.
const SLAB: usize = 1 << SLAB_BITS;
/// A region's cost is scaled down to that of this many pixels, which leaves a `u16` room for a place in the slab.
pub const SCALED_AREA: u32 = 32;

/// Each pixel holds its region's scaled cost in its high half, and the candidate in its low half.
pub fn winners(features: &Features, crosses: &Crosses, candidates: usize, settings: &Settings) -> Image<u32> {
    let weights = weight::apply(&crosses.areas);
    let slab = |first: usize| {
        let costs = features.costs(first, SLAB.min(candidates - first), settings);
        numbered::apply(&cheapest::apply(&crosses.sum(&costs), &weights), first as u32)
    };
    (SLAB..candidates).step_by(SLAB).fold(slab(0), |best, first| merge::apply(&slab(first), &best))
}

/// In 65,536ths, and just under 1 for a small region.
#[map]
fn weight(area: u32) -> u16 {
    (65_536.0 * SCALED_AREA as f32 / area as f32) as u16
}

/// The candidate's place in the slab lies below the cost, so the least value names the cheapest.
#[mapreduce(min, axis = z)]
fn cheapest(sums: u32, weights: Table<u16>, p: Pos) -> u16 {
    let weight = weights.at(p.x, p.y) as u32;
    let (even, odd) = ((((sums & 0xffff) * weight) >> 16) as u16, (((sums >> 16) * weight) >> 16) as u16);
    (even << SLAB_BITS).min(odd << SLAB_BITS | 1) | (2 * p.z) as u16
}

#[map]
fn numbered(cheapest: u16, #[param] first: u32) -> u32 {
    let (cost, place) = (cheapest as u32 >> SLAB_BITS, cheapest as u32 % SLAB as u32);
    (cost << 16) | (first + place)
}

/// The winners so far come as a table, which fusion does not cross. So the slabs run in turn, and memory does not grow
/// with the range.
#[map]
fn merge(winner: u32, so_far: Table<u32>, p: Pos) -> u32 {
    so_far.at(p.x, p.y).min(winner)
}
