//! Where a scan comes from, and where results go.

use app_support::{Output, make_folder, say};
use bodyscan::geometry::{Geometry, SAMPLE};
use bodyscan::scan::Scan;
use bodyscan::{Result, npy, phantom, simulation};
use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Scanner {
    /// The description of the scanner, in TOML [default: a planar one with 4,096 antenna positions and 8 mm voxels]
    #[arg(short, long, value_name = "FILE")]
    pub geometry: Option<PathBuf>,
}

impl Scanner {
    pub fn read(&self) -> Result<Geometry> {
        self.geometry.as_deref().map_or_else(quick_sample, Geometry::read)
    }
}

/// An eighth of the sample's voxels, so that a first try is quick without a GPU.
fn quick_sample() -> Result<Geometry> {
    let mut geometry = Geometry::parse(SAMPLE)?;
    geometry.volume.pitch *= 2.0;
    Ok(geometry)
}

/// Reads echoes, or simulates the phantom.
pub fn load(echoes: Option<&Path>, geometry: &Geometry) -> Result<Scan> {
    let scan = match echoes {
        Some(path) => npy::read_scan(path, geometry)?,
        None => simulation::simulate(geometry, phantom::phantom(&geometry.volume)?)?,
    };
    let ([columns, rows], steps) = (geometry.aperture.size(), geometry.sweep.steps);
    let kind = if scan.geometry.simulated { "simulated echoes" } else { "echoes" };
    say(format_args!("{kind} from {columns}x{rows} antenna positions at {steps} frequencies"));
    Ok(scan)
}

/// The names of simulated results say so.
pub fn labelled(name: &str, is_simulated: bool) -> String {
    format!("{}{name}", if is_simulated { "simulated-" } else { "" })
}

/// Makes the folder and starts the files in it, so that one that cannot be written is known before the work.
pub fn create_all(folder: &Path, paths: &[PathBuf]) -> Result<Vec<Output>> {
    make_folder(folder)?;
    paths.iter().map(|path| Ok(Output::create(path)?)).collect()
}

/// Adds the file's name to a cause.
pub fn unwritten<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |cause| format!("cannot write {}: {cause}", path.display())
}

/// It comes after all are written, so that no file appears unless all could be.
pub fn commit_all(outputs: Vec<Output>, paths: &[PathBuf]) -> Result {
    for (output, path) in outputs.into_iter().zip(paths) {
        output.commit()?;
        say(format_args!("wrote {}", path.display()));
    }
    Ok(())
}
