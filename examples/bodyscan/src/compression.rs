//! Range compression: turns each antenna's sweep into a profile of what it saw at each range.
//!
//! Back-projection reads a profile once for each voxel and antenna, billions of times, so all else is done here. A
//! profile is indexed by the *square* of the range and includes the carrier, which leaves the reader no root and no sine.

use crate::geometry::{Geometry, Sweep};
use crate::{Complex, Result, phasor, times};
use hcv::prelude::*;
use std::f64::consts::TAU;

/// Within a bin a profile is taken for a line. At the nearest range and the highest frequency that is off by 2.3% RMS,
/// and by a quarter of that at twice the range.
const BINS_PER_CYCLE: f64 = 8.0;
/// The envelope's samples for each cell of range resolution. Interpolating them loses 0.1%.
const ENVELOPE_OVERSAMPLING: f64 = 16.0;
/// Beyond it an `f32` no longer places a squared range within its bin.
const LARGEST_SQUARE: f64 = (1 << 20) as f64;
/// A line through the points this far to each side of a bin's centre has nearly the least squared error in the bin.
const GAUSS_NODE: f32 = 0.288_675_13;

/// How a profile is laid out. Bin `n` is centred on the range `r` with `(scale * r)² = first_square + n`.
pub struct Bins {
    /// Turns metres into the units of the bins.
    pub scale: f64,
    /// The first bin's squared range in those units.
    pub first_square: f64,
    /// The bins of one antenna.
    pub count: usize,
    /// The least and the greatest range from any antenna to the volume.
    span: [f64; 2],
}

/// Profiles without their carrier, one row for each antenna. They vary slowly, so few samples describe them.
pub struct Envelopes {
    /// The real and the imaginary parts, at even steps of range.
    pub samples: (Image<f32>, Image<f32>),
    /// The first sample's range, and the step.
    pub axis: [f32; 2],
    /// The carrier's phase for each metre of range.
    pub carrier: f32,
}

impl Bins {
    /// Fails if the volume is too near the antennas, or reaches too far.
    pub fn of(Geometry { sweep, aperture, volume, .. }: &Geometry) -> Result<Bins> {
        let ranges = aperture.antennas(1).into_iter().map(|(_, place)| volume.ranges(place));
        let [near, far] = ranges.fold([f64::INFINITY, 0.0], |all, own| [all[0].min(own[0]), all[1].max(own[1])]);
        let cycle = TAU / sweep.phase_per_metre((sweep.steps - 1) as f64);
        if near < 2.0 * cycle {
            return Err(format!("an antenna is in the volume, or within a wavelength of it: {near:.4} m away").into());
        }
        let scale = (BINS_PER_CYCLE / (2.0 * near * cycle)).sqrt();
        let [first_square, last_square] = [near, far].map(|range| (scale * range).powi(2));
        if last_square > LARGEST_SQUARE {
            return Err(format!(
                "ranges from {near:.3} to {far:.3} m are past the limit at these frequencies: \
                 use a smaller volume, or a wider gap before it; lengths are in metres"
            )
            .into());
        }
        Ok(Bins { scale, first_square, count: (last_square - first_square).ceil() as usize + 1, span: [near, far] })
    }
}

/// `echoes` has a row of frequencies for each antenna. An envelope's peak is 1 for a point that reflects all.
pub fn envelopes(echoes: &Image<Complex>, sweep: &Sweep, bins: &Bins) -> Envelopes {
    let ([near, far], steps) = (bins.span, sweep.steps as f64);
    let spacing = TAU / (sweep.phase_step() * steps * ENVELOPE_OVERSAMPLING);
    let (count, axis) = (((far - near) / spacing) as usize + 4, [(near - spacing) as f32, spacing as f32]);
    let samples = matched_filter::apply([count, echoes.shape().height], echoes, axis, sweep.phase_step() as f32);
    Envelopes { samples, axis, carrier: sweep.phase_per_metre((steps - 1.0) / 2.0) as f32 }
}

/// The antennas' bins, one after another in a single row, which is the cheapest to read from. Each bin holds a line
/// for [`sample`].
pub fn profiles(Envelopes { samples: (re, im), axis, carrier }: &Envelopes, bins: &Bins) -> Image<u64> {
    let squares = [bins.first_square as f32, bins.scale.powi(-2) as f32];
    modulate::apply([bins.count * re.shape().height, 1], re, im, bins.count as i32, *axis, *carrier, squares)
}

#[map]
fn matched_filter(p: Pos, echoes: Table<Complex>, #[param] axis: [f32; 2], #[param] phase_step: f32) -> (f32, f32) {
    let angle = (p.x as f32).mul_add(axis[1], axis[0]) * phase_step;
    let (cos, sin) = phasor(angle);
    // The sum over the frequencies is a polynomial in that phasor.
    let (mut re, mut im) = (0.0f32, 0.0f32);
    for step in (0..echoes.width()).rev() {
        let echo = echoes.at(step, p.y);
        (re, im) = (re.mul_add(cos, im.mul_add(-sin, echo[0])), re.mul_add(sin, im.mul_add(cos, echo[1])));
    }
    let gain = 1.0 / echoes.width() as f32;
    times((gain * re, gain * im), phasor(-0.5 * (echoes.width() - 1) as f32 * angle))
}

/// `squares` is the first bin's squared range in bins, and a bin's width in square metres.
#[map]
fn modulate(
    p: Pos,
    re: Table<f32>,
    im: Table<f32>,
    #[param] bins: i32,
    #[param] axis: [f32; 2],
    #[param] carrier: f32,
    #[param] squares: [f32; 2],
) -> u64 {
    // Unlike integer division, this has a vector instruction.
    let antenna = ((p.x as f64 + 0.5) * (1.0 / bins as f64)) as i32;
    let centre = squares[0] + (p.x - antenna * bins) as f32;
    let first = (((centre * squares[1]).sqrt() - axis[0]) / axis[1]) as i32;
    let start = (re.at(first, antenna), im.at(first, antenna));
    let step = (re.at(first + 1, antenna) - start.0, im.at(first + 1, antenna) - start.1);
    let (mut value_re, mut value_im, mut slope_re, mut slope_im) = (0.0, 0.0, 0.0, 0.0);
    let mut side = -1.0f32;
    // The line goes through the node on each side.
    while side <= 1.0 {
        let range = (side.mul_add(GAUSS_NODE, centre) * squares[1]).sqrt();
        let share = (range - axis[0]) / axis[1] - first as f32;
        let envelope = (share.mul_add(step.0, start.0), share.mul_add(step.1, start.1));
        let (echo_re, echo_im) = times(envelope, phasor(carrier * range));
        value_re += 0.5 * echo_re;
        value_im += 0.5 * echo_im;
        slope_re += side * (0.5 / GAUSS_NODE) * echo_re;
        slope_im += side * (0.5 / GAUSS_NODE) * echo_im;
        side += 2.0;
    }
    (packed(value_im, slope_im) as u64) << 32 | packed(value_re, slope_re) as u64
}

/// The low half is the top of the slope's `f32`, and the whole is the `f32` nearest to `value` that ends so. Each is
/// within 0.4%, and unpacking takes one shift.
#[helper]
fn packed(value: f32, slope: f32) -> u32 {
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
