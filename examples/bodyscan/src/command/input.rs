//! Where a scan comes from, and where results go.

use crate::say;
use bodyscan::geometry::{Geometry, SAMPLE};
use bodyscan::scan::Scan;
use bodyscan::{Result, npy, phantom, simulation};
use hcv_io::Draft;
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

pub fn make_folder(folder: &Path) -> Result {
    std::fs::create_dir_all(folder)
        .map_err(|cause| format!("cannot make the folder {}: {cause}", folder.display()).into())
}

/// Makes the folder, and gives the paths in it. The names of simulated results say so.
pub fn output_paths<'a, const N: usize>(
    folder: &Path,
    names: [&str; N],
    is_simulated: bool,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<[PathBuf; N]> {
    let paths = names.map(|name| folder.join(format!("{}{name}", if is_simulated { "simulated-" } else { "" })));
    make_folder(folder)?;
    hcv_io::check_distinct(inputs, &paths)?;
    Ok(paths)
}

/// Writes the contents of each path. No file appears unless all could be written.
pub fn write_all<const N: usize>(paths: &[PathBuf; N], contents: [&dyn Fn(&mut Draft) -> Result; N]) -> Result {
    let mut drafts = Vec::new();
    for (path, write) in paths.iter().zip(contents) {
        let mut draft = Draft::create(path)?;
        write(&mut draft)?;
        drafts.push((draft, path));
    }
    for (draft, path) in drafts {
        draft.commit()?;
        say(format_args!("wrote {}", path.display()));
    }
    Ok(())
}
