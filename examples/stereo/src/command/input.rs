//! The arguments that name a pair and its truth.

use hcv_io::Picture;
use std::path::PathBuf;
use stereo::{Pair, Result, Truth, files, scene};

#[derive(clap::Args)]
pub struct Input {
    /// The left view, rectified: PNG, JPEG, BMP, WebP, PNM, PFM, TIFF, NIfTI or DICOM [default: a simulated scene]
    #[arg(requires = "right")]
    left: Option<PathBuf>,
    /// The right view.
    right: Option<PathBuf>,
    /// The left view's true disparities. Pixels of 0 or infinity are not scored.
    #[arg(long, value_name = "FILE", requires = "left")]
    truth: Option<PathBuf>,
    /// The truth's values are the disparity times this.
    #[arg(long, value_name = "S", default_value_t = 1.0, requires = "truth", value_parser = positive)]
    scale: f64,
    /// Score only where this picture is 255.
    #[arg(long, value_name = "FILE", requires = "truth")]
    mask: Option<PathBuf>,
}

pub fn positive(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    if (1e-6..=1e6).contains(&number) { Ok(number) } else { Err("it must be from 0.000001 to 1000000".into()) }
}

impl Input {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.left, &self.right, &self.truth, &self.mask].into_iter().flatten()
    }

    /// The picture is the left view, to look at.
    pub fn read(&self) -> Result<(Pair, Option<Truth>, Picture)> {
        let (Some(left), Some(right)) = (&self.left, &self.right) else {
            app_support::say("no views were given, so the scene is simulated");
            let (pair, truth) = scene::frame(scene::SIZE, 0);
            let pair = pair.copy_on_host()?;
            let shown = pair.views()[0].into();
            return Ok((pair, Some(truth), shown));
        };
        let (pair, shown) = files::read_views(left, right)?;
        let read = |truth| files::read_truth(truth, self.scale as f32, self.mask.as_deref(), pair.shape());
        let truth = self.truth.as_deref().map(read).transpose()?;
        Ok((pair, truth, shown))
    }
}
