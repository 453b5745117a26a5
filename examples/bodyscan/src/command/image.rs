//! Images one scan.

use crate::input::{self, Scanner};
use app_support::{check_files, say};
use bodyscan::geometry::Grid;
use bodyscan::scan::Knobs;
use bodyscan::views::Views;
use bodyscan::{Result, npy};
use hcv::Runtime;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

pub const THRESHOLD_DB: f32 = 20.0;

#[derive(clap::Args)]
pub struct Options {
    /// Complex echoes in a .npy file, by row, column and frequency [default: a simulated body]
    #[arg(requires = "geometry")]
    echoes: Option<PathBuf>,
    #[command(flatten)]
    scanner: Scanner,
    /// The folder for the projection, the depth map, the point cloud and the volume.
    #[arg(short, long, value_name = "FOLDER", default_value = "scan")]
    output: PathBuf,
    /// The distance between voxels [default: the geometry's]
    #[arg(long, value_name = "METRES")]
    pitch: Option<f64>,
    /// Uses one antenna position in this many.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    subsample: u16,
    /// How far below the brightest voxel a surface may be.
    #[arg(long, value_name = "DB", default_value_t = THRESHOLD_DB, value_parser = decibels)]
    threshold: f32,
    /// Also prints how the work is fused, tuned and placed.
    #[arg(long)]
    explain: bool,
}

fn decibels(text: &str) -> Result<f32> {
    Ok(Some(text.parse()?).filter(|level| (0.0..=255.0).contains(level)).ok_or("a threshold is from 0 to 255")?)
}

pub fn run(options: &Options) -> Result {
    let geometry = options.scanner.read()?;
    let knobs = Knobs { pitch: options.pitch.unwrap_or(geometry.volume.pitch), subsample: options.subsample.into() };
    let [width, height, depth] = geometry.volume.grid(knobs.pitch)?.size;
    let is_simulated = options.echoes.is_none() || geometry.simulated;
    let names = ["projection.png", "depth.pfm", "points.ply", "volume.npy"];
    let paths = names.map(|name| options.output.join(input::labelled(name, is_simulated)));
    check_files(options.echoes.iter().chain(&options.scanner.geometry), &paths)?;
    let scan = input::load(options.echoes.as_deref(), &geometry)?;
    let mut outputs = input::create_all(&options.output, &paths)?;

    let start = Instant::now();
    let volume = scan.reconstruct(knobs)?;
    let views = Views::of(&volume, options.threshold);
    let results = (&volume.voxels, &views.projection, &views.depth, &views.surfaces);
    if options.explain {
        say(Runtime::global()?.explain(results)?);
    }
    hcv::eval(results)?;
    let surfaces = views.surfaces.pixels()?;
    say(format_args!("{width}x{height}x{depth} voxels of {} m in {:.2?}", knobs.pitch, start.elapsed()));
    outputs[0].write_picture(&views.projection)?;
    outputs[1].write_picture(&views.depth)?;
    write_points(&mut outputs[2], surfaces, &volume.grid, is_simulated).map_err(input::unwritten(&paths[2]))?;
    npy::write_volume(&mut outputs[3], &volume).map_err(input::unwritten(&paths[3]))?;
    input::commit_all(outputs, &paths)
}

/// PLY, with a vertex for each voxel that is not 0.
fn write_points(mut out: impl Write, surfaces: &[f32], grid: &Grid, is_simulated: bool) -> Result {
    let points = || surfaces.iter().enumerate().filter(|&(_, &strength)| strength > 0.0);
    let label = if is_simulated { "simulated, " } else { "" };
    writeln!(out, "ply\nformat ascii 1.0\ncomment {label}in metres\nelement vertex {}", points().count())?;
    writeln!(out, "property float x\nproperty float y\nproperty float z\nproperty float intensity\nend_header")?;
    for (voxel, strength) in points() {
        let [x, y, z] = grid.centre(voxel).map(|at| at as f32);
        writeln!(out, "{x} {y} {z} {strength}")?;
    }
    Ok(())
}
