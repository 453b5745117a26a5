//! Writes simulated echoes.

use crate::input::{self, Scanner};
use bodyscan::geometry::LARGEST_NUMBER;
use bodyscan::simulation::{Scatterer, simulate};
use bodyscan::{Result, npy, phantom};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    scanner: Scanner,
    /// A point that reflects all, in metres; it may be repeated [default: a body with a hidden object]
    #[arg(long = "point", value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    points: Vec<Scatterer>,
    /// The folder for the echoes and their geometry.
    #[arg(short, long, value_name = "FOLDER", default_value = "scan")]
    output: PathBuf,
}

fn point(text: &str) -> Result<Scatterer> {
    match text.split(',').map(|part| Ok(part.trim().parse()?)).collect::<Result<Vec<f32>>>()?[..] {
        [x, y, z] if [x, y, z].iter().all(|at| at.abs() <= LARGEST_NUMBER as f32) => Ok([x, y, z, 1.0]),
        _ => Err(format!("a point is three numbers within ±{LARGEST_NUMBER}").into()),
    }
}

pub fn run(options: &Options) -> Result {
    let geometry = options.scanner.read()?;
    let paths = input::output_paths(&options.output, ["echoes.npy", "geometry.toml"], true, &options.scanner.geometry)?;
    let points = if options.points.is_empty() { phantom::phantom(&geometry.volume)? } else { options.points.clone() };
    let scan = simulate(&geometry, points)?;
    let description = toml::to_string(&scan.geometry)?;
    input::write_all(&paths, [&|out| npy::write_echoes(out, &scan), &|out| Ok(out.write_all(description.as_bytes())?)])
}
