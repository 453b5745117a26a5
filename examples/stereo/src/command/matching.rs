//! `stereo match`

use crate::input::Input;
use crate::{preview, say_plan};
use app_support::{Output, check_ending, check_files, say, tell};
use hcv_io::Format;
use std::path::PathBuf;
use stereo::files::MapFile;
use stereo::{Result, Settings, pace, start_runtime};

/// Finds the disparity of each pixel of the left view.
#[derive(clap::Parser)]
pub struct Match {
    #[command(flatten)]
    input: Input,
    /// A .pfm file of disparities, or a 16-bit .png of disparities times 256.
    #[arg(short, long, value_name = "FILE", default_value = "disparity.png")]
    output: PathBuf,
    /// Also write the left view beside the map in colour, to look at.
    #[arg(long, value_name = "FILE")]
    preview: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Knobs")]
    settings: Settings,
}

impl Match {
    pub fn execute(&self, explain: bool) -> Result {
        self.settings.check()?;
        let outputs = || std::iter::once(&self.output).chain(&self.preview);
        check_files(self.input.paths(), outputs())?;
        if let Some(preview) = &self.preview {
            Format::for_output(preview)?;
            check_ending(preview, &[".pfm", ".pgm"], "the preview, which is RGB bytes")?;
        }
        let map_file = MapFile::create(&self.output, self.settings.max_disparity)?;
        let mut preview = self.preview.as_ref().map(Output::create).transpose()?;
        start_runtime()?;
        let (pair, truth, shown) = self.input.read()?;

        let (disparity, time) = pace::timed_match(&pair, &self.settings)?;
        if explain {
            say_plan(&pair, &self.settings)?;
        }
        say(format_args!("matched {} pixels in {time:.2?}, with start-up", pair.shape()));
        if let Some(truth) = truth {
            say(format_args!("{:.2}% of the scored pixels are off by more than 1", truth.error(&disparity)?));
            let largest = truth.image().pixels()?.iter().copied().fold(0.0, f32::max);
            if largest > self.settings.max_disparity as f32 + 1.0 {
                tell(format_args!("warning: the truth reaches {largest}; check --scale and --max-disparity"));
            }
        }

        if let Some(preview) = &mut preview {
            preview.write_picture(preview::draw(&shown.to_rgb8()?, &disparity, self.settings.max_disparity))?;
        }
        map_file.write(&disparity)?;
        preview.map(Output::commit).transpose()?;
        outputs().for_each(|path| say(format_args!("wrote {}", path.display())));
        Ok(())
    }
}
