//! `Devices::Auto`: puts work on the devices where it finishes first, counting backlog, transfers and warm-up.

mod dispatch;
mod explain;
mod fleet;
mod placement;
mod route;
pub(crate) mod split;
#[cfg(test)]
mod tests;
mod warm_up;

pub(crate) use fleet::{Fleet, Sleepers};
pub(crate) use warm_up::IS_JOINED;

use crate::error::{Error, Result, error, lock};
use crate::graph::{Graph, Work};
use crate::plan::cache::Cache;
use crate::plan::partition::{Buffers, Partition};
use crate::plan::{Effort, Planner, Reporter};
use dispatch::Dispatch;
use placement::{HOST, Way};
use route::{Decision, Mapping, Recent, Route, Standing, Terms};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use warm_up::WarmUp;

/// No other device could have results back sooner.
const ROUND_TRIP_SECONDS: f64 = 50e-6;
const SHORT_SECONDS: f64 = 500e-6;
const REUSES: usize = 15;
const MOST_ACCOUNTS: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub effort: Effort,
    /// The results are about to be read.
    pub wants_host: bool,
    /// Devices share a stream by whole frames.
    pub is_frame: bool,
}

pub(crate) struct Failure {
    pub queue: usize,
    pub error: Error,
}

/// What warming a device up for some kernels would have saved so far. It is kept by kernels and not by graph, so that
/// images of many sizes add up.
#[derive(Clone, Copy, Default)]
struct Account {
    seconds: f64,
    were_built: bool,
}

impl Account {
    const BUILT: Account = Account { seconds: 0.0, were_built: true };
}

pub(crate) struct Mapper {
    pub fleet: Fleet,
    is_learning: bool,
    routes: Cache<Arc<Route>>,
    accounts: Mutex<HashMap<u64, Account>>,
    is_warming: AtomicBool,
}

/// A device that cannot build one program, as for want of `f64`, may well run others.
fn unfit(cause: &Error) -> Error {
    error!(Limit, "{cause}")
}

fn account_number(graph: &Graph) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default()
        .hash_one(Vec::from_iter(graph.stages.iter().map(|stage| stage.kernel)))
}

impl Mapper {
    pub fn new(fleet: Fleet, is_learning: bool) -> Arc<Mapper> {
        let (accounts, is_warming) = Default::default();
        Arc::new(Mapper { fleet, is_learning, routes: Cache::new(), accounts, is_warming })
    }

    /// Why the work stays on the CPU with no placement at all, if it does.
    fn reason_to_stay(&self, work: &Work) -> Option<&'static str> {
        if self.fleet.has_only_the_host() {
            return Some("there is no working GPU");
        }
        let host = &self.fleet.host().planner;
        let is_here = work.sources.iter().flatten().all(|source| host.backend.has(source));
        let is_short = host.schedule(&work.graph).best().seconds() < ROUND_TRIP_SECONDS;
        (work.results.is_empty() || (is_here && is_short)).then_some("it is over before a GPU could answer")
    }

    fn route(&self, work: &Work) -> Arc<Route> {
        let tasks = || self.fleet.host().planner.schedule(&work.graph).best();
        self.routes.get(&work.graph, || Arc::new(Route { tasks: tasks(), history: Mutex::default() }))
    }

    fn decide(&self, route: &Route, work: &Work, is_frame: bool) -> Decision {
        let were_built =
            lock(&self.accounts).get(&account_number(&work.graph)).is_some_and(|account| account.were_built);
        let problem =
            route.problem(&self.fleet, work, Terms { may_mix: !is_frame, is_learning: self.is_learning, were_built });
        let ideal = Arc::new(problem.solve(false));
        if ideal.placement.warm_up() == 0.0 {
            return Decision { mapping: ideal, ideal: None };
        }
        let mapping = Arc::new(problem.solve(true));
        Decision { ideal: Some(ideal).filter(|_| mapping.placement.warm_up() == 0.0), mapping }
    }

    fn decide_or_reuse(&self, route: &Route, work: &Work, is_frame: bool) -> Decision {
        let devices = self.fleet.devices();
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
        let is_plain =
            decision.mapping.is_whole && decision.mapping.placement.choices[0].way.queues().into_iter().all(exists);
        let is_short = is_plain && decision.mapping.seconds < SHORT_SECONDS;
        lock(&route.history).recent =
            is_short.then(|| Recent { decision: decision.clone(), holdings, uses_left: REUSES });
        decision
    }

    /// Gives every buffer that is kept, or None if a stage faulted.
    pub fn run(self: &Arc<Mapper>, work: &Work, request: Request, report: Reporter) -> Result<Option<Buffers>> {
        if self.reason_to_stay(work).is_some() {
            let host = &*self.fleet.host().planner;
            return host.schedule(&work.graph).run(host, &work.graph, &work.sources, request.effort, report);
        }
        let route = self.route(work);
        loop {
            let was_awake = self.fleet.is_awake();
            let Decision { mapping, ideal } = self.decide_or_reuse(&route, work, request.is_frame);
            let queues = Vec::from_iter(mapping.placement.choices.iter().flat_map(|choice| choice.way.queues()));
            if !was_awake && queues.iter().any(|&queue| queue != HOST) {
                self.fleet.wake();
                continue;
            }
            let _warm_up =
                ideal.and_then(|ideal| self.save_up(&route, &work.graph, mapping.seconds - ideal.seconds, ideal));
            let devices = self.fleet.devices();
            let was_idle = devices.iter().all(|device| device.backlog() == 0.0);
            let bookings =
                Vec::from_iter(mapping.placement.load().map(|(queue, seconds)| devices[queue].book(seconds)));
            let (planners, start) = (devices.iter().map(|device| &*device.planner).collect(), Instant::now());
            let ending = Dispatch { planners, request, report }.run(&route, work, &mapping);
            drop(bookings);
            lock(&route.history).recent.take_if(|_| ending.is_err());
            match ending {
                Ok(buffers) => {
                    let is_telling = !mapping.is_whole && was_idle && request.effort != Effort::None;
                    let factor = start.elapsed().as_secs_f64() / mapping.placement.finish;
                    lock(&route.history)
                        .count_run(Some(factor).filter(|_| is_telling && mapping.placement.warm_up() == 0.0));
                    for queue in queues.into_iter().filter(|&queue| queue != HOST) {
                        route.mark(queue, Standing::Planned);
                    }
                    if mapping.placement.warm_up() > 0.0 {
                        lock(&self.accounts).insert(account_number(&work.graph), Account::BUILT);
                    }
                    work.sources.iter().flatten().for_each(|source| source.count_read());
                    return Ok(buffers);
                }
                // Its pixels were the only copy, or there is nowhere else to go.
                Err(Failure { queue, error })
                    if queue == HOST || (devices[queue].is_lost() && !queues.contains(&queue)) =>
                {
                    return Err(error);
                }
                Err(Failure { queue, error: error @ Error::Device { .. } }) => devices[queue].give_up(&error),
                Err(Failure { queue, error }) if !queues.contains(&queue) => return Err(error),
                Err(Failure { queue, .. }) => route.mark(queue, Standing::Barred),
            }
        }
    }

    /// Wakes the other devices and calls `tune` for each. One where it fails does not get this work.
    pub fn try_other_devices(&self, work: &Work, tune: impl Fn(&Planner) -> Result<()>) {
        self.fleet.wake();
        for (queue, device) in self.fleet.devices().into_iter().enumerate().skip(HOST + 1) {
            let is_fit = !device.is_lost() && tune(&device.planner).is_ok();
            self.route(work).mark(queue, if is_fit { Standing::Planned } else { Standing::Barred });
        }
    }

    /// Starts the warm-up for a better mapping once the runs without it have lost as much as it costs.
    fn save_up(
        self: &Arc<Mapper>,
        route: &Arc<Route>,
        graph: &Graph,
        lost: f64,
        ideal: Arc<Mapping>,
    ) -> Option<WarmUp> {
        let mut accounts = lock(&self.accounts);
        if accounts.len() > MOST_ACCOUNTS {
            accounts.clear();
        }
        let account = accounts.entry(account_number(graph)).or_default();
        account.seconds += lost;
        if account.seconds < ideal.placement.warm_up() || self.is_warming.swap(true, Ordering::Acquire) {
            return None;
        }
        account.seconds = 0.0;
        let (mapper, route, graph) = (Arc::clone(self), Arc::clone(route), graph.clone());
        WarmUp::start(move || {
            mapper.warm_up(&route, &graph, &ideal);
            lock(&mapper.accounts).insert(account_number(&graph), Account::BUILT);
            mapper.is_warming.store(false, Ordering::Release);
        })
    }

    fn warm_up(&self, route: &Route, graph: &Graph, ideal: &Mapping) {
        // The guess for a sleeping GPU stood for all of them.
        let stood_for_all = !self.fleet.is_awake();
        self.fleet.wake();
        for (queue, device) in self.fleet.devices().into_iter().enumerate().skip(HOST + 1) {
            let planner: &Planner = &device.planner;
            let choices = ideal.placement.choices.iter().zip(&route.tasks.steps);
            let mut own = choices
                .filter(|(choice, _)| {
                    choice.way.queues().iter().any(|&at| at == queue || (stood_for_all && at != HOST))
                })
                .peekable();
            if own.peek().is_none() {
                continue;
            }
            let built = own.try_for_each(|(choice, step)| match choice.way {
                Way::On(_) => planner
                    .schedule(if ideal.is_whole { graph } else { &step.unit.graph })
                    .best()
                    .prepare(&*planner.backend),
                Way::Shared(_) => {
                    Partition::of_one(planner, &step.unit).map_or(Ok(()), |one| one.prepare(&*planner.backend))
                }
            });
            planner.schedule(graph);
            route.mark(queue, if built.is_ok() { Standing::Planned } else { Standing::Barred });
        }
    }
}
