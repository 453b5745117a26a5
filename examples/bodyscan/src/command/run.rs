//! Holds a soft deadline over a sequence of scans.

use crate::input::{self, Scanner};
use crate::knobs::{self, ERROR};
use bodyscan::Result;
use hcv::tradeoff::{Goal, Manager, OperatingPoints};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The scans in order, as .npy files, which are taken again after the last [default: a simulated body]
    #[arg(requires = "geometry")]
    echoes: Vec<PathBuf>,
    #[command(flatten)]
    scanner: Scanner,
    /// The file that `explore` wrote.
    #[arg(long, value_name = "FILE", default_value = "scan/operating-points.json")]
    points: PathBuf,
    /// The scans that are due each second.
    #[arg(long, default_value_t = 10.0)]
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
}

pub fn run(options: &Options) -> Result {
    let points = OperatingPoints::load(&options.points).map_err(|error| format!("{error}; `explore` writes it"))?;
    let goal = Goal::best(ERROR).at_rate(options.fps).no_worse_than(ERROR, options.max_error.unwrap_or(f64::INFINITY));
    let (mut manager, geometry, files) = (Manager::new(&points, &goal)?, options.scanner.read()?, &options.echoes);
    let frames = options.frames.unwrap_or(if files.len() > 1 { files.len() } else { 100 });
    let mut scan = input::load(files.first().map(PathBuf::as_path), &geometry)?;
    let (mut on_time, mut last_point, mut was_short) = (0, None, false);
    for frame in 0..frames {
        if frame > 0 && files.len() > 1 {
            scan = bodyscan::npy::read_scan(&files[frame % files.len()], &geometry)?;
        }
        let (point, shortfall) = (manager.point(), manager.shortfall());
        if last_point.replace(point.clone()).as_ref() != Some(&point) {
            let (error, time) = (point.metric(ERROR)?, manager.expected_time());
            println!("from scan {frame}: {}, {error:.1}% error, about {time:.1?}", point.setting);
        }
        if let Some(shortfall) = shortfall.as_ref().filter(|_| !was_short) {
            println!("from scan {frame}: {shortfall}");
        }
        was_short = shortfall.is_some();

        let (views, time) = knobs::frame(&scan, &point.setting)?;
        manager.record(&point, time);
        on_time += usize::from(time.as_secs_f64() * options.fps <= 1.0);
        if let Some(folder) = &options.output {
            let names = [&format!("{frame:05}-projection.png")[..], &format!("{frame:05}-depth.pfm")];
            let [projection, depth] = input::output_paths(folder, names, scan.geometry.simulated, files)?;
            hcv_io::write(projection, views.projection)?;
            hcv_io::write(depth, views.depth)?;
        }
    }
    println!("{on_time} of {frames} scans on time at {} a second", options.fps);
    Ok(())
}
