//! Decides when to start a device or to build for it: once running without it has lost as much time as that takes.

use super::Mapper;
use super::placement::{Assignment, HOST};
use super::route::{Mapping, Route, Status};
use crate::base::sync::{OneAtATime, lock};
use crate::graph::Graph;
use crate::plan::Planner;
use crate::plan::partition::Partition;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

const MOST_ACCOUNTS: usize = 4096;

/// What warming a device up for some kernels would have saved so far.
#[derive(Default)]
struct Account {
    seconds: f64,
    were_built: bool,
}

#[derive(Default)]
pub(super) struct Savings {
    /// By kernels and not by graph, so that images of many sizes add up.
    accounts: Mutex<HashMap<u64, Account>>,
    warm_ups: OneAtATime,
}

impl Savings {
    fn update<T>(&self, graph: &Graph, update: impl FnOnce(&mut Account) -> T) -> T {
        let kernels = Vec::from_iter(graph.stages.iter().map(|stage| stage.kernel));
        let mut accounts = lock(&self.accounts);
        if accounts.len() > MOST_ACCOUNTS {
            accounts.clear();
        }
        update(accounts.entry(BuildHasherDefault::<DefaultHasher>::default().hash_one(kernels)).or_default())
    }

    pub fn were_built(&self, graph: &Graph) -> bool {
        self.update(graph, |account| account.were_built)
    }

    pub fn note_built(&self, graph: &Graph) {
        self.update(graph, |account| *account = Account { seconds: 0.0, were_built: true });
    }
}

impl Mapper {
    /// Starts the warm-up for a better mapping in the background, once the runs without it have lost as much as it costs.
    pub(super) fn add_lost_time(self: &Arc<Mapper>, route: &Arc<Route>, graph: &Graph, lost: f64, ideal: Arc<Mapping>) {
        let turn = self.savings.update(graph, |account| {
            account.seconds += lost;
            let turn = (account.seconds >= ideal.placement.warm_up()).then(|| self.savings.warm_ups.try_turn())??;
            account.seconds = 0.0;
            Some(turn)
        });
        let Some(turn) = turn else { return };
        let mapper = Arc::clone(self);
        let route = Arc::clone(route);
        let graph = graph.clone();
        // If the thread cannot start, the lost time adds up again and brings another attempt.
        let _ = crate::base::threads::spawn("hcv-warm-up", move || {
            mapper.warm_up(&route, &graph, &ideal);
            mapper.savings.note_built(&graph);
            drop(turn);
        });
    }

    pub fn is_warming_up(&self) -> bool {
        self.savings.warm_ups.is_taken()
    }

    fn warm_up(&self, route: &Route, graph: &Graph, ideal: &Mapping) {
        // Before any GPU is open, one queue stands for all of them, so then each is warmed up.
        let stood_for_all = !self.device_set.is_open();
        self.device_set.open();
        for (queue, device) in self.device_set.devices().into_iter().enumerate().skip(HOST + 1) {
            let planner: &Planner = &device.planner;
            let choices = ideal.placement.choices.iter().zip(&route.tasks.steps);
            let mut own = choices
                .filter(|(choice, _)| {
                    choice.assignment.queues().iter().any(|&at| at == queue || (stood_for_all && at != HOST))
                })
                .peekable();
            if own.peek().is_none() {
                continue;
            }
            let built = own.try_for_each(|(choice, step)| match choice.assignment {
                Assignment::On(_) => planner
                    .schedule(if ideal.is_whole { graph } else { &step.unit.graph })
                    .best()
                    .prepare(&*planner.backend),
                Assignment::Shared(_) => {
                    Partition::of_one(planner, &step.unit).map_or(Ok(()), |one| one.prepare(&*planner.backend))
                }
            });
            // Every later estimate needs a plan of the whole graph. Making it here keeps that delay out of a run.
            planner.schedule(graph);
            route.mark(queue, if built.is_ok() { Status::Planned } else { Status::Unsupported });
        }
    }
}
