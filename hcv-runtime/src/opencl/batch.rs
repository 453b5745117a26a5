//! Runs of several units in one queue, with one wait for them all.

use super::commands::Commands;
use super::driver::Handle;
use super::job::Job;
use super::memory::Memory;
use super::pace::{Counts, Pace};
use crate::base::error::Result;
use crate::base::exit::InDriver;
use crate::base::sync::FairGuard;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::{Batch, Prepared, Times};
use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A longer batch would gain nothing, and hold more of the driver's events.
const MOST_RUNS: usize = 256;

/// The commands are first, since they must be over before the others are let go.
pub struct Launches {
    commands: Commands,
    /// For each run, the events of its kernels.
    runs: Vec<Vec<Arc<Handle>>>,
    /// The runs whose speed is watched, each with its index, its counts and its positions.
    paced: Vec<(usize, Arc<Pace>, Counts, usize)>,
    /// The host's time in launching, without uploads.
    time: Duration,
    _turn: Option<FairGuard<'static>>,
    _inside: InDriver,
}

impl Launches {
    pub fn new(memory: &Arc<Memory>, times_each: bool) -> Result<Launches> {
        let _inside = InDriver::enter()?;
        let commands = Commands::new(memory, times_each)?;
        Ok(Launches {
            commands,
            runs: Vec::new(),
            paced: Vec::new(),
            time: Duration::ZERO,
            _turn: memory.driver.turn_to_launch(),
            _inside,
        })
    }
}

impl Batch for Launches {
    fn push(&mut self, job: &dyn Prepared, buffers: &Buffers) -> Result<Option<Vec<Storage>>> {
        let job: &Job = (job as &dyn Any).downcast_ref().expect("a batch runs its own back end's jobs");
        // After a fault the pixels are made up, and a loop over them might never end.
        let could_hang = self.commands.may_fault && job.unit.any_code(|tally| tally.open_loops > 0);
        if could_hang || self.runs.len() == MOST_RUNS || !job.can_be_queued() {
            return Ok(None);
        }
        let Some(queued) = job.queue(&mut self.commands, buffers)? else { return Ok(None) };
        if let Some(pace) = job.pace().cloned() {
            self.paced.push((self.runs.len(), pace, Counts::of(&job.unit, buffers), job.unit.domain.pixels()));
        }
        self.runs.push(queued.kernels);
        self.time += queued.time;
        // The device must not wait for the last launch, but a flush costs a fifth of one.
        if self.runs.len().is_power_of_two() {
            let start = Instant::now();
            self.commands.queue().flush()?;
            self.time += start.elapsed();
        }
        Ok(Some(queued.outputs))
    }

    fn finish(mut self: Box<Self>) -> Result<Option<Times>> {
        let start = Instant::now();
        if self.commands.finish()? {
            return Ok(None);
        }
        let times = self.times(self.time + start.elapsed())?;
        for (run, pace, counts, positions) in self.paced.drain(..) {
            let time = match &times {
                Times::Each(each) => each[run],
                Times::Total(total) => *total,
            };
            pace.record(counts, positions, time.as_secs_f64());
        }
        Ok(Some(times))
    }
}

impl Launches {
    /// Each run has the time of its kernels, and an equal share of whatever else the host waited for.
    fn times(&self, total: Duration) -> Result<Times> {
        if self.runs.len() <= 1 || !self.commands.queue().is_timed {
            return Ok(Times::Total(total));
        }
        let of_kernels = |kernels: &Vec<Arc<Handle>>| kernels.iter().map(|kernel| kernel.duration()).sum();
        let times = self.runs.iter().map(of_kernels).collect::<Result<Vec<Duration>>>()?;
        let share = total.saturating_sub(times.iter().sum()) / times.len() as u32;
        Ok(Times::Each(times.into_iter().map(|time| time + share).collect()))
    }
}
