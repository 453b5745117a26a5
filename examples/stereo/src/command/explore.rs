//! `stereo explore`

use crate::input::Input;
use crate::say_plan;
use app_support::{Output, check_files, is_stream, say, tell, unless_closed};
use hcv::tradeoff::{Explorer, OperatingPoints};
use std::path::PathBuf;
use stereo::{Pair, Result, Settings, Truth, knobs, pace, start_runtime};

pub const POINTS_FILE: &str = "points.json";

/// Finds the settings that trade accuracy for time best on one pair.
///
/// With no truth, the error is measured against the map of the default setting.
#[derive(clap::Args)]
pub struct Explore {
    #[command(flatten)]
    input: Input,
    /// The largest disparity that any setting tries.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.max_disparity)]
    max_disparity: usize,
    /// How many of the 1,792 settings to measure.
    #[arg(long, value_name = "N", default_value_t = 180)]
    budget: usize,
    /// Seeds the first settings that are tried.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The operating points. Beside them go a plot (.svg), and a journal (.journal) from which a later run resumes.
    #[arg(short, long, value_name = "FILE", default_value = POINTS_FILE)]
    output: PathBuf,
}

impl Explore {
    pub fn execute(&self, explain: bool) -> Result {
        let beside = |ending| (!is_stream(&self.output)).then(|| self.output.with_extension(ending));
        let [plot, journal] = ["svg", "journal"].map(beside);
        let results = || std::iter::once(&self.output).chain(&plot);
        check_files(self.input.paths(), results().chain(&journal))?;
        // Fails before the long search if either cannot be written.
        results().try_for_each(|path| Output::create(path).map(drop))?;
        start_runtime()?;
        let (pair, truth, _) = self.input.read()?;
        let points = explore(&pair, truth, self.max_disparity, |explorer| {
            journal.into_iter().fold(explorer.budget(self.budget).seed(self.seed), Explorer::journal)
        })?;
        unless_closed(points.save(&self.output))?;
        plot.iter().try_for_each(|plot| unless_closed(points.save_plot(plot)))?;

        if let Some(best) = points.points().last().filter(|_| explain) {
            say_plan(&pair, &knobs::settings(&best.setting)?)?;
        }
        say("      ms  error %  setting");
        for point in points.points() {
            let (milliseconds, error) = (1e3 * point.time.as_secs_f64(), point.metric(knobs::ERROR)?);
            say(format_args!("{milliseconds:8.2} {error:8.2}  {}", point.setting));
        }
        let names = Vec::from_iter(results().map(|path| path.to_string_lossy()));
        say(format_args!("wrote {}", names.join(" and ")));
        Ok(())
    }
}

/// Shows its progress on stderr.
pub fn explore(
    pair: &Pair,
    truth: Option<Truth>,
    max_disparity: usize,
    configure: impl FnOnce(Explorer) -> Explorer,
) -> Result<OperatingPoints> {
    let default = Settings { max_disparity, ..Settings::DEFAULT };
    default.check()?;
    let truth = match truth {
        Some(truth) => truth,
        None => Truth::dense(pace::timed_match(pair, &default)?.0),
    };
    let mut shown = None;
    let explorer = knobs::explorer(&subject(pair, &truth)?, max_disparity, |at| knobs::error(pair, &truth, at));
    let points = configure(explorer)
        .device(hcv::Runtime::global()?.device_name())
        .on_progress(move |progress| {
            let twentieths = 20 * progress.done / progress.total;
            if shown.replace(twentieths) != Some(twentieths) {
                tell(progress);
            }
        })
        .run(|setting| knobs::frame_time(pair, &knobs::settings(setting)?));
    Ok(points?)
}

/// Names the pixels rather than the files, so that a journal never answers for other content.
fn subject(pair: &Pair, truth: &Truth) -> Result<String> {
    let mut digest = crc32fast::Hasher::new();
    for view in pair.views() {
        digest.update(view.pixels()?.as_flattened());
    }
    truth.image().pixels()?.iter().for_each(|disparity| digest.update(&disparity.to_le_bytes()));
    Ok(format!("stereo {}, {} pair {:08x}", env!("CARGO_PKG_VERSION"), pair.shape(), digest.finalize()))
}
