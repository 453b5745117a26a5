//! Runs a mapping. Each queue takes its tasks in order on a thread of its own, as their inputs arrive.

use super::placement::{Assignment, HOST};
use super::route::{Mapping, Route};
use super::{Failure, Request, split, unfit};
use crate::base::sync::lock;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::Outcome;
use crate::graph::{Graph, Work};
use crate::plan::partition::Step;
use crate::plan::{Planner, Reporter};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

/// The buffers, None after a fault, or a failure.
pub(super) type RunResult = Result<Option<Buffers>, Failure>;

pub(super) struct Dispatch<'a> {
    /// By queue.
    pub planners: Vec<&'a Planner>,
    pub request: Request<'a>,
    pub report: Reporter<'a>,
}

struct Progress {
    state: RunResult,
    /// For each buffer, the tasks that are still to read it.
    readers: Vec<usize>,
}

impl Dispatch<'_> {
    pub fn run(&self, route: &Route, work: &Work, mapping: &Mapping) -> RunResult {
        let mut ran = match mapping.placement.choices[0].assignment {
            Assignment::On(queue) if mapping.is_whole => self.run_graph(queue, &work.graph, &work.buffers()),
            _ => self.run_tasks(route, work, mapping),
        }?;
        // The download comes before the results are published, so if it fails, another device can compute them again.
        if let Some(buffers) = ran.as_mut().filter(|_| self.request.wants_host) {
            for &buffer in &work.asked_for {
                let queue = buffers[buffer].as_ref().map_or(HOST, |result| self.holder(result));
                work.fetch(buffers, buffer).map_err(|error| Failure { queue, error })?;
            }
        }
        Ok(ran)
    }

    fn holder(&self, storage: &Storage) -> usize {
        self.planners.iter().position(|planner| planner.backend.has(storage)).unwrap_or(HOST)
    }

    /// Downloads what a queue lacks, so that a failed download counts against the device that holds the pixels.
    fn gather(&self, queue: usize, inputs: &Buffers) -> Result<(), Failure> {
        let mut absent = inputs.iter().flatten().filter(|input| !self.planners[queue].backend.has(input));
        absent
            .try_for_each(|input| input.read().map(drop).map_err(|error| Failure { queue: self.holder(input), error }))
    }

    fn run_graph(&self, queue: usize, graph: &Graph, sources: &Buffers) -> RunResult {
        let planner = self.planners[queue];
        let schedule = self.planners[queue].schedule(graph);
        self.gather(queue, sources)?;
        let prepare =
            || schedule.best().prepare(&*planner.backend).map_err(|cause| Failure { queue, error: unfit(&cause) });
        prepare()?;
        let Request { effort, frame, .. } = self.request;
        schedule.run(planner, graph, sources, effort, frame, self.report).or_else(|error| {
            // The run may have found every program of a unit wrong, which is no failure of the device.
            prepare()?;
            Err(Failure { queue, error })
        })
    }

    /// Gives the unit's own buffers.
    fn run_task(&self, step: &Step, assignment: &Assignment, mut inputs: Buffers) -> RunResult {
        let shares = match assignment {
            Assignment::On(queue) => return self.run_graph(*queue, &step.unit.graph, &inputs),
            Assignment::Shared(shares) => shares,
        };
        self.gather(HOST, &inputs)?;
        let Outcome::Done(outputs, _) = split::share(&step.unit, &inputs, &self.planners, shares, self.report)? else {
            return Ok(None);
        };
        step.unit.kept().zip(outputs).for_each(|((buffer, _), output)| inputs[buffer] = Some(Arc::new(output)));
        Ok(Some(inputs))
    }

    fn run_tasks(&self, route: &Route, work: &Work, mapping: &Mapping) -> RunResult {
        let mut readers = Vec::from_iter(work.graph.buffers.iter().map(|buffer| usize::from(buffer.kept)));
        route.tasks.steps.iter().flat_map(Step::reads).for_each(|buffer| readers[buffer] += 1);
        let progress = Mutex::new(Progress { state: Ok(Some(work.buffers().into_owned())), readers });
        let changed = Condvar::new();
        let tasks = || route.tasks.steps.iter().zip(mapping.placement.choices.iter().map(|choice| &choice.assignment));

        let serve = |queue: usize| {
            for (step, assignment) in tasks().filter(|(_, assignment)| assignment.owner() == queue) {
                let is_waiting = |progress: &mut Progress| match &progress.state {
                    Ok(Some(buffers)) => step.reads().any(|at| buffers[at].is_none()),
                    _ => false,
                };
                let ready = changed.wait_while(lock(&progress), is_waiting).unwrap_or_else(PoisonError::into_inner);
                let Ok(Some(buffers)) = &ready.state else { return };
                let inputs = step.inputs(buffers);
                drop(ready);
                let ran = catch_unwind(AssertUnwindSafe(|| self.run_task(step, assignment, inputs)));
                let ran = ran.unwrap_or_else(|panic| {
                    // The other queues would wait for ever for this task's results.
                    lock(&progress).state = Ok(None);
                    changed.notify_all();
                    resume_unwind(panic)
                });
                let Progress { state, readers } = &mut *lock(&progress);
                match (ran, &mut *state) {
                    (Ok(Some(own)), Ok(Some(buffers))) => {
                        step.unit.kept().for_each(|(index, _)| buffers[step.buffers[index]].clone_from(&own[index]));
                        for buffer in step.reads() {
                            readers[buffer] -= 1;
                            buffers[buffer].take_if(|_| readers[buffer] == 0);
                        }
                    }
                    (stop, Ok(Some(_))) => *state = stop,
                    _ => {}
                }
                changed.notify_all();
            }
        };
        std::thread::scope(|scope| {
            for queue in (HOST + 1..self.planners.len())
                .filter(|&queue| tasks().any(|(_, assignment)| assignment.owner() == queue))
            {
                if let Err(error) = crate::base::threads::spawn_scoped(scope, "hcv-queue", 0, move || serve(queue)) {
                    lock(&progress).state = Err(Failure { queue, error });
                    changed.notify_all();
                }
            }
            serve(HOST);
        });
        progress.into_inner().unwrap_or_else(PoisonError::into_inner).state
    }
}
