//! The OpenCL back end. The library is loaded at run time, and only by a runtime that asks for it.

mod check;
mod discovery;
mod driver;
mod grid;
mod job;
mod line_space;
mod link;
mod memory;
mod program_file;
mod programs;
mod run;
mod slabs;
mod source;
mod space;
mod transfer;

pub(crate) use discovery::{all_devices, first_device, gpus, may_have_a_gpu};
pub(crate) use link::expected as expected_link;
pub use source::opencl_source;

use crate::backend::{Activity, Backend, Link, Prepared, Traits};
use crate::cpu::Workers;
use crate::data::storage::Storage;
use crate::error::{Result, error};
use crate::learn::record::Description;
use crate::plan::space::{Space, Tuning};
use crate::plan::unit::Unit;
use crate::sync::lock;
use crate::threads::with_stack;
use driver::Driver;
use job::Job;
use memory::{Counters, Memory};
use programs::{COMPILER_STACK_BYTES, Program, Programs};
use space::Settings;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Typical of a recent GPU's driver.
pub(crate) const START_UP_SECONDS: f64 = 0.3;
pub(crate) const BUILD_SECONDS: f64 = 0.4;

/// A work-item holds a tile of a reduction's values, for which an H100 reserves 5 GB at 1 KB and 35 GB at 2 KB.
const LARGEST_VALUE: usize = 2048;

pub(crate) struct OpenCl {
    driver: &'static Driver,
    memory: Arc<Memory>,
    programs: Programs,
}

impl OpenCl {
    pub fn open(
        driver: &'static Driver,
        cache: Option<PathBuf>,
        workers: Arc<Workers>,
        memory_limit: Option<usize>,
    ) -> OpenCl {
        let memory = Arc::new(Memory::new(driver, workers, memory_limit));
        OpenCl { driver, memory, programs: Programs::new(driver, cache) }
    }

    /// Halves the group until the device holds it. A driver that is asked for more may abort, or count as lost.
    fn with_room(&self, unit: &Unit, settings: Settings) -> Result<Settings> {
        let values = unit.reductions().filter(|(_, stage)| !stage.is_keyed());
        let sizes = values.map(|(_, stage)| unit.graph.buffers[stage.outputs.start].ty.size());
        if let Some(size) = sizes.max().filter(|&size| size > LARGEST_VALUE) {
            return Err(error!(
                Limit,
                "{} reduces to {size} bytes, but the limit on OpenCL is {LARGEST_VALUE}",
                unit.title()
            ));
        }
        let smaller = (1..settings.group.ilog2()).rev().map(|power| settings.in_groups_of_at_most(1 << power));
        let held = [settings].into_iter().chain(smaller).find(|settings| settings.has_room(unit, self.driver));
        held.ok_or_else(|| error!(Limit, "the arrays of {} are too large for {}", unit.title(), self.driver.name()))
    }

    /// Also says whether it divides approximately. Such a program cannot be told from a wrong one once its results
    /// stray far, so then the exact one takes its place.
    fn program(&self, unit: &Unit, settings: &Settings) -> Result<(Arc<Program>, bool)> {
        let mut source = source::generate(unit, settings);
        if unit.any_code(|tally| tally.divides_approximately) {
            if let Ok(program) = self.programs.get(&source) {
                return Ok((program, true));
            }
            source.text.insert_str(0, "#undef native_divide\n#define native_divide(a, b) ((a) / (b))\n");
            source.needs.exact_division = true;
        }
        Ok((self.programs.get(&source)?, false))
    }
}

impl Backend for OpenCl {
    fn description(&self) -> &Description {
        &self.driver.description
    }

    /// OpenCL reports no speeds, so they are scaled by the compute units from those of a recent GPU or CPU.
    fn traits(&self) -> Traits {
        let (bytes, operations) = if self.driver.is_gpu() { (22e9, 200e9) } else { (5e9, 5e9) };
        Traits {
            tile: [8, 8, 2],
            operations_per_byte: 4.0,
            widest_margin: [4, 4, 1],
            fuses_open_radii: false,
            tiles_lines: false,
            most_reductions: 1,
            bytes_per_second: bytes * self.driver.description.cores as f64,
            operations_per_second: operations * self.driver.description.cores as f64,
            launch_seconds: 15e-6,
            build_seconds: BUILD_SECONDS,
            runs_rust: false,
        }
    }

    fn space(&self, unit: &Unit) -> Space {
        space::space(unit, self.driver)
    }

    fn candidates(&self, unit: &Unit) -> Vec<Tuning> {
        space::candidates(unit, self.driver)
    }

    fn naive(&self, unit: &Unit) -> Tuning {
        space::naive(unit, self.driver)
    }

    fn holds(&self, unit: &Unit, tuning: &Tuning) -> bool {
        Settings::of(unit, tuning).suit(unit, self.driver)
    }

    fn prepare(&self, unit: &Arc<Unit>, tuning: &Tuning) -> Result<Arc<dyn Prepared>> {
        let settings = self.with_room(unit, Settings::of(unit, tuning))?;
        let built = with_stack(COMPILER_STACK_BYTES.max(unit.stack_bytes), || self.program(unit, &settings))?;
        let (program, is_approximate) = built.map_err(|cause| error!(Device, "{}: {cause}", unit.title()))?;
        let largest = 1 << program.unit.largest_group.ilog2();
        // Only a tile in local memory has the group's size in its source.
        if settings.group > largest && settings.memory == space::Memory::Local {
            return Err(error!(Device, "{} runs this kernel in groups of at most {largest}", self.driver.name()));
        }
        Ok(Arc::new(Job {
            unit: Arc::clone(unit),
            settings: settings.in_groups_of_at_most(largest),
            arguments: source::arguments(unit),
            program,
            is_approximate,
            takes_long_paths: false,
            memory: Arc::clone(&self.memory),
            counters: Arc::clone(&self.memory.counters),
        }))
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
        let Counters { uploads, downloads, launches, wrong_programs, checking } = &*self.memory.counters;
        let [uploads, downloads, launches, builds, wrong_programs] =
            [uploads, downloads, launches, &self.programs.builds, wrong_programs]
                .map(|count| count.load(Ordering::Relaxed));
        Activity {
            uploads,
            downloads,
            launches,
            builds,
            wrong_programs,
            checking: *lock(checking),
            ..Activity::default()
        }
    }
}
