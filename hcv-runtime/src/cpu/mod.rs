//! The CPU back end: threads take tiles, and each tile streams its rows through small rings from stage to stage.

mod arena;
mod bands;
mod bind;
mod features;
mod flush;
mod knobs;
mod lines;
mod pass;
mod profile;
mod reduce;
mod rings;
mod run;
mod space;
mod staging;
mod thin;
mod tile;
mod transfer;
mod view;
mod watch;

pub(crate) use features::PRIORS;
pub(crate) use knobs::Knobs;
pub(crate) use profile::profile;

use crate::base::error::Result;
use crate::base::float_mode::Denormals;
use crate::data::storage::Storage;
use crate::device::backend::{Backend, Prepared};
use crate::device::description::{Description, Kind};
use crate::device::knobs::NamedValues;
use crate::device::traits::{COARSEST_SCALE, Traits};
use crate::device::tuning::Tuning;
use crate::device::workers::Workers;
use crate::graph::profile::Profile;
use crate::graph::unit::Unit;
use crate::kernel::isa;
use std::sync::Arc;

const SHORTEST_TUNED_SIDE: usize = 16;

pub(crate) struct Cpu {
    workers: Arc<Workers>,
    description: Description,
    denormals: Denormals,
}

impl Cpu {
    pub fn new(workers: Arc<Workers>, denormals: Denormals) -> Cpu {
        let isa = isa::best();
        let cores = workers.count();
        let name = format!("CPU ({}, {cores} threads)", isa::NAMES[isa]);
        Cpu {
            description: Description { name, kind: Kind::Cpu, cores, isa, version: isa::processor() },
            workers,
            denormals,
        }
    }
}

/// Whether a unit takes long enough to repay the models.
pub(crate) fn is_large(unit: &Unit) -> bool {
    unit.domain.pixels() >= 1 << 16 && unit.operations() >= 1e6
}

impl Backend for Cpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn traits(&self) -> Traits {
        let threads = self.workers.count() as f64;
        Traits {
            tile: [512, 64, 16],
            operations_per_byte: 4.0,
            widest_margin: [64, 32, 4],
            fuses_open_radii: true,
            tiles_lines: true,
            fuses_tall_factors: true,
            most_stages: 256,
            most_reductions: usize::MAX,
            bytes_per_second: 12e9 * threads.min(8.0),
            operations_per_second: space::OPERATIONS_PER_SECOND * threads,
            launch_seconds: 2e-6,
            build_seconds: 0.002,
            builds_at_once: 1,
            runs_rust: true,
            denormals: self.denormals,
        }
    }

    fn profile(&self, unit: &Unit) -> Profile {
        profile(unit, self.description.isa)
    }

    fn knob_values(&self, unit: &Unit) -> Vec<NamedValues> {
        space::space(unit, self.workers.count()).named_values()
    }

    fn defaults(&self, unit: &Unit) -> Vec<Tuning> {
        vec![space::default(unit, self.workers.count()).into()]
    }

    fn candidates(&self, unit: &Unit) -> Vec<Tuning> {
        space::candidates(unit, self.workers.count()).into_iter().map(Tuning::from).collect()
    }

    fn naive(&self, unit: &Unit) -> Tuning {
        space::naive(unit, self.workers.count()).into()
    }

    fn holds(&self, unit: &Unit, tuning: &Tuning) -> bool {
        Knobs::from_tuning(tuning).is_some_and(|knobs| knobs.suit(unit))
    }

    fn prepare(&self, unit: &Arc<Unit>, tuning: &Tuning) -> Result<Arc<dyn Prepared>> {
        let knobs = Knobs::from_tuning(tuning).expect("only the back end's own tunings are run");
        Ok(thin::flattened(run::Job::new(unit, knobs, &self.workers, self.denormals, unit.region())))
    }

    fn is_worth_tuning(&self, unit: &Unit) -> bool {
        // The models know only images that have rows and columns, and no tiles that a factor has made taller.
        let is_a_line = unit.domain.axes().iter().filter(|&&size| size >= SHORTEST_TUNED_SIDE).count() < 2;
        let has_tall_factor = unit.footprints.iter().any(|at| at.divisor[1] > COARSEST_SCALE);
        let is_optimised = unit.graph.stages.iter().all(|stage| stage.kernel.optimised);
        is_large(unit) && is_optimised && !is_a_line && !has_tall_factor
    }

    fn has(&self, storage: &Storage) -> bool {
        storage.is_on_host()
    }
}
