//! Range compression: turns each antenna's sweep into a profile of what it saw at each range.
//!
//! Back-projection reads a profile once for each voxel and antenna, billions of times, so all else is done here. A
//! profile is indexed by the *square* of the range and includes the carrier, which leaves the reader no root and no sine.

use crate::geometry::{Sweep, Volume};
use crate::{Complex, Result, phasor, times};
use hcv::prelude::*;
use std::f64::consts::TAU;

/// Within a bin a profile is taken for a line. At the nearest range and the highest frequency that is off by 2.3% RMS,
/// and by a quarter of that at twice the range.
const BINS_PER_CYCLE: f64 = 8.0;
/// The envelope's samples for each cell of range resolution. Interpolating them loses 0.1%.
const ENVELOPE_OVERSAMPLING: f64 = 16.0;
/// The profiles then take 1 GiB.
const MOST_BINS: f64 = (1 << 27) as f64;
/// Beyond it an `f32` no longer places a squared range within its bin.
const LARGEST_SQUARE: f64 = (1 << 20) as f64;
/// A line through the points this far to each side of a bin's centre has nearly the least squared error in the bin.
const GAUSS_NODE: f32 = 0.288_675_13;

/// One row for each antenna. Bin `n` is centred on the range `r` with `(scale * r)² = first_square + n`.
pub struct Profiles {
    /// In each bin, a line that [`sample`] reads.
    pub lines: Image<u64>,
    /// Turns metres into the units of the bins.
    pub scale: f64,
    /// The first bin's squared range in those units.
    pub first_square: f64,
}

/// Profiles without their carrier, one row for each antenna. They vary slowly, so few samples describe them.
pub struct Envelopes {
    /// The samples, at even steps of range.
    pub samples: Image<Complex>,
    /// The first sample's range, and the step.
    pub axis: [f32; 2],
    /// The carrier's phase for each metre of range.
    pub carrier: f32,
}

/// The least and the greatest range from any of the antennas to the volume.
pub fn span(volume: &Volume, antennas: &[[f64; 3]]) -> [f64; 2] {
    let ranges = antennas.iter().map(|&antenna| volume.ranges(antenna));
    ranges.fold([f64::INFINITY, 0.0], |[near, far], [own_near, own_far]| [near.min(own_near), far.max(own_far)])
}

/// `echoes` has a row of frequencies for each antenna. The sum over all antennas is 1 for a point that reflects all.
pub fn envelopes(echoes: &Image<Complex>, sweep: &Sweep, [near, far]: [f64; 2]) -> Envelopes {
    let (antennas, steps) = (echoes.shape().height, sweep.steps as f64);
    let spacing = TAU / (sweep.phase_step() * steps * ENVELOPE_OVERSAMPLING);
    let (count, axis) = (((far - near) / spacing) as usize + 4, [(near - spacing) as f32, spacing as f32]);
    let gain = (1.0 / (steps * antennas as f64)) as f32;
    let samples = matched_filter::apply([count, antennas], echoes, axis, sweep.phase_step() as f32, gain);
    Envelopes { samples, axis, carrier: sweep.phase_per_metre((steps - 1.0) / 2.0) as f32 }
}

/// Fails at once if the profiles over this span of ranges would be too large.
pub fn compress(echoes: &Image<Complex>, sweep: &Sweep, [near, far]: [f64; 2]) -> Result<Profiles> {
    let cycle = TAU / sweep.phase_per_metre((sweep.steps - 1) as f64);
    if near < 2.0 * cycle {
        return Err(format!("an antenna is inside the volume or within a wavelength of it: {near:.4} m away").into());
    }
    let scale = (BINS_PER_CYCLE / (2.0 * near * cycle)).sqrt();
    let [first_square, last_square] = [near, far].map(|range| (scale * range).powi(2));
    let (bins, antennas) = ((last_square - first_square).ceil() + 1.0, echoes.shape().height);
    if last_square > LARGEST_SQUARE || bins * antennas as f64 > MOST_BINS {
        return Err(format!(
            "ranges from {near:.3} to {far:.3} m are past the limit for {antennas} antennas at these frequencies: \
             use a smaller volume, a wider gap before it, or fewer antennas; lengths are in metres"
        )
        .into());
    }
    let Envelopes { samples, axis, carrier } = envelopes(echoes, sweep, [near, far]);
    let squares = [first_square as f32, scale.powi(-2) as f32];
    let lines = modulate::apply([bins as usize, antennas], &samples, axis, carrier, squares);
    Ok(Profiles { lines, scale, first_square })
}

#[map]
fn matched_filter(
    p: Pos,
    echoes: Table<Complex>,
    #[param] axis: [f32; 2],
    #[param] phase_step: f32,
    #[param] gain: f32,
) -> Complex {
    let angle = (p.x as f32).mul_add(axis[1], axis[0]) * phase_step;
    let [cos, sin] = phasor(angle);
    // The sum over the frequencies is a polynomial in that phasor.
    let (mut re, mut im) = (0.0f32, 0.0f32);
    for step in (0..echoes.width()).rev() {
        let echo = echoes.at(step, p.y);
        (re, im) = (re.mul_add(cos, im.mul_add(-sin, echo[0])), re.mul_add(sin, im.mul_add(cos, echo[1])));
    }
    times([gain * re, gain * im], phasor(-0.5 * (echoes.width() - 1) as f32 * angle))
}

/// `squares` is the first bin's squared range in bins, and a bin's width in square metres.
#[map]
fn modulate(
    p: Pos,
    envelopes: Table<Complex>,
    #[param] axis: [f32; 2],
    #[param] carrier: f32,
    #[param] squares: [f32; 2],
) -> u64 {
    let centre = squares[0] + p.x as f32;
    let (near, far) = (((centre - GAUSS_NODE) * squares[1]).sqrt(), ((centre + GAUSS_NODE) * squares[1]).sqrt());
    let (near_at, far_at) = ((near - axis[0]) / axis[1], (far - axis[0]) / axis[1]);
    let first = (0.5 * (near_at + far_at)).floor();
    let (before, after) = (envelopes.at(first as i32, p.y), envelopes.at(first as i32 + 1, p.y));
    let a = times(between(before, after, near_at - first), phasor(carrier * near));
    let b = times(between(before, after, far_at - first), phasor(carrier * far));
    (line_through(a[1], b[1]) as u64) << 32 | line_through(a[0], b[0]) as u64
}

#[helper]
fn between(a: Complex, b: Complex, share: f32) -> Complex {
    [share.mul_add(b[0] - a[0], a[0]), share.mul_add(b[1] - a[1], a[1])]
}

/// Packs the line through the values at the two nodes. The low half is the top of the slope's `f32`, and the whole is
/// the `f32` nearest to the centre's value that ends so. Each is within 0.4%, and unpacking takes one shift.
#[helper]
fn line_through(near: f32, far: f32) -> u32 {
    let (value, slope) = (0.5 * (near + far), (far - near) * (0.5 / GAUSS_NODE));
    let low = (slope.to_bits() + 0x8000) >> 16;
    let size = (value.abs().to_bits() + 0x8000).saturating_sub(low) & 0x7fff_0000;
    value.to_bits() & 0x8000_0000 | size | low
}

/// A profile's value at `offset` bins from the centre of the bin that holds `line`.
#[helper]
pub fn sample(line: u64, offset: f32) -> Complex {
    let (re, im) = (line as u32, (line >> 32) as u32);
    [
        f32::from_bits(re << 16).mul_add(offset, f32::from_bits(re)),
        f32::from_bits(im << 16).mul_add(offset, f32::from_bits(im)),
    ]
}
