//! Holds a soft deadline over a sequence of scans.

use crate::explore::explore;
use crate::input::{self, Scanner};
use crate::knobs::{self, ERROR};
use app_support::{Output, check_files, entries_named, is_unread, make_folder, say};
use bodyscan::Result;
use bodyscan::scan::Scan;
use hcv::tradeoff::{Goal, Manager, OperatingPoints};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Where `explore` writes unless told otherwise.
const USUAL_POINTS: &str = "scan/operating-points.json";
/// The settings that are measured when there is no file of points.
const BRIEF_BUDGET: usize = 12;

#[derive(clap::Args)]
pub struct Options {
    /// The scans in order, as .npy files, which are taken again after the last [default: a simulated body]
    #[arg(requires = "geometry")]
    echoes: Vec<PathBuf>,
    #[command(flatten)]
    scanner: Scanner,
    /// From `explore` [default: scan/operating-points.json if it exists, or else a brief exploration]
    #[arg(long, value_name = "FILE")]
    points: Option<PathBuf>,
    /// The scans that are due each second.
    #[arg(long, value_name = "F", default_value_t = 10.0, value_parser = rate)]
    fps: f64,
    /// Uses no point with more error than this, even if scans are then late.
    #[arg(long, value_name = "PERCENT")]
    max_error: Option<f64>,
    /// How many scans to image [default: the number of files if there are several, or else 100]
    #[arg(long, value_name = "N")]
    frames: Option<usize>,
    /// A folder for each scan's projection and depth map.
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Also prints how the first scan is fused, tuned and placed.
    #[arg(long)]
    explain: bool,
}

fn rate(text: &str) -> Result<f64> {
    Ok(Some(text.parse()?).filter(|rate| (1e-3..=1e6).contains(rate)).ok_or("a rate is from 0.001 to 1000000")?)
}

fn operating_points(path: Option<&Path>, first: &Scan) -> Result<OperatingPoints> {
    let Some(path) = path else {
        say("there are no operating points, so the first scan is explored briefly");
        return explore(first, BRIEF_BUDGET, None);
    };
    let points = OperatingPoints::load(path)?;
    for point in points.points() {
        knobs::of(&point.setting, &first.geometry)
            .map_err(|cause| format!("cannot use {}: {cause}", path.display()))?;
    }
    say(format_args!("using {}: {}, on {}", path.display(), points.subject(), points.device()));
    Ok(points)
}

fn view_names(frame: usize, is_simulated: bool) -> [String; 2] {
    ["projection.png", "depth.pfm"].map(|name| input::labelled(&format!("{frame:05}-{name}"), is_simulated))
}

pub fn run(options: &Options) -> Result {
    let (geometry, files) = (options.scanner.read()?, &options.echoes);
    let frames = options.frames.unwrap_or(if files.len() > 1 { files.len() } else { 100 });
    let points_file = options.points.as_deref().or(Some(Path::new(USUAL_POINTS)).filter(|usual| usual.exists()));
    let is_simulated = files.is_empty() || geometry.simulated;
    let is_view = |name: &str| {
        let frame = name.split('-').find_map(|part| part.parse().ok());
        frame.is_some_and(|frame| frame < frames && view_names(frame, is_simulated).contains(&name.into()))
    };
    let inputs = files.iter().chain(&options.scanner.geometry).map(PathBuf::as_path).chain(points_file);
    check_files(inputs, options.output.iter().flat_map(|folder| entries_named(folder, is_view)))?;
    let mut scan = input::load(files.first().map(PathBuf::as_path), &geometry)?;
    // These would otherwise fail after the exploration, or many scans.
    for file in files {
        std::fs::metadata(file).map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
    }
    options.output.as_deref().map(make_folder).transpose()?;
    let goal = Goal::best(ERROR).at_rate(options.fps).no_worse_than(ERROR, options.max_error.unwrap_or(f64::INFINITY));
    let mut manager = Manager::new(&operating_points(points_file, &scan)?, &goal)?;
    if options.explain {
        knobs::explain(&scan, &manager.point().setting)?;
    }
    // Starting a device and building its programs are no part of a scan's time.
    knobs::frame(&scan, &manager.point().setting)?;

    let period = Duration::from_secs_f64(1.0 / options.fps);
    let (mut due, mut on_time, mut last_point, mut was_short) = (Instant::now(), 0, None, false);
    for frame in 0..frames {
        // With no views to write, only the report is left to work for.
        if options.output.is_none() && is_unread() {
            break;
        }
        if frame > 0 && files.len() > 1 {
            scan = bodyscan::npy::read_scan(&files[frame % files.len()], &geometry)?;
        }
        let (point, shortfall) = (manager.point(), manager.shortfall());
        if last_point.replace(point.clone()).as_ref() != Some(&point) {
            let (error, time) = (point.metric(ERROR)?, manager.expected_time());
            say(format_args!("from scan {frame}: {}, {error:.1}% error, about {time:.1?}", point.setting));
        }
        if let Some(shortfall) = shortfall.as_ref().filter(|_| !was_short) {
            say(format_args!("from scan {frame}: {shortfall}"));
        }
        was_short = shortfall.is_some();

        // A late scan delays the later ones: none is dropped or hurried.
        due = due.max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        due += period;
        let (views, time) = knobs::frame(&scan, &point.setting)?;
        manager.record(&point, time);
        on_time += usize::from(time <= period);
        if let Some(folder) = &options.output {
            let [projection, depth] = view_names(frame, is_simulated).map(|name| Output::create(folder.join(name)));
            let (mut projection, mut depth) = (projection?, depth?);
            projection.write_picture(views.projection)?;
            depth.write_picture(views.depth)?;
            projection.commit()?;
            depth.commit()?;
        }
    }
    say(format_args!("{on_time} of {frames} scans on time at {} a second", options.fps));
    Ok(())
}
