//! Finds the operating points.

use crate::input::{self, Scanner};
use crate::knobs::{self, ERROR};
use app_support::{check_files, say, tell, unless_closed};
use bodyscan::Result;
use bodyscan::scan::{Knobs, Scan};
use bodyscan::views::error_percent;
use hcv::Runtime;
use hcv::tradeoff::{Better, Explorer, OperatingPoints, Setting};
use std::path::PathBuf;
use std::time::Duration;

const RUNS: usize = 5;
/// A setting is not timed again once its runs have taken this long.
const ENOUGH: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Options {
    /// Typical echoes, in a .npy file [default: a simulated body]
    #[arg(requires = "geometry")]
    echoes: Option<PathBuf>,
    #[command(flatten)]
    scanner: Scanner,
    /// The folder for the operating points, their plot, and the journal from which an exploration resumes.
    #[arg(short, long, value_name = "FOLDER", default_value = "scan")]
    output: PathBuf,
    /// How many of the 64 settings to measure.
    #[arg(long, value_name = "N", default_value_t = 24)]
    budget: usize,
    /// Also prints how the most accurate point is fused, tuned and placed.
    #[arg(long)]
    explain: bool,
}

pub fn run(options: &Options) -> Result {
    let paths =
        ["operating-points.json", "operating-points.svg", "journal.jsonl"].map(|name| options.output.join(name));
    check_files(options.echoes.iter().chain(&options.scanner.geometry), &paths)?;
    let scan = input::load(options.echoes.as_deref(), &options.scanner.read()?)?;
    // Fails before the long search if either result cannot be written.
    input::create_all(&options.output, &paths[..2])?;
    let [file, plot, journal] = paths;
    let points = explore(&scan, options.budget, Some(journal))?;
    unless_closed(points.save(&file))?;
    unless_closed(points.save_plot(&plot))?;
    if let Some(best) = points.points().last().filter(|_| options.explain) {
        knobs::explain(&scan, &best.setting)?;
    }
    for point in points.points() {
        say(format_args!("{:<26} {:>10.2?} {:5.1}% error", point.setting, point.time, point.metric(ERROR)?));
    }
    say(format_args!("wrote {} and {}", file.display(), plot.display()));
    Ok(())
}

/// Errors are against the finest setting. Progress goes to stderr.
pub fn explore(scan: &Scan, budget: usize, journal: Option<PathBuf>) -> Result<OperatingPoints> {
    // It is computed when an error is first measured, and then kept.
    let truth = scan.reconstruct(Knobs::finest(&scan.geometry))?;
    let explorer = knobs::declare(Explorer::new(subject(scan)?))
        .portable_metric(ERROR, Better::Lower, |setting| {
            hcv::eval(&truth.voxels)?;
            Ok(error_percent(&scan.reconstruct(knobs::of(setting, &scan.geometry)?)?, &truth)?)
        })
        .device(Runtime::global()?.device_name())
        .budget(budget)
        .on_progress(tell);
    Ok(journal.into_iter().fold(explorer, Explorer::journal).run(|setting| least_time(scan, setting))?)
}

/// Other echoes or another geometry give another name, and so are measured afresh.
fn subject(scan: &Scan) -> Result<String> {
    let mut digest = crc32fast::Hasher::new();
    digest.update(toml::to_string(&scan.geometry)?.as_bytes());
    scan.echoes.as_flattened().iter().for_each(|part| digest.update(&part.to_le_bytes()));
    Ok(format!("{}body scan {:08x}", if scan.geometry.simulated { "simulated " } else { "" }, digest.finalize()))
}

fn least_time(scan: &Scan, setting: &Setting) -> Result<Duration> {
    // The first run may build programs, so it does not count towards enough.
    let (mut least, mut spent) = (knobs::frame(scan, setting)?.1, Duration::ZERO);
    for _ in 1..RUNS {
        let time = knobs::frame(scan, setting)?.1;
        (least, spent) = (least.min(time), spent + time);
        if spent >= ENOUGH {
            break;
        }
    }
    Ok(least)
}
