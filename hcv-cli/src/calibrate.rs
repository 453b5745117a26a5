//! `hcv calibrate`: each unit is stored as soon as it is measured, so a run that is stopped loses only that one.

use crate::models::{Summary, print, refit, unwritable};
use crate::{Result, store};
use hcv::__private::learning::{Bench, DeviceStore, Kind, Record, Tuning, builder, devices, measure};
use hcv_corpus::{Inputs, PIPELINES, Pipeline, SIZES};
use hcv_output::console::tell;
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// The models' favourites, and a spread of the rest that could prove them wrong.
const FAVOURITES: usize = 5;
const OTHERS: usize = 3;
const ROUNDS: usize = 3;
/// A pipeline's larger sizes are skipped once a run takes this long.
const LONGEST_RUN: f64 = 0.01;

pub fn parse_budget(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected a number of seconds above 0, up to 1000000".into())
}

struct Calibration<'a> {
    device_store: &'a DeviceStore,
    /// Of the slowest unit of the latest pipeline.
    seconds: f64,
    written: std::io::Result<usize>,
}

impl Calibration<'_> {
    fn note(&mut self, record: &Record) {
        self.seconds = self.seconds.max(record.least_seconds().unwrap_or(0.0));
    }
}

impl Bench for Calibration<'_> {
    fn wants(&mut self, key: &str) -> bool {
        self.device_store.record(key).map(|record| self.note(&record)).is_none()
    }

    fn choose(&mut self, mut candidates: Vec<Tuning>) -> Vec<Tuning> {
        let rest = candidates.split_off(FAVOURITES.min(candidates.len()));
        let step = (rest.len() / (OTHERS + 1)).max(1);
        candidates.into_iter().chain(rest.into_iter().skip(step / 2).step_by(step).take(OTHERS)).collect()
    }

    fn start(&mut self) -> usize {
        ROUNDS
    }

    fn finish(&mut self, record: Record, _: Vec<f64>) {
        self.note(&record);
        self.written = self.device_store.add([record]);
    }
}

/// Each family's first member, then each one's second, so that a short budget still sees all of them.
fn pipelines() -> Vec<&'static Pipeline> {
    let families = PIPELINES.chunk_by(|a, b| a.family == b.family);
    let mut members = Vec::from_iter(families.flat_map(|family| family.iter().enumerate()));
    members.sort_by_key(|&(member, _)| member);
    members.into_iter().map(|(_, pipeline)| pipeline).collect()
}

pub fn run(budget: Duration, json: bool) -> Result {
    let (start, store, runtime, pipelines) = (Instant::now(), store()?, &builder()?.build()?, pipelines());
    let devices =
        Vec::from_iter(devices(runtime).into_iter().enumerate().filter(|(_, device)| device.kind != Kind::Other));
    if devices.is_empty() {
        return Err(
            format!("{} is neither the CPU back end nor a GPU, and has no models", runtime.device_name()).into()
        );
    }
    let sizes = [SIZES[0], SIZES[1], SIZES[2]].map(Inputs::of_size);
    let bar = ProgressBar::new(budget.as_millis() as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}")?);
    for (turn, (index, device)) in devices.iter().enumerate() {
        // A device that finishes early leaves its time to the rest.
        let deadline = start.elapsed() + budget.saturating_sub(start.elapsed()) / (devices.len() - turn) as u32;
        let (device_store, mut done) = (store.device_store(device), 0);
        'pipelines: for pipeline in &pipelines {
            bar.set_message(format!("{}: {}", device.name, pipeline.name));
            for inputs in &sizes {
                if start.elapsed() >= deadline {
                    break 'pipelines;
                }
                let mut calibration = Calibration { device_store: &device_store, seconds: 0.0, written: Ok(0) };
                let measured = measure(runtime, *index, &*(pipeline.apply)(inputs), &mut calibration);
                calibration.written.map_err(unwritable(store.folder()))?;
                bar.set_position(start.elapsed().as_millis() as u64);
                if let Err(cause) = &measured {
                    bar.suspend(|| tell(format_args!("skipped {}: {cause}", pipeline.name)));
                }
                if measured.is_err() || calibration.seconds > LONGEST_RUN {
                    break;
                }
            }
            done += 1;
        }
        bar.set_message(format!("{}: fitting the models", device.name));
        refit(&store, device)?;
        let hint = if done < pipelines.len() { "; run it again to go on" } else { "" };
        bar.suspend(|| tell(format_args!("{}: {done} of {} pipelines{hint}", device.name, pipelines.len())));
    }
    bar.finish_and_clear();
    let own = store.contents().into_iter().filter(|stored| devices.iter().any(|(_, device)| *device == stored.device));
    print(&Vec::from_iter(own.map(|stored| Summary::of(&stored))), json)
}
