//! `stereo run`

use crate::explore::{POINTS_FILE, explore};
use crate::input::positive;
use crate::say_plan;
use crate::sequence::Sequence;
use app_support::{check_files, entries_named, is_unread, make_folder, may_overlap, say, tell};
use hcv::Image;
use hcv::tradeoff::OperatingPoints;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::thread::Builder;
use std::time::Instant;
use stereo::files::MapFile;
use stereo::pace::Pacer;
use stereo::{Pair, Result, Settings, knobs, start_runtime};

/// The settings that are measured when there is no file of points.
const BRIEF_BUDGET: usize = 40;
/// The frames that may wait to be matched, and the maps that may wait to be written.
const QUEUE: usize = 4;
const USUAL_FPS: f64 = 30.0;

/// A map, after the number of its frame.
type Numbered = (usize, Image<f32>);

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
        let views = self.left.as_ref().zip(self.right.as_ref());
        let folders = views.filter(|(left, right)| left.is_dir() || right.is_dir());
        let listed = folders.map(|(left, right)| Sequence::of_folders(left, right)).transpose()?;
        // The runtime makes files as it starts, and reading a pair needs it.
        self.check_files(listed.as_ref())?;
        start_runtime()?;
        let sequence = match (listed, views) {
            (Some(sequence), _) => sequence,
            (None, Some((left, right))) => Sequence::of_pair(left, right)?,
            (None, None) => {
                say("no views were given, so the scene is simulated");
                Sequence::simulated(asked)?
            }
        };
        let first = sequence.frame(0)?;
        self.output.as_deref().map(make_folder).transpose()?;
        let fps = self.fps.or(self.max_error.is_none().then_some(USUAL_FPS));
        let pacer = Pacer::new(&self.operating_points(&first)?, fps, self.max_error, &first)?;
        let pairs = (0..sequence.length(asked)).map(|number| sequence.frame(number));
        // With no maps to write, only the report is left to work for.
        let pairs = pairs.take_while(|_| self.output.is_some() || !is_unread());
        if !may_overlap() {
            return hold(pacer, pairs, |map| self.write(map), explain);
        }

        // Files are read and written beside the matching, as a camera and a consumer would be.
        let (camera, queued) = sync_channel(QUEUE);
        let (maps, results) = sync_channel(QUEUE);
        std::thread::scope(|scope| {
            Builder::new().spawn_scoped(scope, move || { pairs }.all(|pair| camera.send(pair).is_ok()))?;
            let writer =
                Builder::new().spawn_scoped(scope, || results.into_iter().try_for_each(|map| self.write(map)))?;
            // If the writer has stopped, its own error comes first.
            let outcome = hold(pacer, queued, move |map| Ok(maps.send(map)?), explain);
            writer.join().expect("the writer does not panic").and(outcome)
        })
    }

    fn check_files(&self, sequence: Option<&Sequence>) -> Result {
        let views = [&self.left, &self.right].into_iter().flatten().map(PathBuf::as_path).filter(|path| !path.is_dir());
        let inputs = views.chain(sequence.into_iter().flat_map(Sequence::paths)).chain(self.points_file());
        let is_map = |name: &str| {
            name.strip_suffix(".pfm").and_then(|number| number.parse().ok()).map(map_name) == Some(name.into())
        };
        Ok(check_files(inputs, self.output.iter().flat_map(|folder| entries_named(folder, is_map)))?)
    }

    fn points_file(&self) -> Option<&Path> {
        let usual = Some(Path::new(POINTS_FILE)).filter(|path| path.exists() && self.max_disparity.is_none());
        self.points.as_deref().or(usual)
    }

    fn operating_points(&self, first: &Pair) -> Result<OperatingPoints> {
        let Some(path) = self.points_file() else {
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

    fn write(&self, (number, map): Numbered) -> Result {
        let Some(folder) = &self.output else { return Ok(()) };
        MapFile::create(&folder.join(map_name(number)), 0)?.write(&map)
    }
}

fn map_name(number: usize) -> String {
    format!("{number:06}.pfm")
}

/// Reports each switch of point, and each time that the goal goes out of reach.
fn hold(
    mut pacer: Pacer,
    pairs: impl IntoIterator<Item = Result<Pair>>,
    mut deliver: impl FnMut(Numbered) -> Result,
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
        deliver((count, frame.disparity))?;
        (count, late) = (count + 1, late + usize::from(frame.is_late));
    }
    pacer.wait();
    let rate = count as f64 / start.elapsed().as_secs_f64();
    say(format_args!("{count} frames at {rate:.1} a second, {late} of them late"));
    Ok(())
}
