//! Writes simulated echoes.

use crate::input::{self, Scanner};
use app_support::check_files;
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
    let paths = ["echoes.npy", "geometry.toml"].map(|name| options.output.join(input::labelled(name, true)));
    check_files(&options.scanner.geometry, &paths)?;
    let mut outputs = input::create_all(&options.output, &paths)?;
    let points = if options.points.is_empty() { phantom::phantom(&geometry.volume)? } else { options.points.clone() };
    let scan = simulate(&geometry, points)?;
    npy::write_echoes(&mut outputs[0], &scan).map_err(input::unwritten(&paths[0]))?;
    outputs[1].write_all(toml::to_string(&scan.geometry)?.as_bytes()).map_err(input::unwritten(&paths[1]))?;
    input::commit_all(outputs, &paths)
}
