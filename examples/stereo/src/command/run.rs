//! `stereo run`

use crate::explore::{POINTS_FILE, explore};
use crate::input::positive;
use crate::sequence::Sequence;
use crate::{say, say_plan, tell};
use hcv::Image;
use hcv::tradeoff::OperatingPoints;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Instant;
use stereo::files::MapFile;
use stereo::pace::Pacer;
use stereo::{Pair, Result, Settings, knobs};

/// The settings that are measured when there is no file of points.
const BRIEF_BUDGET: usize = 40;
/// The frames that may wait to be matched, and the maps that may wait to be written.
const QUEUE: usize = 4;
const USUAL_FPS: f64 = 30.0;

/// Matches a sequence at a fixed rate, as accurately as the load on the machine allows.
#[derive(clap::Args)]
pub struct Run {
    /// A folder of left views, taken in the order of their names, or one view to repeat [default: a simulated scene]
    #[arg(requires = "right")]
    left: Option<PathBuf>,
    /// The right views.
    right: Option<PathBuf>,
    /// Frames a second [default: 30, or unpaced with --max-error]
    #[arg(long, value_name = "F", value_parser = positive)]
    fps: Option<f64>,
    /// Use no point whose error was above this percentage, even if frames are then late. Alone: the fastest such point.
    #[arg(long, value_name = "PERCENT")]
    max_error: Option<f64>,
    /// From `explore` [default: points.json if it exists, or else a brief exploration of the first frame]
    #[arg(long, value_name = "FILE")]
    points: Option<PathBuf>,
    /// Explore the first frame briefly, up to this disparity, and use no file of points [default: 63]
    #[arg(long, value_name = "N", conflicts_with = "points")]
    max_disparity: Option<usize>,
    /// Stop after this many frames [default: all of a folder, or else 300]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroUsize>,
    /// A folder for the maps, as 000000.pfm and so on.
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Run {
    pub fn execute(&self, explain: bool) -> Result {
        let resolved = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        if let Some(output) = resolved(&self.output)
            && [&self.left, &self.right].map(resolved).contains(&Some(output.clone()))
        {
            return Err(format!("cannot write into {}: it is also an input", output.display()).into());
        }
        let asked = self.frames.map(NonZeroUsize::get);
        let sequence = match (&self.left, &self.right) {
            (Some(left), Some(right)) => Sequence::open(left, right)?,
            _ => {
                say("no views were given, so the scene is simulated");
                Sequence::simulated(asked)?
            }
        };
        let first = sequence.frame(0)?;
        if let Some(folder) = &self.output {
            std::fs::create_dir_all(folder).map_err(|cause| format!("cannot make {}: {cause}", folder.display()))?;
        }
        let fps = self.fps.or(self.max_error.is_none().then_some(USUAL_FPS));
        let pacer = Pacer::new(&self.operating_points(&first)?, fps, self.max_error, &first)?;

        // Files are read and written beside the matching, as a camera and a consumer would be.
        let ((camera, pairs), (maps, results)) = (sync_channel(QUEUE), sync_channel(QUEUE));
        std::thread::scope(|scope| {
            scope.spawn(move || (0..sequence.length(asked)).all(|number| camera.send(sequence.frame(number)).is_ok()));
            let writer = scope.spawn(|| self.write(results));
            let outcome = hold(pacer, pairs, maps, explain);
            writer.join().expect("the writer does not panic").and(outcome)
        })
    }

    fn operating_points(&self, first: &Pair) -> Result<OperatingPoints> {
        let usual = Some(Path::new(POINTS_FILE)).filter(|path| path.exists() && self.max_disparity.is_none());
        let Some(path) = self.points.as_deref().or(usual) else {
            say(format_args!("exploring {BRIEF_BUDGET} settings on the first frame, against the default setting"));
            let max_disparity = self.max_disparity.unwrap_or(Settings::DEFAULT.max_disparity);
            return explore(first, None, max_disparity, |explorer| explorer.budget(BRIEF_BUDGET));
        };
        let points = OperatingPoints::load(path)?;
        for point in points.points() {
            knobs::settings(&point.setting).map_err(|cause| format!("cannot use {}: {cause}", path.display()))?;
        }
        say(format_args!("using {}: {}, on {}", path.display(), points.subject(), points.device()));
        if !points.subject().contains(&format!(" {} ", first.shape())) {
            tell(format_args!("warning: these views are {}, so its disparities may not suit them", first.shape()));
        }
        Ok(points)
    }

    fn write(&self, maps: impl IntoIterator<Item = Image<f32>>) -> Result {
        for (number, map) in maps.into_iter().enumerate() {
            if let Some(folder) = &self.output {
                MapFile::create(&folder.join(format!("{number:06}.pfm")), 0)?.write(&map)?;
            }
        }
        Ok(())
    }
}

/// Reports each switch of point, and each time that the goal goes out of reach.
fn hold(
    mut pacer: Pacer,
    pairs: impl IntoIterator<Item = Result<Pair>>,
    maps: SyncSender<Image<f32>>,
    explain: bool,
) -> Result {
    let (start, mut count, mut late) = (Instant::now(), 0, 0);
    let (mut last, mut was_short) = (None, false);
    for pair in pairs {
        let pair = pair?;
        let frame = pacer.process(&pair)?;
        let setting = &frame.point.setting;
        if last.as_ref() != Some(setting) {
            let error = frame.point.metric(knobs::ERROR)?;
            say(format_args!("frame {count}: {setting}, {:.2?}, explored error {error:.2}%", frame.time));
            if explain && last.is_none() {
                say_plan(&pair, &knobs::settings(setting)?)?;
            }
        }
        let shortfall = pacer.shortfall();
        if let Some(shortfall) = shortfall.as_ref().filter(|_| !was_short) {
            tell(format_args!("warning: frame {count}: {shortfall}"));
        }
        (last, was_short) = (Some(frame.point.setting), shortfall.is_some());
        (count, late) = (count + 1, late + usize::from(frame.is_late));
        if maps.send(frame.disparity).is_err() {
            return Ok(()); // The writer has the error.
        }
    }
    pacer.wait();
    let rate = count as f64 / start.elapsed().as_secs_f64();
    say(format_args!("{count} frames at {rate:.1} a second, {late} of them late"));
    Ok(())
}
