//! The command line.

use app_support::Choice;
use nuclei::{DIAMETERS, Stain};
use std::path::{Path, PathBuf};

const SMALLEST_TILE: usize = 32;

/// Separates, labels and measures the nuclei in fluorescence or histology images, up to whole slides.
#[derive(clap::Parser)]
pub struct Options {
    /// An image, or a folder of them [default: a simulated sample]
    pub image: Option<PathBuf>,
    /// The label image, or the folder for them [default: labels.tif, or labels]
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// A table with a row for each nucleus.
    #[arg(long)]
    pub csv: Option<PathBuf>,
    /// The picture with outlines, or the folder for them.
    #[arg(long)]
    pub overlay: Option<PathBuf>,
    /// How the nuclei show [default: detected in each image]
    #[arg(long)]
    pub stain: Option<Stain>,
    #[command(flatten)]
    pub choice: Choice,
    /// Which level of a pyramid, from 0 for the largest.
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub level: usize,
    /// The width of a typical nucleus, in pixels [default: estimated in each image]
    #[arg(long, value_parser = diameter)]
    pub diameter: Option<f32>,
    /// The greatest width and height of a tile, without its halo [default: 1536, or an image up to 4096x4096 whole]
    #[arg(long, value_name = "PIXELS", value_parser = side)]
    pub tile: Option<usize>,
    /// Prints the plan: fused units, devices and tunings.
    #[arg(long)]
    pub explain: bool,
    /// Repeats the work from pixels to labels, and prints the median time.
    #[arg(long)]
    pub time: bool,
}

impl Options {
    /// The input, if it is a folder of images. A Zarr store is one image.
    pub fn folder(&self) -> Option<&Path> {
        let is_store = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zarr"));
        self.image.as_deref().filter(|path| path.is_dir() && !is_store(path))
    }
}

fn side(text: &str) -> Result<usize, String> {
    let side = text.parse().ok().filter(|&side| side >= SMALLEST_TILE);
    side.ok_or_else(|| format!("a tile has a whole number of pixels, from {SMALLEST_TILE}"))
}

fn diameter(text: &str) -> Result<f32, String> {
    let diameter = text.parse().ok().filter(|diameter| DIAMETERS.contains(diameter));
    diameter.ok_or_else(|| format!("a diameter is from {} to {} pixels", DIAMETERS.start(), DIAMETERS.end()))
}
