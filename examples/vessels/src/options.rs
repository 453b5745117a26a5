//! The command line.

use app_support::Choice;
use hcv_io::Picture;
use hcv_vision::Ridges;
use std::path::PathBuf;
use vessels::Settings;

/// Enhances the vessels in a fundus photograph or an angiography volume.
#[derive(clap::Parser)]
pub struct Options {
    /// An image, a NIfTI or TIFF volume, a DICOM file or folder, or a folder of images [default: a simulated sample]
    pub input: Option<PathBuf>,
    /// The vesselness: 0 to 1 in NIfTI, TIFF or PFM, else 0 to 255; or the folder for results [default:
    /// vessels.png, vessels.nii.gz or vessels]
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// A picture to look at: a volume's three projections [default for a volume: OUTPUT-projection.png]
    #[arg(long, value_name = "FILE")]
    pub projection: Option<PathBuf>,
    #[command(flatten)]
    pub choice: Choice,
    /// Which picture, from 0, counting through series, then time points, then channels.
    #[arg(long, conflicts_with = "Choice")]
    pub index: Option<usize>,
    /// The vessel radii to look for: millimetres if the file has a spacing, else pixels [default: by the grid]
    #[arg(long, value_delimiter = ',', value_parser = positive)]
    sigmas: Vec<f32>,
    /// How vessels show [default: dark in a flat image, bright in a volume]
    #[arg(long)]
    vessels: Option<Shade>,
    /// Clamps values to this range first, such as 0,600 for CT.
    #[arg(long, value_name = "LOW,HIGH", value_parser = window, allow_hyphen_values = true)]
    window: Option<[f32; 2]>,
    /// Steps of diffusion [default: 5]
    #[arg(long)]
    steps: Option<usize>,
    /// Diffusion keeps steps well above this, in units of contrast [default: 0.1]
    #[arg(long, value_parser = positive)]
    kappa: Option<f32>,
    /// Fainter vessels fade, in the same unit [default: 0.06 in a flat image, half of the strongest in a volume]
    #[arg(long, value_parser = positive)]
    gamma: Option<f32>,
    /// Prints the plan: fused units, devices and tunings.
    #[arg(long)]
    pub explain: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shade {
    Dark,
    Bright,
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f32| *value > 0.0 && value.is_finite())
        .ok_or("it must be a number above 0")
}

fn window(text: &str) -> Result<[f32; 2], &'static str> {
    let ends = text.split_once(',').and_then(|(low, high)| Some([low.trim().parse().ok()?, high.trim().parse().ok()?]));
    ends.filter(|[low, high]| low < high).ok_or("it must be two numbers, the lower first")
}

impl Options {
    pub fn settings(&self, picture: &Picture) -> Settings {
        let shape = picture.pixels.shape();
        let spacing = picture.spacing.map_or([1.0; 3], |spacing| spacing.map(|side| side as f32));
        let usual = match picture.orientation {
            Some(placed) => Settings::with_axes(shape, spacing, placed.axes.map(|axis| axis.map(|part| part as f32))),
            None => Settings::new(shape, spacing),
        };
        Settings {
            sigmas: if self.sigmas.is_empty() { usual.sigmas } else { self.sigmas.clone() },
            ridges: match self.vessels {
                Some(Shade::Dark) => Ridges::Dark,
                Some(Shade::Bright) => Ridges::Bright,
                None => usual.ridges,
            },
            window: self.window.unwrap_or(usual.window),
            steps: self.steps.unwrap_or(usual.steps),
            kappa: self.kappa.unwrap_or(usual.kappa),
            gamma: self.gamma.or(usual.gamma),
            ..usual
        }
    }
}
