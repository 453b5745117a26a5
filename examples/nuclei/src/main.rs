//! The command: images or folders in; labels, measures and pictures out.

mod jobs;
mod overlay;
mod table;

use app_support::{Choice, Output, complain, say, which_picture};
use clap::Parser;
use hcv::prelude::*;
use hcv_io::{Picture, Pixels};
use hcv_vision::{Region, convert, measure};
use indicatif::ProgressBar;
use jobs::Job;
use nuclei::{DIAMETERS, Field, Signal, Stain};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use table::Table;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TIMED_RUNS: usize = 11;

/// Separates, labels and measures the nuclei in fluorescence or histology images.
#[derive(Parser)]
struct Options {
    /// An image, or a folder of them [default: a simulated sample]
    image: Option<PathBuf>,
    /// The label image, or the folder for them [default: labels.tif, or labels]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// A table with a row for each nucleus.
    #[arg(long)]
    csv: Option<PathBuf>,
    /// The picture with outlines, or the folder for them.
    #[arg(long)]
    overlay: Option<PathBuf>,
    /// How the nuclei show [default: detected in each image]
    #[arg(long)]
    stain: Option<Stain>,
    #[command(flatten)]
    choice: Choice,
    /// The width of a typical nucleus, in pixels [default: estimated in each image]
    #[arg(long, value_parser = diameter)]
    diameter: Option<f32>,
    /// Prints the plan: fused units, devices and tunings.
    #[arg(long)]
    explain: bool,
    /// Repeats the work from pixels to labels, and prints the median time.
    #[arg(long)]
    time: bool,
}

fn diameter(text: &str) -> std::result::Result<f32, String> {
    let diameter = text.parse().ok().filter(|diameter| DIAMETERS.contains(diameter));
    diameter.ok_or_else(|| format!("a diameter is from {} to {} pixels", DIAMETERS.start(), DIAMETERS.end()))
}

struct Analysis {
    signal: Signal,
    diameter: f32,
    /// Pending.
    labels: Image<u32>,
}

/// The user speaks of the picture as it shows, and the pipeline of its values. This leads from either to the other.
fn translated(stain: Stain, picture: &Picture) -> Stain {
    if picture.display.inverted { stain.inverted() } else { stain }
}

fn analyse(picture: &Picture, options: &Options) -> Result<Analysis> {
    let signal = Signal::new(&picture.pixels, options.stain.map(|stain| translated(stain, picture)))?;
    let field = Field::new(&signal.brightness());
    let diameter = options.diameter.map_or_else(|| field.diameter(), Ok)?;
    Ok(Analysis { labels: signal.place(&field.segment(diameter)), signal, diameter })
}

/// Writes the job's images, once both are encoded.
fn save(job: &Job, picture: &Picture, Analysis { signal, labels, .. }: &Analysis) -> Result<Vec<Region>> {
    let nuclei = measure(labels, &signal.intensity)?;
    let mut outputs = vec![Output::create(&job.labels)?];
    // More programs open 16 bits than 32.
    let is_few = u16::try_from(nuclei.len()).is_ok();
    let stored: Pixels = if is_few { convert::<u16, _>(labels).into() } else { labels.into() };
    outputs[0].write_picture(picture.with_pixels(stored))?;
    if let Some(path) = &job.overlay {
        outputs.push(Output::create(path)?);
        outputs[1].write_picture(overlay::draw(picture, signal.range, labels)?)?;
    }
    outputs.into_iter().try_for_each(Output::commit)?;
    Ok(nuclei)
}

fn describe(picture: &Picture, analysis: &Analysis, count: usize, options: &Options) -> Result<String> {
    let Analysis { signal, diameter, .. } = analysis;
    let stain = format!("{:?}", translated(signal.stain, picture)).to_lowercase();
    let mut text =
        format!("{count} nuclei in {} pixels (stain {stain}, diameter {diameter:.1})", picture.pixels.shape());
    if let Some(which) = which_picture(picture, options.choice.is_made()) {
        text += &format!(" of {which}");
    }
    if options.time {
        let timed_run = |_| {
            let start = Instant::now();
            analyse(picture, options)?.labels.pixels()?;
            Ok(start.elapsed())
        };
        let mut times = (0..TIMED_RUNS).map(timed_run).collect::<Result<Vec<_>>>()?;
        times.sort();
        text += &format!("\nmedian of {TIMED_RUNS} runs: {:.2} ms", times[TIMED_RUNS / 2].as_secs_f64() * 1e3);
    }
    if options.explain {
        let pending = signal.place(&Field::new(&signal.brightness()).segment(*diameter));
        text += &format!("\n{}", hcv::Runtime::global()?.explain(&pending)?);
    }
    Ok(text)
}

fn run(options: &Options) -> Result {
    let jobs = jobs::list(options)?;
    let mut table = options.csv.as_deref().map(Table::create).transpose()?;
    let is_folder = options.image.as_ref().is_some_and(|path| path.is_dir());
    let progress = if is_folder { ProgressBar::new(jobs.len() as u64) } else { ProgressBar::hidden() };

    // The stream evaluates only the labels, so the rest of each image waits beside it.
    let started = RefCell::new(HashMap::new());
    let outcomes = app_support::try_stream(&jobs, |job| -> Result<_> {
        let picture = job.read(options.choice)?;
        let analysis = analyse(&picture, options).map_err(|error| format!("{}: {error}", job.name()))?;
        let labels = analysis.labels.clone();
        started.borrow_mut().insert(&job.labels, (picture, analysis));
        Ok(labels)
    });
    let mut failures = 0;
    for (job, outcome) in jobs.iter().zip(outcomes) {
        let waiting = started.borrow_mut().remove(&job.labels);
        let finished = outcome.and_then(|_| {
            let (picture, analysis) = waiting.expect("what has labels was started");
            let nuclei = save(job, &picture, &analysis)?;
            Ok((describe(&picture, &analysis, nuclei.len(), options)?, nuclei, picture))
        });
        match finished {
            Ok((text, nuclei, picture)) => {
                table.iter_mut().try_for_each(|table| table.add(&job.name(), &picture, &nuclei))?;
                progress.suspend(|| say(format_args!("{}: {text}", job.name())));
            }
            Err(error) if !is_folder => return Err(error),
            Err(error) => {
                progress.suspend(|| complain(error));
                failures += 1;
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    if failures < jobs.len() {
        table.map(Table::commit).transpose()?;
    }
    if failures > 0 { Err(format!("{failures} of {} images failed", jobs.len()).into()) } else { Ok(()) }
}

fn main() -> ExitCode {
    app_support::show_warnings();
    app_support::exit_status(run(&Options::parse()))
}
