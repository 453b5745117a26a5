//! A simulated clip: balls that bounce over a drifting checkerboard, with a little sensor noise.

use crate::Result;
use crate::files;
use crate::group::{Group, plane_shapes};
use hcv::prelude::*;
use hcv_io::y4m::{Chroma, Header};
use std::path::Path;

pub const SIZE: [usize; 2] = [640, 360];
pub const FRAMES: usize = 96;
const FRAMES_PAINTED_AT_ONCE: usize = 8;

/// Of the balls, which are a tenth of the frame's height in radius: the speed across and down, and Y, Cb and Cr.
const BALLS: [(f32, f32, [f32; 3]); 3] =
    [(0.011, 0.017, [80.0, 90.0, 220.0]), (0.007, 0.023, [200.0, 40.0, 145.0]), (0.019, 0.009, [60.0, 210.0, 110.0])];

/// Goes from 0 to 1 and back as `t` goes from 0 to 2.
#[helper]
fn bounce(t: f32) -> f32 {
    (t - 2.0 * (0.5 * t).round_ties_even()).abs()
}

#[map]
fn paint(p: Pos, #[param] plane: usize, #[param] first_frame: i32) -> u8 {
    let (x, y, t) = (p.x as f32 / p.height as f32, p.y as f32 / p.height as f32, (first_frame + p.z) as f32);
    let checks = (bounce(8.0 * x + 0.02 * t) - 0.5) * (bounce(8.0 * y) - 0.5);
    let mut v = if plane == 0 { 90.0 + 70.0 * y + (600.0 * checks).clamp(-25.0, 25.0) } else { 128.0 };
    for (ball, (across, down, colour)) in BALLS.into_iter().enumerate() {
        let dx = x - bounce(0.3 + across * t) * p.width as f32 / p.height as f32;
        let dy = y - bounce(0.6 * ball as f32 + down * t);
        v += (colour[plane] - v) * (15.0 - 1500.0 * (dx * dx + dy * dy)).clamp(0.0, 1.0);
    }
    let seed = (p.x + 4099 * p.y).wrapping_add((first_frame + p.z).wrapping_mul(16_777_619)) as u32;
    let noise = (seed.wrapping_mul(0x9e37_79b9) >> 7 ^ seed).wrapping_mul(0x85eb_ca6b) >> 30;
    (v + noise as f32 - 1.0) as u8
}

pub fn header(size: [usize; 2]) -> Result<Header> {
    Ok(Header::new(size, Chroma::C420, 8, (25, 1))?)
}

/// Pending.
pub fn groups(video: &Header, frames: usize, group: usize) -> impl Iterator<Item = Group> + use<> {
    let video = video.clone();
    (0..frames).step_by(group).map(move |first| {
        let shapes = plane_shapes(&video, group.min(frames - first)).into_iter().enumerate();
        Group::Narrow(shapes.map(|(plane, shape)| paint::apply(shape, plane, first as i32)).collect())
    })
}

pub fn write(output: &Path, size: [usize; 2], frames: usize) -> Result {
    let video = header(size)?;
    files::write_video(output, &video, groups(&video, frames, FRAMES_PAINTED_AT_ONCE).map(Ok), drop)
}
