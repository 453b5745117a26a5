//! The manager under a load that comes and goes.

use crate::data::{Case, Data};
use crate::{mean, median};
use app_support::say;
use hcv::tradeoff::OperatingPoints;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use stereo::pace::{Pacer, timed_match};
use stereo::{Result, knobs};

/// The rate is regained at the first of this many frames in a row that are on time.
const STREAK: usize = 5;

/// Runs the first pair alone, beside spinning threads and alone again: with the manager, then at a fixed point.
#[derive(clap::Args)]
pub struct Load {
    #[command(flatten)]
    data: Data,
    /// From `stereo explore` on the same pair.
    #[arg(long, value_name = "FILE")]
    points: PathBuf,
    /// Frames a second.
    #[arg(long)]
    fps: f64,
    /// The competing threads, which never sleep [default: one for each core, whose fair share is half the CPU]
    #[arg(long, value_name = "N")]
    spinners: Option<usize>,
    /// The frames of each phase.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(20..))]
    frames: u32,
    /// Print every frame.
    #[arg(long)]
    verbose: bool,
}

struct Record {
    ms: f64,
    is_late: bool,
    error: f64,
}

impl Load {
    pub fn execute(&self) -> Result {
        let (Case { pair, .. }, points) = (self.data.first()?, OperatingPoints::load(&self.points)?);
        let spinners = self.spinners.unwrap_or(std::thread::available_parallelism()?.get());
        let mut pacer = Pacer::new(&points, Some(self.fps), None, &pair)?;
        let mut unloaded_point = None;
        say("phase    back on rate  then on time  switches  median ms  mean error  last error");
        for (phase, spinners) in [("alone", 0), ("loaded", spinners), ("alone", 0)] {
            let mut last_point = None;
            self.phase(phase, spinners, || {
                let frame = pacer.process(&pair)?;
                let error = last_point.insert(frame.point).metric(knobs::ERROR)?;
                Ok(Record { ms: 1e3 * frame.time.as_secs_f64(), is_late: frame.is_late, error })
            })?;
            unloaded_point = unloaded_point.or(last_point);
        }

        let point = unloaded_point.expect("a phase has frames");
        let (settings, error) = (knobs::settings(&point.setting)?, point.metric(knobs::ERROR)?);
        self.phase("fixed", spinners, || {
            let seconds = timed_match(&pair, &settings)?.1.as_secs_f64();
            std::thread::sleep(std::time::Duration::from_secs_f64((1.0 / self.fps - seconds).max(0.0)));
            Ok(Record { ms: 1e3 * seconds, is_late: seconds > 1.0 / self.fps, error })
        })
    }

    fn phase(&self, name: &str, spinners: usize, mut frame: impl FnMut() -> Result<Record>) -> Result {
        let is_over = AtomicBool::new(false);
        let records = std::thread::scope(|scope| {
            for _ in 0..spinners {
                scope.spawn(|| while !std::hint::black_box(&is_over).load(Ordering::Relaxed) {});
            }
            let records = (0..self.frames).map(|_| frame()).collect::<Result<Vec<_>>>();
            is_over.store(true, Ordering::Relaxed);
            records
        })?;
        for Record { ms, is_late, error } in records.iter().filter(|_| self.verbose) {
            say(format_args!("    {ms:7.2} ms {error:6.2}%{}", if *is_late { " late" } else { "" }));
        }
        report(name, &records);
        Ok(())
    }
}

fn report(phase: &str, records: &[Record]) {
    let regained = records.windows(STREAK).position(|streak| streak.iter().all(|record| !record.is_late));
    let later = &records[regained.unwrap_or(0)..];
    let on_time = 100.0 * later.iter().filter(|record| !record.is_late).count() as f64 / later.len() as f64;
    let regained = regained.map_or("never".into(), |frame| format!("frame {frame}"));
    let switches = records.windows(2).filter(|two| two[0].error != two[1].error).count();
    let (times, errors): (Vec<_>, Vec<_>) = records.iter().map(|record| (record.ms, record.error)).unzip();
    let (ms, error, last) = (median(&times), mean(&errors), errors[errors.len() - 1]);
    say(format_args!("{phase:8}{regained:>13}{on_time:13.1}%{switches:10}{ms:11.2}{error:11.2}%{last:11.2}%"));
}
