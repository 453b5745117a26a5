//! The knobs and the frame as the explorer and the manager see them.

use crate::image::THRESHOLD_DB;
use app_support::say;
use bodyscan::Result;
use bodyscan::geometry::Geometry;
use bodyscan::scan::{Knobs, Scan};
use bodyscan::views::Views;
use hcv::Runtime;
use hcv::tradeoff::{Explorer, Setting};
use std::time::{Duration, Instant};

pub const ERROR: &str = "error %";
/// It is a multiple of the geometry's own.
const PITCH: &str = "pitch";
const SUBSAMPLE: &str = "subsample";

pub fn declare(explorer: Explorer) -> Explorer {
    explorer.knob(PITCH, [1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0]).knob(SUBSAMPLE, [1, 2, 3, 5, 8, 12, 18, 32])
}

pub fn of(setting: &Setting, geometry: &Geometry) -> Result<Knobs> {
    let (pitch, subsample) = (setting.get(PITCH)?, setting.get(SUBSAMPLE)?);
    if !(1.0..=u16::MAX.into()).contains(&subsample) || subsample.fract() != 0.0 {
        return Err(format!("{SUBSAMPLE} must be a whole number from 1 to {}, not {subsample}", u16::MAX).into());
    }
    Ok(Knobs { pitch: pitch * geometry.volume.pitch, subsample: subsample as usize })
}

fn views(scan: &Scan, setting: &Setting) -> Result<Views> {
    Ok(Views::of(&scan.reconstruct(of(setting, &scan.geometry)?)?, THRESHOLD_DB))
}

/// Prints how a frame would run.
pub fn explain(scan: &Scan, setting: &Setting) -> Result {
    let views = views(scan, setting)?;
    say(Runtime::global()?.explain((&views.projection, &views.depth))?);
    Ok(())
}

/// Times one frame: from echoes on the host to a projection and a depth map on the host.
pub fn frame(scan: &Scan, setting: &Setting) -> Result<(Views, Duration)> {
    let start = Instant::now();
    let views = views(scan, setting)?;
    hcv::eval((&views.projection, &views.depth))?;
    views.projection.pixels()?;
    views.depth.pixels()?;
    Ok((views, start.elapsed()))
}
