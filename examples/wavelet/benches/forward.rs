//! Times two levels of the forward transform on the device that `HCV_DEVICE` names, beside a copy and PyWavelets.

use clap::Parser;
use hcv::prelude::*;
use hcv::{Evaluate, Runtime};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use wavelet::transform::forward;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const LEVELS: usize = 2;
const RUNS: usize = 21;

#[derive(Parser)]
struct Options {
    /// The width and height.
    #[arg(long, default_value_t = 512)]
    side: usize,
    #[arg(long, default_value_t = 64)]
    frames: usize,
    /// A Python with PyWavelets, to time it on the same volume and check every coefficient.
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[map]
fn noise(p: Pos) -> f32 {
    let seed = ((p.z * p.height + p.y) * p.width + p.x) as u32;
    ((seed.wrapping_mul(0x9e37_79b9) >> 7 ^ seed).wrapping_mul(0x85eb_ca6b) >> 24) as f32
}

#[map]
fn copy(v: f32) -> f32 {
    v
}

fn median_ms<R: Evaluate>(record: impl Fn() -> R) -> Result<f64> {
    let time = |_| {
        let (start, work) = (Instant::now(), record());
        hcv::eval(&work)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    // The first builds its programs.
    let mut times = (0..=RUNS).map(time).collect::<Result<Vec<_>>>()?.split_off(1);
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}

/// Gives its milliseconds, and the largest difference over the largest coefficient.
fn ask_pywavelets(python: &Path, volume: &Image<f32>) -> Result<(f64, f64)> {
    let mut file = tempfile::NamedTempFile::new()?;
    for image in [volume.clone()].into_iter().chain(forward(volume, LEVELS)) {
        std::io::Write::write_all(&mut file, bytemuck::cast_slice(image.pixels()?))?;
    }
    let Shape { width, height, depth } = volume.shape();
    let mut peer = Command::new(python);
    peer.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peer.py")).arg(file.path());
    let output = peer.args([LEVELS, depth, height, width].map(|number| number.to_string())).output()?;
    let text = String::from_utf8(output.stdout)?;
    let (ms, error) = text.trim().split_once(' ').ok_or_else(|| String::from_utf8_lossy(&output.stderr))?;
    Ok((ms.parse()?, error.parse()?))
}

fn main() -> Result {
    let (Options { side, frames, python, .. }, runtime) = (Options::parse(), Runtime::global()?);
    let volume = noise::apply([side, side, frames]);
    runtime.eval(&volume)?;
    let transform = || forward(&volume, LEVELS);

    let first_pick = median_ms(transform)?;
    println!("{}", runtime.explain(&transform())?);
    runtime.tune(&transform())?;
    runtime.tune(&copy::apply(&volume))?;
    let (tuned, copied) = (median_ms(transform)?, median_ms(|| copy::apply(&volume))?);
    println!("{}", runtime.explain(&transform())?);

    let peer = python.map(|python| ask_pywavelets(&python, &volume)).transpose()?;
    // Each level reads and writes an eighth of what the one before did.
    let passes: f64 = (0..LEVELS).map(|level| 0.125f64.powi(level as i32)).sum();
    println!("copy        {copied:8.3} ms");
    for (name, ms) in [("first pick", first_pick), ("tuned", tuned)] {
        let ratio = peer.map(|(peer, _)| format!(", {:.1}x PyWavelets", peer / ms)).unwrap_or_default();
        println!("{name:11} {ms:8.3} ms: {:.0}% of copy speed{ratio}", 100.0 * passes * copied / ms);
    }
    if let Some((ms, error)) = peer {
        println!("PyWavelets  {ms:8.3} ms; the coefficients differ by {error:.1e} of the largest at most");
    }
    Ok(())
}
