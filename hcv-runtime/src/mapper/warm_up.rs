//! Starts a GPU and builds for it in the background, as fast as running without it loses time.
//!
//! Each process pays for the start-up again, so it must lose that much itself, or follow one that did. Programs are
//! cached, so the losses of all processes pay for the builds. The costliest unit is built first, and placements use
//! each unit as soon as it is ready.

use super::Mapper;
use super::placement::{Assignment, HOST};
use super::route::{Mapping, PLANNING_SECONDS, Route, Status};
use super::savings::Account;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::base::threads::share_out;
use crate::graph::Graph;
use crate::plan::Planner;
use crate::plan::partition::{Partition, Step};
use crate::plan::search::Search;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

/// A build takes only one of the host's cores, but the process may end before it repays.
const LEAST_CHARGED_SHARE: f64 = 0.125;
/// Builds side by side take at most one core in this many from the work that goes on.
const CORES_FOR_EACH_BUILD: usize = 4;

impl Mapper {
    /// Counts the time that a run loses beside a better mapping, and warms up for that once it is worth it.
    pub(super) fn add_lost_time(self: &Arc<Mapper>, route: &Arc<Route>, graph: &Graph, lost: f64, ideal: Arc<Mapping>) {
        let unopened = &self.device_set.unopened;
        let devices = self.device_set.devices();
        let builds = devices[HOST + 1..].iter().map(|device| device.planner.backend.traits().build_seconds);
        let price = self.price(builds.reduce(f64::max).unwrap_or(unopened.build_seconds));
        let turn = self.accounts.update(graph, |account| {
            account.savings.seconds += lost;
            account.gain(lost, unopened.start_up_seconds);
            let may_start = self.device_set.is_open() || account.is_trusted || account.savings.repaid_start;
            let (least, charge) =
                if account.savings.were_built { (PLANNING_SECONDS, PLANNING_SECONDS) } else { (price, 0.0) };
            let turn = (may_start && account.savings.seconds >= least).then(|| self.warm_ups.try_turn())??;
            account.savings.seconds -= charge;
            Some(turn)
        });
        let Some(turn) = turn else { return };
        let mapper = Arc::clone(self);
        let route = Arc::clone(route);
        let graph = graph.clone();
        // If the thread cannot start, the next run tries again.
        let _ = crate::base::threads::spawn("hcv-warm-up", move || {
            mapper.warm_up(&route, &graph, &ideal);
            drop(turn);
        });
    }

    pub fn is_warming_up(&self) -> bool {
        self.warm_ups.is_taken()
    }

    /// What a build in the background costs the work that goes on beside it.
    fn price(&self, build_seconds: f64) -> f64 {
        build_seconds * (1.0 / self.cores() as f64).max(LEAST_CHARGED_SHARE)
    }

    fn cores(&self) -> usize {
        self.device_set.host().planner.backend.description().cores
    }

    fn warm_up(&self, route: &Route, graph: &Graph, ideal: &Mapping) {
        // Before any GPU is open, one queue stands for all of them, so then each is warmed up.
        let stood_for_all = !self.device_set.is_open();
        self.device_set.open();
        for (queue, device) in self.device_set.devices().into_iter().enumerate().skip(HOST + 1) {
            let planner: &Planner = &device.planner;
            let is_own = |at: usize| at == queue || (stood_for_all && at != HOST);
            if !ideal.placement.queues().any(is_own) {
                continue;
            }
            // Every later estimate needs these plans. Making them here keeps that delay out of a run.
            planner.schedule(graph);
            route.tasks.steps.iter().for_each(|task| _ = planner.schedule(&task.unit.graph));
            route.mark(queue, Status::Planned);
            match self.build(planner, graph, &wanted(planner, route, graph, ideal, is_own)) {
                Ok(is_done) => self.accounts.update(graph, |account| account.savings.were_built |= is_done),
                Err(_) => route.mark(queue, Status::Unsupported),
            }
        }
    }

    /// Builds in order while the savings last, and says whether they did.
    fn build(&self, planner: &Planner, graph: &Graph, searches: &[Arc<Mutex<Search>>]) -> Result<bool> {
        let backend = &*planner.backend;
        let price = self.price(backend.traits().build_seconds);
        let threads = backend.traits().builds_at_once.min(self.cores() / CORES_FOR_EACH_BUILD).max(1);
        let mut known = HashSet::new();
        let is_unbuilt =
            |search: &&Arc<Mutex<Search>>| known.insert(Arc::as_ptr(search)) && !lock(search).is_prepared(0);
        let mut unbuilt = searches.iter().filter(is_unbuilt).peekable();
        while unbuilt.peek().is_some() {
            let afforded = self.accounts.update(graph, |Account { savings, .. }| {
                if savings.were_built { threads } else { threads.min((savings.seconds / price) as usize) }
            });
            if afforded == 0 {
                return Ok(false);
            }
            let batch = Vec::from_iter(unbuilt.by_ref().take(afforded));
            let (builds, outcome) = (backend.activity().builds, Mutex::new(Ok(())));
            share_out("hcv-warm-up", afforded, &batch, |search| {
                if let Err(error) = Search::next(search, backend, 0) {
                    *lock(&outcome) = Err(error);
                }
            });
            lock(&outcome).clone()?;
            // A program from the cache costs next to nothing.
            let built = batch.len().min((backend.activity().builds - builds) as usize);
            if built > 0 {
                self.accounts.update(graph, |Account { savings, .. }| {
                    savings.seconds = (savings.seconds - price * built as f64).max(0.0);
                    savings.were_built = false;
                });
            }
        }
        Ok(true)
    }
}

/// The units that a mapping needs on one device. Those of the host's slowest tasks come first.
fn wanted(
    planner: &Planner,
    route: &Route,
    graph: &Graph,
    ideal: &Mapping,
    is_own: impl Fn(usize) -> bool,
) -> Vec<Arc<Mutex<Search>>> {
    let tasks = &route.tasks.steps;
    let on_host = |task: &Step| lock(&task.search).seconds();
    let mut units = Vec::new();
    let mut add = |partition: &Partition, seconds: &dyn Fn(&Step) -> f64| {
        units.extend(partition.steps.iter().map(|step| (seconds(step), Arc::clone(&step.search))));
    };
    for (choice, task) in ideal.placement.choices.iter().zip(tasks) {
        match choice.assignment {
            _ if !choice.assignment.queues().into_iter().any(&is_own) => {}
            Assignment::On(_) if ideal.is_whole => {
                let mut by_stage = vec![0.0; graph.stages.len()];
                tasks.iter().for_each(|task| task.stages.iter().for_each(|&stage| by_stage[stage] = on_host(task)));
                add(&planner.schedule(graph).best(), &|step| step.stages.last().map_or(0.0, |&last| by_stage[last]));
            }
            Assignment::On(_) => add(&planner.schedule(&task.unit.graph).best(), &|_| on_host(task)),
            Assignment::Shared(_) => {
                Partition::of_one(planner, &task.unit).iter().for_each(|one| add(one, &|_| on_host(task)))
            }
        }
    }
    units.sort_by(|a, b| b.0.total_cmp(&a.0));
    units.into_iter().map(|(_, search)| search).collect()
}
