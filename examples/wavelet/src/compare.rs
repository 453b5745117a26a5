//! `wavelet compare`.

use crate::Result;
use crate::files::{self, is_standard, reading};
use crate::group::{check_layout, peak, plane_shapes, planes_of};
use app_support::say;
use hcv::prelude::*;
use hcv_io::y4m::Header;
use std::path::Path;
use wavelet::transform::samples;

#[mapreduce(sum)]
fn squared_error(a: u16, b: u16) -> u64 {
    let difference = a.abs_diff(b) as u32;
    (difference * difference) as u64
}

fn describe(video: &Header) -> String {
    format!("{} {:?} of {} bits", video.shape(), video.chroma(), video.bits())
}

pub fn run(first: &Path, second: &Path) -> Result {
    if is_standard(first) && is_standard(second) {
        return Err("only one of the videos can be the standard input".into());
    }
    let (mut a, mut b) = (files::open_video(first)?, files::open_video(second)?);
    let (video, names) = (a.header().clone(), [first, second].map(Path::display));
    if let [one, other] = [&video, b.header()].map(describe)
        && one != other
    {
        return Err(format!("{} is {one}, but {} is {other}", names[0], names[1]).into());
    }
    check_layout(&video)?;

    let mut frames = 0;
    let mut next_pair = || match (a.read_frame().map_err(reading(first))?, b.read_frame().map_err(reading(second))?) {
        (Some(a), Some(b)) => {
            frames += 1;
            Ok(Some((a, b)))
        }
        (None, None) if frames > 0 => Ok(None),
        (None, None) => Err("the videos have no frames".into()),
        (a, _) => {
            Err(format!("{} ends after {frames} frames, and the other goes on", names[usize::from(a.is_some())]).into())
        }
    };
    let errors =
        app_support::try_stream(std::iter::from_fn(|| next_pair().transpose()), |pair: Result<_>| -> Result<_> {
            let (a, b) = pair?;
            Ok(Vec::from_iter(planes_of(&a).zip(planes_of(&b)).map(|(a, b)| squared_error::apply(a, b))))
        });
    let mut totals = [0.0; 3];
    for planes in errors {
        for (total, plane) in totals.iter_mut().zip(planes?) {
            *total += plane.get()? as f64;
        }
    }

    let counts = Vec::from_iter(plane_shapes(&video, frames).into_iter().map(samples));
    let planes = ["Y", "Cb", "Cr"].into_iter().zip(totals).zip(counts.iter().copied());
    for ((name, error), count) in planes.chain([(("all", totals.iter().sum()), counts.iter().sum())]) {
        let decibels = 10.0 * (f64::from(peak(&video)).powi(2) * count as f64 / error).log10();
        say(format_args!("PSNR {name:3} {decibels:6.2} dB"));
    }
    Ok(())
}
