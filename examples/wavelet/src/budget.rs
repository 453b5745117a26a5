//! Leaves room among the kept coefficients for the lowest band, which holds the picture's brightness.

use crate::format::{Header, MOST_LEVELS};
use wavelet::transform::{band_shapes, samples};

/// The lowest band's share of a group's coefficients. It is larger where there are too few frames to halve.
fn lowest_share(frames: usize, levels: u8) -> f64 {
    let side = 1 << levels;
    let counts = Vec::from_iter(band_shapes([side, side, frames].into(), levels.into()).map(samples));
    counts[0] as f64 / counts.iter().sum::<usize>() as f64
}

fn leaves_room(keep: f64, frames: usize, levels: u8) -> bool {
    keep >= 2.0 * lowest_share(frames, levels)
}

pub fn usual_levels(keep: f64, frames: usize) -> u8 {
    (2..MOST_LEVELS).find(|&levels| leaves_room(keep, frames, levels)).unwrap_or(MOST_LEVELS)
}

/// The share to keep in a group of `frames`. A short last one must not lose a picture that the others keep.
pub fn kept_in(frames: usize, &Header { keep, levels, frames_in_group, .. }: &Header) -> f64 {
    let others_keep_it = leaves_room(keep, frames_in_group as usize, levels);
    if others_keep_it { keep.max(1.5 * lowest_share(frames, levels)) } else { keep }
}
