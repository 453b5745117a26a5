//! `Devices::Auto`: puts work on the devices where it finishes first, counting backlog, transfers and warm-up.

mod device_set;
mod dispatch;
mod estimate;
mod explain;
mod placement;
mod route;
mod savings;
pub(crate) mod split;
mod warm_up;

pub(crate) use device_set::{DeviceSet, UnopenedDevices};

use crate::base::cancel;
use crate::base::context::Context;
use crate::base::error::{Error, Result, error};
use crate::base::sync::{OneAtATime, lock};
use crate::data::storage::Buffers;
use crate::graph::Work;
use crate::plan::cache::Cache;
use crate::plan::frames::Frame;
use crate::plan::{Effort, Planner, Reporter};
use dispatch::{Dispatch, RunResult};
use placement::HOST;
use route::{Decision, Mapping, Options, Recent, Route, Status};
use savings::Accounts;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

/// Work that the CPU does in less time stays there, since no other device could have its results back sooner.
const ROUND_TRIP_SECONDS: f64 = 50e-6;
/// A decision for work that is shorter than this is reused, this many times.
const SHORT_SECONDS: f64 = 500e-6;
const REUSES: usize = 15;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub effort: Effort,
    /// The results are about to be read.
    pub wants_host: bool,
    /// Devices share a stream by whole frames.
    pub frame: Option<Frame<'a>>,
}

pub(crate) struct Failure {
    pub queue: usize,
    pub error: Error,
}

pub(crate) struct Mapper {
    pub device_set: DeviceSet,
    is_learning: bool,
    routes: Cache<Arc<Route>>,
    accounts: Accounts,
    warm_ups: OneAtATime,
}

/// A device that has no right program for one unit, as for want of `f64`, may well run others.
fn unfit(cause: &Error) -> Error {
    if let Error::Cancelled { .. } = cause { cause.clone() } else { error!(Limit, "{cause}") }
}

impl Mapper {
    pub fn new(device_set: DeviceSet) -> Arc<Mapper> {
        let host = &device_set.host().planner;
        let is_learning = !host.is_frozen;
        let accounts = Accounts::new(host.learner.store().cloned(), is_learning);
        Arc::new(Mapper { device_set, is_learning, routes: Cache::new(), accounts, warm_ups: OneAtATime::default() })
    }

    /// Why the work stays on the CPU with no placement at all, if it does.
    fn reason_to_stay(&self, work: &Work) -> Option<&'static str> {
        if self.device_set.has_only_the_host() {
            return Some("there is no working GPU");
        }
        let host = &self.device_set.host().planner;
        let is_here = work.sources.iter().flatten().all(|source| host.backend.has(source));
        let is_short = host.schedule(&work.graph).best().seconds() < ROUND_TRIP_SECONDS;
        (work.results().next().is_none() || (is_here && is_short)).then_some("it is over before a GPU could answer")
    }

    fn route(&self, work: &Work) -> Arc<Route> {
        let tasks = || self.device_set.host().planner.schedule(&work.graph).best();
        self.routes.get(&work.graph, || Arc::new(Route::new(&work.graph, tasks())))
    }

    fn decide(&self, route: &Route, work: &Work, is_frame: bool) -> Decision {
        let were_built = self.accounts.update(&work.graph, |account| account.savings.were_built);
        let problem = route.problem(
            &self.device_set,
            work,
            Options { may_mix: !is_frame, is_learning: self.is_learning, were_built },
        );
        let ideal = Arc::new(problem.solve(false));
        if ideal.placement.warm_up() == 0.0 {
            return Decision { mapping: ideal, ideal: None };
        }
        let mapping = Arc::new(problem.solve(true));
        Decision { ideal: Some(ideal).filter(|_| mapping.placement.warm_up() == 0.0), mapping }
    }

    fn decide_or_reuse(&self, route: &Route, work: &Work, is_frame: bool) -> Decision {
        let devices = self.device_set.devices();
        if is_frame || devices.iter().any(|device| device.backlog() > 0.0) {
            return self.decide(route, work, is_frame);
        }
        let holdings = devices
            .iter()
            .flat_map(|device| work.sources.iter().flatten().map(|source| device.planner.backend.has(source)));
        let holdings = Vec::from_iter(holdings);
        if let Some(recent) =
            lock(&route.history).recent.as_mut().filter(|recent| recent.uses_left > 0 && recent.holdings == holdings)
        {
            recent.uses_left -= 1;
            return recent.decision.clone();
        }
        let decision = self.decide(route, work, is_frame);
        let exists = |queue: usize| queue < devices.len();
        let is_plain = decision.mapping.is_whole
            && decision.mapping.placement.choices[0].assignment.queues().into_iter().all(exists);
        let is_short = is_plain && decision.mapping.seconds < SHORT_SECONDS;
        lock(&route.history).recent =
            is_short.then(|| Recent { decision: decision.clone(), holdings, uses_left: REUSES });
        decision
    }

    /// Gives every buffer that is kept, or None if a stage faulted.
    pub fn run(self: &Arc<Mapper>, work: &Work, request: Request, report: Reporter) -> Result<Option<Buffers>> {
        if self.reason_to_stay(work).is_some() {
            let host = &*self.device_set.host().planner;
            return host.schedule(&work.graph).run(
                host,
                &work.graph,
                &work.buffers(),
                request.effort,
                request.frame,
                report,
            );
        }
        let route = self.route(work);
        loop {
            let was_open = self.device_set.is_open();
            let Decision { mapping, ideal } = self.decide_or_reuse(&route, work, request.frame.is_some());
            let queues = Vec::from_iter(mapping.placement.queues());
            if !was_open && queues.iter().any(|&queue| queue != HOST) {
                self.device_set.open();
                continue;
            }
            let wished = ideal.iter().flat_map(|ideal| ideal.placement.queues());
            if self.rule_out_lacking(&route, work, queues.iter().copied().chain(wished)) {
                continue;
            }
            if let Some(ideal) = ideal {
                self.add_lost_time(&route, &work.graph, mapping.seconds - ideal.seconds, ideal);
            }
            match self.dispatch(&route, work, &mapping, request, report) {
                Ok(buffers) => return Ok(buffers),
                Err(failure) => cancel::check().and_then(|()| self.rule_out(&route, failure, &queues))?,
            }
        }
    }

    /// Runs a mapping, and learns from it if it succeeds.
    fn dispatch(&self, route: &Route, work: &Work, mapping: &Mapping, request: Request, report: Reporter) -> RunResult {
        let devices = self.device_set.devices();
        let was_idle = devices.iter().all(|device| device.backlog() == 0.0);
        let reservations =
            Vec::from_iter(mapping.placement.load().map(|(queue, seconds)| devices[queue].reserve(seconds)));
        let planners = devices.iter().map(|device| &*device.planner).collect();
        let start = Instant::now();
        let ran = Dispatch { planners, request, report }.run(route, work, mapping);
        drop(reservations);
        if let Ok(buffers) = &ran {
            buffers.iter().for_each(|buffers| route.follow(&work.sources, buffers));
            let is_timed = was_idle && request.effort != Effort::None;
            self.record_run(route, work, mapping, start.elapsed().as_secs_f64(), is_timed);
        } else {
            lock(&route.history).recent = None;
        }
        ran
    }

    fn record_run(&self, route: &Route, work: &Work, mapping: &Mapping, elapsed: f64, is_timed: bool) {
        let was_warm = mapping.placement.warm_up() == 0.0;
        let seconds = (is_timed && was_warm && !mapping.is_whole).then_some(elapsed);
        lock(&route.history).count_run(seconds.map(|seconds| seconds / mapping.placement.finish));
        for queue in mapping.placement.queues().filter(|&queue| queue != HOST) {
            route.mark(queue, Status::Planned);
        }
        if mapping.placement.queues().any(|queue| queue != HOST) && !(was_warm && lock(&route.history).has_repaid) {
            let gain = route.tasks.seconds() - elapsed;
            let has_repaid = self.accounts.update(&work.graph, |account| {
                account.savings.were_built |= !was_warm;
                account.gain(gain, self.device_set.unopened.start_up_seconds);
                account.savings.repaid_start
            });
            lock(&route.history).has_repaid = has_repaid;
        }
    }

    /// Keeps the work from those of these devices that cannot give its exact bits, and says whether there were any.
    fn rule_out_lacking(&self, route: &Route, work: &Work, queues: impl Iterator<Item = usize>) -> bool {
        let devices = self.device_set.devices();
        let lacks = |&queue: &usize| devices.get(queue).is_some_and(|device| device.planner.admit(work).is_err());
        let lacking = BTreeSet::from_iter(queues).into_iter().filter(lacks);
        let has_any = lacking.map(|queue| route.mark_lacking(queue)).count() > 0;
        lock(&route.history).recent.take_if(|_| has_any);
        has_any
    }

    /// Keeps the next attempt away from the device that failed. Gives the error if no other attempt can succeed.
    fn rule_out(&self, route: &Route, Failure { queue, error }: Failure, used: &[usize]) -> Result<()> {
        let device = self.device_set.devices()[queue];
        // A device that ran nothing failed to hand over an input, of which it has the only copy.
        let only_held_input = !used.contains(&queue);
        match error {
            _ if queue == HOST || (device.is_lost() && only_held_input) => return Err(error),
            Error::Device { .. } => device.give_up(&error),
            _ if only_held_input => return Err(error),
            // There may be room again once the user has dropped some images.
            _ if Context::read(|context| context.budget.is_some()) => route.mark_lacking(queue),
            _ => route.mark(queue, Status::Unsupported),
        }
        Ok(())
    }

    /// Opens the other devices and calls `tune` for each. One where it fails does not get this work.
    pub fn try_other_devices(&self, work: &Work, tune: impl Fn(&Planner) -> Result<()>) -> Result<()> {
        self.device_set.open();
        for (queue, device) in self.device_set.devices().into_iter().enumerate().skip(HOST + 1) {
            let is_fit = !device.is_lost() && tune(&device.planner).is_ok();
            cancel::check()?;
            self.route(work).mark(queue, if is_fit { Status::Planned } else { Status::Unsupported });
        }
        Ok(())
    }
}
