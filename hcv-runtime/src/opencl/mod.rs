//! The OpenCL back end. The library is loaded at run time, and only by a runtime that asks for it.

mod batch;
mod build;
mod check;
mod commands;
mod coordinates;
mod discovery;
mod driver;
mod features;
mod grid;
mod job;
mod knobs;
mod lacks;
mod line_space;
mod link;
mod memory;
mod pace;
mod probe;
mod program_file;
mod programs;
mod ranking;
mod remedies;
mod run;
mod settings;
mod slabs;
mod source;
mod table_space;
mod tile_space;
mod transfer;

pub(crate) use discovery::{check_library, every_device, first_device, gpus, may_have_a_gpu, named_device};
pub(crate) use features::PRIORS;
pub(crate) use knobs::{LineKnobs, TileKnobs};
pub(crate) use lacks::of_device as lacks;
pub(crate) use link::expected as expected_link;
pub use remedies::Remedies;
pub use source::{opencl_functions, opencl_source};

use crate::base::budget::Budget;
use crate::base::error::Result;
use crate::base::float_mode::Denormals;
use crate::base::sync::lock;
use crate::data::host::add_lender;
use crate::data::storage::Storage;
use crate::device::activity::Activity;
use crate::device::backend::{Backend, Batch, Prepared};
use crate::device::description::Description;
use crate::device::knobs::NamedValues;
use crate::device::link::Link;
use crate::device::traits::Traits;
use crate::device::tuning::Tuning;
use crate::device::workers::Workers;
use crate::graph::Work;
use crate::graph::unit::Unit;
use driver::Driver;
use memory::{Counters, Memory};
use probe::Speeds;
use programs::Programs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Typical of a recent GPU's driver.
pub(crate) const START_UP_SECONDS: f64 = 0.3;
pub(crate) const BUILD_SECONDS: f64 = 0.4;
/// Each takes a few hundred megabytes in the driver.
const MOST_BUILDS_AT_ONCE: usize = 16;

/// What every OpenCL device can fuse, with the speeds of an H100.
pub(crate) const TRAITS: Traits = Traits {
    tile: [8, 8, 2],
    operations_per_byte: 4.0,
    widest_margin: [4, 4, 1],
    fuses_open_radii: false,
    tiles_lines: false,
    fuses_tall_factors: false,
    most_stages: 32,
    most_reductions: 1,
    bytes_per_second: 2.9e12,
    operations_per_second: 26e12,
    launch_seconds: 15e-6,
    build_seconds: BUILD_SECONDS,
    builds_at_once: 1,
    runs_rust: false,
    denormals: Denormals::Kept,
};

pub(crate) struct OpenCl {
    driver: &'static Driver,
    memory: Arc<Memory>,
    programs: Arc<Programs>,
    speeds: Speeds,
    denormals: Denormals,
    /// The first run of each program is compared with this device's.
    reference: Arc<dyn Backend>,
}

impl OpenCl {
    pub fn open(
        driver: &'static Driver,
        cache: Option<PathBuf>,
        workers: Arc<Workers>,
        memory_size: Option<usize>,
        host_budget: Option<Arc<Budget>>,
        reference: Arc<dyn Backend>,
    ) -> OpenCl {
        let memory = Arc::new(Memory::new(driver, workers, memory_size, host_budget));
        add_lender(Arc::<Memory>::downgrade(&memory));
        let programs = Arc::new(Programs::new(driver, cache));
        let speeds = Speeds::of(driver, &programs);
        OpenCl { driver, memory, programs, speeds, denormals: reference.traits().denormals, reference }
    }

    fn traits_at(&self, Speeds { bytes_per_second, operations_per_second, launch_seconds }: Speeds) -> Traits {
        let builds_at_once = self.memory.workers.count().min(MOST_BUILDS_AT_ONCE);
        let denormals = self.denormals;
        Traits { bytes_per_second, operations_per_second, launch_seconds, builds_at_once, denormals, ..TRAITS }
    }
}

impl Backend for OpenCl {
    fn description(&self) -> &Description {
        &self.driver.description
    }

    fn traits(&self) -> Traits {
        self.traits_at(self.speeds)
    }

    fn slowdown(&self, unit: &Unit) -> f64 {
        self.traits().seconds(unit) / self.traits_at(Speeds::nominal(self.driver)).seconds(unit)
    }

    fn lack(&self, work: &Work) -> Result<Option<String>> {
        lacks::for_work(self.driver, self.denormals, work)
    }

    fn knob_values(&self, unit: &Unit) -> Vec<NamedValues> {
        match unit.line() {
            Some(_) => line_space::space(self.driver).named_values(),
            None => tile_space::space(unit, self.driver).named_values(),
        }
    }

    fn defaults(&self, unit: &Unit) -> Vec<Tuning> {
        match unit.line() {
            Some(line) => line_space::ranked(unit, line, self.driver).into_iter().map(Tuning::from).collect(),
            None => tile_space::defaults(unit, self.driver).into_iter().map(Tuning::from).collect(),
        }
    }

    fn candidates(&self, unit: &Unit) -> Vec<Tuning> {
        match unit.line() {
            Some(_) => self.defaults(unit),
            None => tile_space::candidates(unit, self.driver).into_iter().map(Tuning::from).collect(),
        }
    }

    fn naive(&self, unit: &Unit) -> Tuning {
        match unit.line() {
            Some(line) => line_space::naive(line, self.driver).into(),
            None => tile_space::naive(unit, self.driver).into(),
        }
    }

    fn holds(&self, unit: &Unit, tuning: &Tuning) -> bool {
        knobs::settings(unit, tuning).is_some_and(|settings| settings.suit(unit, self.driver))
    }

    fn prepare(&self, unit: &Arc<Unit>, tuning: &Tuning) -> Result<Arc<dyn Prepared>> {
        let settings = knobs::settings(unit, tuning).expect("only the back end's own tunings are run");
        Ok(Arc::new(self.build(unit, settings)?))
    }

    fn batch(&self, times_each: bool) -> Result<Option<Box<dyn Batch>>> {
        Ok(Some(Box::new(batch::Launches::new(&self.memory, times_each)?)))
    }

    fn is_worth_tuning(&self, unit: &Unit) -> bool {
        self.driver.is_gpu() && tile_space::is_worth_tiles(unit, self.driver)
    }

    fn has(&self, storage: &Storage) -> bool {
        transfer::DeviceImage::of(&self.memory, storage).is_some()
    }

    fn link(&self) -> Link {
        let mut link = link::expected(self.memory.workers.count());
        self.memory.uploads.correct(&mut link.up);
        self.memory.downloads.correct(&mut link.down);
        link
    }

    fn activity(&self) -> Activity {
        let Counters { uploads, downloads, staged_bytes, launches, wrong_programs, checking } = &*self.memory.counters;
        let [uploads, downloads, staged_bytes, launches, builds, wrong_programs] =
            [uploads, downloads, staged_bytes, launches, &self.programs.builds, wrong_programs]
                .map(|count| count.load(Ordering::Relaxed));
        Activity {
            uploads,
            downloads,
            staged_bytes,
            launches,
            builds,
            wrong_programs,
            checking: *lock(checking),
            ..Activity::default()
        }
    }
}
