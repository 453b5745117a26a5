//! What the mapper knows of one graph, and the placement problem that follows from it.

use super::device_set::{Device, DeviceSet};
use super::estimate::{Estimate, Optimism};
use super::placement::{Datum, HOST, Placement, Queue, Task, place};
use crate::base::median::RunningMedian;
use crate::base::sync::lock;
use crate::data::storage::{Buffers, Storage};
use crate::data::uses::Uses;
use crate::device::description::{Description, Kind};
use crate::graph::profile::Profile;
use crate::graph::{Graph, Work};
use crate::opencl::PRIORS;
use crate::plan::partition::Partition;
use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

const RUNS_BEFORE_EXPLORING: usize = 3;
/// A placement that lost may have met a passing load, so it gets another chance this often, for a few runs.
const RUNS_BETWEEN_RETRIALS: usize = 1024;
/// Looking for denormals takes a pass over the inputs.
const RUNS_BETWEEN_LOOKS: usize = 64;
const RETRIAL_RUNS: usize = 16;
/// What a program is taken to cost if it has probably been built, for another shape or by another process.
pub(super) const PLANNING_SECONDS: f64 = 0.02;

/// A graph on one device other than the host.
#[derive(Clone)]
pub(super) enum Status {
    /// Planning takes milliseconds, so until it is worth that there is one guess for each task.
    Guessed(Arc<[f64]>),
    Planned,
    /// Its pixels needed what the device lacks. Later ones may not, so it is looked at again after this many runs.
    Lacking(usize),
    /// It cannot run there.
    Unsupported,
}

#[derive(Default)]
pub(super) struct History {
    /// By queue.
    statuses: HashMap<usize, Status>,
    /// For a GPU that is not open yet.
    guesses: Option<Arc<[f64]>>,
    /// Of placements on several queues: the measured time over the predicted.
    mixed: RunningMedian,
    runs: usize,
    pub recent: Option<Recent>,
    /// Its runs on other devices have saved as much as starting them cost.
    pub has_repaid: bool,
}

/// Placing takes some microseconds, so short work reuses a decision a few times.
pub(super) struct Recent {
    pub decision: Decision,
    /// Whether each device held each source.
    pub holdings: Vec<bool>,
    pub uses_left: usize,
}

#[derive(Clone)]
pub(super) struct Decision {
    pub mapping: Arc<Mapping>,
    /// The mapping that would be faster if its devices were started and its programs built.
    pub ideal: Option<Arc<Mapping>>,
}

pub(super) struct Route {
    /// The host's cuts, which are the coarsest. Each device may cut a task further.
    pub tasks: Arc<Partition>,
    pub history: Mutex<History>,
    /// For each buffer that is kept.
    uses: Vec<Option<Arc<Uses>>>,
}

/// A placement of either the whole graph as one task, or of the route's tasks.
pub(super) struct Mapping {
    pub placement: Placement,
    pub is_whole: bool,
    /// The predicted time, corrected by what earlier runs have shown.
    pub seconds: f64,
}

/// What an evaluation asks of a placement.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub may_mix: bool,
    pub is_learning: bool,
    /// These kernels have been built for some device before.
    pub were_built: bool,
}

pub(super) struct Problem {
    queues: Vec<Queue>,
    whole: Task,
    tasks: Vec<Task>,
    data: Vec<Datum>,
    mixed_factor: f64,
}

impl History {
    fn optimism(&self) -> Optimism {
        match self.runs {
            ..RUNS_BEFORE_EXPLORING => Optimism::AsMeasured,
            runs if runs % RUNS_BETWEEN_RETRIALS >= RUNS_BETWEEN_RETRIALS - RETRIAL_RUNS => Optimism::Retrying,
            _ => Optimism::Exploring,
        }
    }

    pub fn count_run(&mut self, mixed_factor: Option<f64>) {
        self.runs += 1;
        self.statuses.retain(|_, status| !matches!(status, Status::Lacking(until) if *until <= self.runs));
        match mixed_factor {
            Some(factor) => self.mixed.record(factor),
            None if self.runs.is_multiple_of(RUNS_BETWEEN_RETRIALS) => self.mixed = RunningMedian::default(),
            None => {}
        }
    }
}

impl Problem {
    /// Placing task by task cannot see that one upload pays for a whole chain, so the whole graph is placed too.
    pub fn solve(&self, counts_warm_up: bool) -> Mapping {
        let placed = |tasks: &[Task]| place(&self.queues, tasks, &self.data, counts_warm_up);
        let whole = placed(std::slice::from_ref(&self.whole));
        let mixed = placed(&self.tasks);
        let seconds = self.mixed_factor * mixed.finish;
        if seconds < whole.finish && !mixed.is_on_one_queue() {
            Mapping { placement: mixed, is_whole: false, seconds }
        } else {
            Mapping { seconds: whole.finish, placement: whole, is_whole: true }
        }
    }
}

impl Route {
    pub fn new(graph: &Graph, tasks: Arc<Partition>) -> Route {
        let uses = graph.buffers.iter().map(|buffer| buffer.kept.then(Arc::default)).collect();
        Route { tasks, history: Mutex::default(), uses }
    }

    /// Notes what a run has read, and has its results report what becomes of them.
    pub fn follow(&self, sources: &Buffers, results: &Buffers) {
        sources.iter().flatten().for_each(|source| source.count_read());
        let steps = sources.iter().flatten().map(|source| source.steps()).max().unwrap_or(0);
        for (result, uses) in
            results.iter().zip(&self.uses).filter_map(|(result, uses)| result.as_ref().zip(uses.as_ref()))
        {
            result.origin.get_or_init(|| uses.add(steps.saturating_add(1)));
        }
    }

    pub fn mark(&self, queue: usize, status: Status) {
        let mut history = lock(&self.history);
        if !matches!(history.statuses.get(&queue), Some(Status::Unsupported)) {
            history.statuses.insert(queue, status);
        }
    }

    pub fn mark_lacking(&self, queue: usize) {
        let runs = lock(&self.history).runs;
        self.mark(queue, Status::Lacking(runs + RUNS_BETWEEN_LOOKS));
    }

    /// Before the other devices are open, queue 1 stands for a GPU like that of the priors.
    pub fn problem(&self, device_set: &DeviceSet, work: &Work, options: Options) -> Problem {
        let is_open = device_set.is_open();
        let devices = device_set.devices();
        let devices = &devices[..if is_open { devices.len() } else { 1 }];
        let queue = |device: &&Device| Queue { backlog: device.backlog(), link: device.planner.backend.link() };
        let mut queues = Vec::from_iter(devices.iter().map(queue));
        let estimate = |(queue, device): (usize, &&Device)| self.estimate(queue, device, &work.graph, options);
        let mut estimates = Vec::from_iter(devices.iter().enumerate().map(estimate));
        if !is_open {
            let guesses = self.guesses_for_a_gpu();
            let build = if options.were_built { PLANNING_SECONDS } else { device_set.unopened.build_seconds };
            queues.push(Queue { backlog: 0.0, link: device_set.unopened.link });
            estimates.push(Estimate::guessed(&guesses, device_set.unopened.start_up_seconds, build));
        }

        let buffers = || work.graph.buffers.iter().enumerate();
        let whole = Task {
            reads: buffers().filter(|(_, buffer)| buffer.producer.is_none()).map(|(index, _)| index).collect(),
            writes: buffers().filter(|(_, buffer)| buffer.kept).map(|(index, _)| index).collect(),
            alone: estimates.iter().map(|estimate| estimate.whole).collect(),
            in_pieces: vec![None; estimates.len()],
        };
        let tasks = self.tasks.steps.iter().enumerate().filter(|_| options.may_mix).map(|(index, step)| Task {
            reads: step.reads().collect(),
            writes: step.writes().collect(),
            alone: estimates.iter().map(|estimate| estimate.tasks[index].alone).collect(),
            in_pieces: estimates
                .iter()
                .map(|estimate| estimate.tasks[index].in_pieces.filter(|_| step.unit.is_divisible()))
                .collect(),
        });
        // A loop that moves uploads its state once, and each later step finds it there.
        let usual_steps =
            self.uses.iter().flatten().filter(|uses| uses.are_carried()).map(|uses| uses.usual_steps()).max();
        let reads = |source: &Arc<Storage>| {
            source.reads.load(Ordering::Relaxed).max(usual_steps.map_or(0, |steps| steps.max(source.steps())))
        };
        let data = work.graph.buffers.iter().zip(&work.sources).zip(&self.uses).map(|((buffer, source), uses)| {
            let holds =
                |&queue: &usize| source.as_ref().is_some_and(|source| devices[queue].planner.backend.has(source));
            Datum {
                // A single value is passed as an argument of the launch, so it needs no transfer.
                bytes: if buffer.shape.pixels() == 1 { 0.0 } else { buffer.bytes() as f64 },
                places: (HOST..devices.len()).filter(holds).collect(),
                reads: source.as_ref().map_or(0.0, |source| reads(source).into()),
                fetched: uses.as_ref().map_or(0.0, |uses| uses.fetched_share()),
                ready: 0.0,
            }
        });
        let mixed_factor = lock(&self.history).mixed.value().unwrap_or(1.0);
        Problem { queues, whole, tasks: tasks.collect(), data: data.collect(), mixed_factor }
    }

    /// The seconds of each task on a GPU that is not open yet.
    pub fn guesses_for_a_gpu(&self) -> Arc<[f64]> {
        let guess = || {
            let gpu = Description { name: String::new(), kind: Kind::Gpu, cores: 132, isa: 0, version: String::new() };
            self.tasks
                .steps
                .iter()
                .map(|step| PRIORS.seconds(PRIORS.models(), &gpu, &Profile::of(&step.unit)))
                .collect()
        };
        Arc::clone(lock(&self.history).guesses.get_or_insert_with(guess))
    }

    fn estimate(&self, queue: usize, device: &Device, graph: &Graph, options: Options) -> Estimate {
        let planner = &*device.planner;
        let steps = &self.tasks.steps;
        let mut history = lock(&self.history);
        let guess = || Status::Guessed(steps.iter().map(|step| planner.guess(&step.unit)).collect());
        let status = match queue {
            HOST => Status::Planned,
            _ if device.is_lost() => Status::Unsupported,
            _ => history.statuses.entry(queue).or_insert_with(guess).clone(),
        };
        let optimism = if options.is_learning { history.optimism() } else { Optimism::AsMeasured };
        drop(history);
        let build = if queue == HOST { 0.0 } else { planner.backend.traits().build_seconds };
        match status {
            Status::Lacking(_) | Status::Unsupported => Estimate::unsupported(steps.len()),
            Status::Guessed(guesses) => {
                let mut estimate =
                    Estimate::guessed(&guesses, 0.0, if options.were_built { PLANNING_SECONDS } else { build });
                for (task, step) in estimate.tasks.iter_mut().zip(steps) {
                    task.in_pieces.take_if(|_| !planner.backend.traits().admit(&step.unit));
                }
                estimate
            }
            Status::Planned => {
                Estimate::planned(planner, graph, if options.may_mix { steps } else { &[] }, build, optimism)
            }
        }
    }
}
