//! Images larger than memory, from file to file: time and peak memory, beside libvips. Linux only.

mod inputs;
pub mod jobs;

use hcv_bench::Result;
use hcv_io::Pixels;
use jobs::{CROP, Cost, HALO, Job};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PEER: &str = include_str!("../../peers/large.py");
/// The two outputs may differ by this share of their range, on average. libvips rounds its weights for bytes.
const TOLERANCE: f64 = 0.004;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Blur, Otsu's threshold and a mask, on a 16-bit slide and on one with a tenth of its pixels.
    Mask,
    /// Blur, shrink and sharpen, beside libvips.
    Pipeline,
    /// A crop of a pending blur, against that work alone.
    Crop,
    /// One frame of a recording, against a file of that frame alone.
    Frame,
}

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// The side of the slide, in pixels.
    #[arg(long, default_value_t = 50_000, value_parser = side())]
    slide: usize,
    /// The side of the pipeline's inputs, in pixels.
    #[arg(long, default_value_t = 10_000, value_parser = side())]
    side: usize,
    /// The recording's frames, of 8 MiB each.
    #[arg(long, default_value_t = 600, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(2..100_000))]
    frames: usize,
    /// Compress the slide's tiles.
    #[arg(long)]
    compressed_slide: bool,
    /// How often hcv and libvips each run the pipeline, in turns. The fastest run counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The threads of hcv and of libvips [default: one for each core]
    #[arg(long)]
    threads: Option<std::num::NonZeroUsize>,
    /// Keep the inputs here, and use those that are there [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Time hcv alone.
    #[arg(long)]
    no_peers: bool,
    /// A Python with pyvips.
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
}

fn side() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(512..1_000_000)
}

struct Bench<'a> {
    options: &'a Options,
    folder: &'a Path,
    threads: String,
}

pub fn run(options: &Options) -> Result {
    let threads = options.threads.map_or_else(std::thread::available_parallelism, Ok)?.to_string();
    println!("{threads} threads; times in ms, and peaks of resident memory in MB");
    for part in [Part::Mask, Part::Pipeline, Part::Crop, Part::Frame] {
        if options.parts.is_empty() || options.parts.contains(&part) {
            // Each part's inputs are removed before the next part makes its own.
            let temporary = tempfile::tempdir()?;
            let folder = options.folder.as_deref().unwrap_or(temporary.path());
            fs::create_dir_all(folder)?;
            let bench = Bench { options, folder, threads: threads.clone() };
            match part {
                Part::Mask => bench.mask()?,
                Part::Pipeline => bench.pipeline()?,
                Part::Crop => bench.crop()?,
                Part::Frame => bench.frame()?,
            }
        }
    }
    Ok(())
}

fn heading(first: &str, second: &str) {
    println!("\n| case | {first}: time | memory | {second}: time | memory | ratio of times | of memory | |");
    println!("|---|--:|--:|--:|--:|--:|--:|---|");
}

/// The ratios are the first's over the second's.
fn row(case: &str, first: Cost, second: Cost, remark: &str) {
    let cells = |Cost { seconds, megabytes }| {
        format!("{:.*} | {megabytes:.0}", if seconds < 0.1 { 3 } else { 0 }, seconds * 1e3)
    };
    let (time, memory) = (first.seconds / second.seconds, first.megabytes / second.megabytes);
    println!("| {case} | {} | {} | {time:.2} | {memory:.2} | {remark} |", cells(first), cells(second));
}

fn cost(command: &mut Command) -> Result<Cost> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed ({}); for libvips, see --python and --no-peers", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The mean difference between two files, as a share of the second one's range. It samples bands of rows.
fn difference(ours: &Path, theirs: &Path) -> Result<f64> {
    let [ours, theirs] = [hcv_io::open(ours)?.to_rgb_f32()?, hcv_io::open(theirs)?.to_rgb_f32()?];
    let shape = ours.shape();
    if shape != theirs.shape() {
        return Err(format!("hcv's output has {shape} pixels, and that of libvips {}", theirs.shape()).into());
    }
    let (mut sum, mut count, mut least, mut greatest) = (0.0, 0.0, f32::MAX, f32::MIN);
    for y in [0, shape.height / 2, shape.height - 128] {
        let [ours, theirs] = [&ours, &theirs].map(|image| image.crop([0, y, 0], [shape.width, 128]));
        for (&a, &b) in ours.pixels()?.as_flattened().iter().zip(theirs.pixels()?.as_flattened()) {
            (sum, count, least, greatest) =
                (sum + f64::from((a - b).abs()), count + 1.0, least.min(b), greatest.max(b));
        }
    }
    Ok(sum / count / f64::from(greatest - least))
}

impl Bench<'_> {
    fn hcv(&self, job: &Job) -> Result<Cost> {
        let mut command = Command::new(std::env::current_exe()?);
        cost(command.args(["large-job", &serde_json::to_string(job)?]).env("HCV_THREADS", &self.threads))
    }

    fn input(&self, name: &str, pixels: impl Into<Pixels>, is_compressed: bool) -> Result<PathBuf> {
        let pixels = pixels.into();
        let path = self.folder.join(format!(
            "{name}-{}-{}.tif",
            pixels.shape(),
            if is_compressed { "deflate" } else { "plain" }
        ));
        inputs::save(&path, pixels, is_compressed).map(|()| path)
    }

    fn mask(&self) -> Result {
        let outputs = tempfile::tempdir_in(self.folder)?;
        let measure = |side: usize| {
            let input = self.input("grey", inputs::grey([side; 2]), self.options.compressed_slide)?;
            self.hcv(&Job::Mask { input, output: outputs.path().join(format!("{side}.tif")) })
        };
        let (side, smaller) = (self.options.slide, (self.options.slide as f64 / 10f64.sqrt()).round() as usize);
        let costs = [measure(side)?, measure(smaller)?];
        heading(&format!("{side} a side"), &format!("{smaller} a side"));
        row("blur, Otsu and mask", costs[0], costs[1], "");
        Ok(())
    }

    fn pipeline(&self) -> Result {
        heading("hcv", "libvips");
        let shape = [self.options.side; 2];
        let images: [(_, _, Pixels); 2] = [
            ("colour", "8-bit RGB", inputs::colour(shape).into()),
            ("grey", "16-bit grey", inputs::grey(shape).into()),
        ];
        for (name, kind, pixels) in images {
            for (is_compressed, compression) in [(false, "none"), (true, "deflate")] {
                let input = self.input(name, pixels.clone(), is_compressed)?;
                self.compare(&format!("{kind}, {compression}"), &input, is_compressed, compression)?;
            }
        }
        Ok(())
    }

    fn compare(&self, case: &str, input: &Path, is_compressed: bool, compression: &str) -> Result {
        let (mut ours, mut theirs, mut remark) = (Vec::new(), Vec::new(), String::new());
        // Removing a large file can keep the disk busy, so the outputs stay until the last run is over.
        let outputs = tempfile::tempdir_in(self.folder)?;
        for run in 0..self.options.runs {
            let output = outputs.path().join(format!("hcv-{run}.tif"));
            ours.push(self.hcv(&Job::Pipeline { input: input.into(), output: output.clone(), is_compressed })?);
            // Either way of reading can be the faster one.
            for access in ["random", "sequential"].into_iter().filter(|_| !self.options.no_peers) {
                let peers = outputs.path().join(format!("{access}-{run}.tif"));
                let mut command = Command::new(&self.options.python);
                command.args(["-c", PEER]).args([input, &peers]).args([compression, access]);
                theirs.push(cost(command.env("VIPS_CONCURRENCY", &self.threads))?);
                // Unlike hcv, libvips does not wait for the disk. Its writing must not run into the next job.
                File::open(&peers)?.sync_all()?;
                if remark.is_empty() {
                    let (apart, sizes) = (difference(&output, &peers)?, [output.metadata()?, peers.metadata()?]);
                    if apart.is_nan() || apart > TOLERANCE {
                        return Err(
                            format!("{case}: the outputs differ by {:.2}% of their range", apart * 100.0).into()
                        );
                    }
                    let [ours, theirs] = sizes.map(|file| file.len() / 1_000_000);
                    remark = format!("outputs of {ours} and {theirs} MB, {:.2}% apart", apart * 100.0);
                }
            }
        }
        let absent = Cost { seconds: f64::NAN, megabytes: f64::NAN };
        let fastest = |all: Vec<Cost>| all.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap_or(absent);
        row(case, fastest(ours), fastest(theirs), &remark);
        Ok(())
    }

    fn crop(&self) -> Result {
        heading("crop", "alone");
        let alone = self.hcv(&Job::Crop { input: None, shape: [CROP + 2 * HALO; 2], corner: HALO })?;
        let cropped = self.hcv(&Job::Crop { input: None, shape: [4000, 3000], corner: 1500 })?;
        row("64x64 of a blur of 4000x3000 in memory", cropped, alone, "alone: the crop and its halo");
        let side = self.options.side;
        let of_file = |side: usize| {
            let input = Some(self.input("grey", inputs::grey([side; 2]), true)?);
            self.hcv(&Job::Crop { input, shape: [side; 2], corner: side / 1024 * 512 + 100 })
        };
        row(
            &format!("64x64 of a blur of a file, {side} a side"),
            of_file(side)?,
            of_file(512)?,
            "alone: a file of one tile",
        );
        Ok(())
    }

    fn frame(&self) -> Result {
        let frames = self.options.frames;
        let recording = self.folder.join(format!("recording-{frames}.tif"));
        inputs::save_recording(&recording, frames)?;
        let alone =
            self.hcv(&Job::Frame { input: self.input("grey", inputs::grey([inputs::FRAME; 2]), false)?, number: 0 })?;
        let case = format!("one frame of {:.1} GB", recording.metadata()?.len() as f64 / 1e9);
        heading("frame", "alone");
        row(
            &case,
            self.hcv(&Job::Frame { input: recording, number: frames * 2 / 3 })?,
            alone,
            "alone: a file of one frame",
        );
        Ok(())
    }
}
