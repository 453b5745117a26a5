//! The time that one device would need for a graph, and for each of its tasks.

use super::placement::Cost;
use crate::base::sync::lock;
use crate::graph::Graph;
use crate::plan::Planner;
use crate::plan::partition::Step;
use crate::plan::search::Search;

/// A time that is not confirmed is taken at this share of its best case, so that close rivals get measured.
const OPTIMISM: f64 = 0.7;

/// Each cost is None where the queue cannot do it.
pub(super) struct Estimate {
    pub whole: Option<Cost>,
    pub tasks: Vec<TaskEstimate>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TaskEstimate {
    pub alone: Option<Cost>,
    pub in_pieces: Option<Cost>,
}

/// How far measured times are believed.
#[derive(Clone, Copy)]
pub(super) enum Optimism {
    AsMeasured,
    /// A time that is not confirmed is taken at its best case, times `OPTIMISM`.
    Exploring,
    /// As `Exploring`, and a confirmed time is taken at its best case too.
    Retrying,
}

impl Optimism {
    fn seconds(self, search: &Search) -> f64 {
        match self {
            Optimism::Exploring | Optimism::Retrying if !search.is_confirmed() => OPTIMISM * search.hope(),
            Optimism::Retrying => search.hope(),
            Optimism::AsMeasured | Optimism::Exploring => search.seconds(),
        }
    }
}

impl Estimate {
    pub fn unsupported(tasks: usize) -> Estimate {
        Estimate { whole: None, tasks: vec![TaskEstimate::default(); tasks] }
    }

    /// From one guess for each task. The device starts up once, and each task needs a build.
    pub fn guessed(guesses: &[f64], start_up: f64, build: f64) -> Estimate {
        let task = |&run: &f64| {
            let cost = Some(Cost { run, warm_up: start_up + build });
            TaskEstimate { alone: cost, in_pieces: cost }
        };
        Estimate {
            whole: Some(Cost { run: guesses.iter().sum(), warm_up: start_up + build * guesses.len() as f64 }),
            tasks: guesses.iter().map(task).collect(),
        }
    }

    /// From the device's own plans. `tasks` are all the steps of the graph, or none if only the whole is wanted.
    pub fn planned(planner: &Planner, graph: &Graph, tasks: &[Step], build: f64, optimism: Optimism) -> Estimate {
        let cost = |search: &Search, optimism: Optimism| Cost {
            run: optimism.seconds(search),
            warm_up: if search.is_prepared(0) { 0.0 } else { build },
        };
        let total = |graph: &Graph| {
            let partition = planner.schedule(graph).best();
            let costs = partition.steps.iter().map(|step| cost(&lock(&step.search), optimism));
            costs.reduce(|a, b| Cost { run: a.run + b.run, warm_up: a.warm_up + b.warm_up })
        };
        let whole = total(graph);
        let task = |step: &Step| TaskEstimate {
            alone: if tasks.len() == 1 { whole } else { total(&step.unit.graph) },
            in_pieces: planner.search(&step.unit).map(|search| cost(&lock(&search), Optimism::AsMeasured)),
        };
        Estimate { whole, tasks: tasks.iter().map(task).collect() }
    }
}
