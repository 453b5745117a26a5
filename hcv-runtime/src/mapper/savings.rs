//! When a start-up or a build is worth paying for: once going without it has cost as much.

use super::Mapper;
use super::placement::{HOST, Way};
use super::route::{Mapping, Route, Standing};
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
        let (kernels, mut accounts) =
            (Vec::from_iter(graph.stages.iter().map(|stage| stage.kernel)), lock(&self.accounts));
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
    pub(super) fn save_up(self: &Arc<Mapper>, route: &Arc<Route>, graph: &Graph, lost: f64, ideal: Arc<Mapping>) {
        let turn = self.savings.update(graph, |account| {
            account.seconds += lost;
            let turn = (account.seconds >= ideal.placement.warm_up()).then(|| self.savings.warm_ups.try_turn())??;
            account.seconds = 0.0;
            Some(turn)
        });
        let Some(turn) = turn else { return };
        let (mapper, route, graph) = (Arc::clone(self), Arc::clone(route), graph.clone());
        // Without the thread, the savings add up again.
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
            // Every offer prices the whole graph, which must not be left for a run to plan.
            planner.schedule(graph);
            route.mark(queue, if built.is_ok() { Standing::Planned } else { Standing::Barred });
        }
    }
}
