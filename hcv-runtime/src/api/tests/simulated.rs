//! A device for tests. It gives real results, and reports the times, and meets the failures, that a test chooses.

use crate::base::error::{Result, error};
use crate::base::sync::lock;
use crate::cpu::{Cpu, PRIORS, is_large};
use crate::data::host::HostBuffer;
use crate::data::storage::{Resident, Storage};
use crate::device::activity::Activity;
use crate::device::backend::{Backend, Outcome, Piece, Prepared};
use crate::device::description::{Description, Kind};
use crate::device::knobs::NamedValues;
use crate::device::link::Link;
use crate::device::traits::Traits;
use crate::device::tuning::Tuning;
use crate::device::workers::Workers;
use crate::graph::Buffer;
use crate::graph::unit::Unit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// One run, before it happens.
pub struct Event<'a> {
    /// From 0.
    pub number: u64,
    pub tuning: &'a Tuning,
}

/// Gives the factor on a run's usual time, or its failure.
pub type Script = Box<dyn Fn(Event) -> Result<f64> + Send + Sync>;

pub struct Specification {
    pub name: &'static str,
    /// With `Kind::Cpu` the models tune its units, which are too large to compute in a test, and are left blank.
    pub kind: Kind,
    /// None for the host.
    pub slot: Option<usize>,
    pub operations_per_second: f64,
    pub bytes_per_second: f64,
    /// What a unit is predicted to take, as a multiple of its usual time. None leaves that to the priors.
    pub predicted: Option<f64>,
    pub cores: usize,
    pub build_seconds: f64,
    pub builds_at_once: usize,
    /// It is called during each build.
    pub build: Box<dyn Fn() + Send + Sync>,
    pub can_build: bool,
    pub checks_first_runs: bool,
    pub memory: usize,
    pub script: Script,
}

impl Default for Specification {
    fn default() -> Specification {
        Specification {
            name: "host",
            kind: Kind::Other,
            slot: None,
            operations_per_second: 1e6,
            bytes_per_second: f64::INFINITY,
            predicted: None,
            cores: 1,
            build_seconds: 0.0,
            builds_at_once: 1,
            build: Box::new(|| ()),
            can_build: true,
            checks_first_runs: false,
            memory: usize::MAX,
            script: Box::new(|_| Ok(1.0)),
        }
    }
}

#[derive(Default)]
pub struct Log {
    pub activity: Activity,
    pub tunings: Vec<Tuning>,
    /// The thread of each build.
    pub builders: Vec<std::thread::ThreadId>,
    /// The thread of each first run that was checked.
    pub checkers: Vec<std::thread::ThreadId>,
    /// The kernels of each build.
    pub built: Vec<Vec<&'static str>>,
    /// After a failure, what the device holds is gone too.
    has_failed: bool,
}

struct Machine {
    specification: Specification,
    description: Description,
    cpu: Cpu,
    log: Mutex<Log>,
}

#[derive(Clone)]
pub struct Simulated(Arc<Machine>);

struct Job {
    device: Simulated,
    unit: Arc<Unit>,
    tuning: Tuning,
    real: Arc<dyn Prepared>,
    needs_check: AtomicBool,
}

struct Held {
    device: Simulated,
    buffer: Buffer,
    pixels: Arc<Storage>,
}

fn copy(buffer: &Buffer, storage: &Storage) -> Result<HostBuffer> {
    let copy = HostBuffer::allocate(buffer.ty, buffer.shape.pixels())?;
    // SAFETY: both hold this buffer's pixels.
    unsafe { copy.as_ptr().copy_from_nonoverlapping(storage.host()?.as_ptr(), buffer.bytes()) };
    Ok(copy)
}

impl Simulated {
    pub fn new(specification: Specification) -> Simulated {
        let cpu = Cpu::new(Arc::new(Workers::new(1)), Default::default());
        let Specification { name, kind, cores, .. } = specification;
        let description = Description { name: name.into(), kind, cores, ..cpu.description().clone() };
        Simulated(Arc::new(Machine { specification, description, cpu, log: Mutex::default() }))
    }

    pub fn log(&self) -> std::sync::MutexGuard<'_, Log> {
        lock(&self.0.log)
    }

    fn hold(&self, buffer: &Buffer, pixels: Storage) -> Held {
        Held { device: self.clone(), buffer: buffer.clone(), pixels: Arc::new(pixels) }
    }
}

impl Resident for Held {
    fn download(&self) -> Result<HostBuffer> {
        let mut log = self.device.log();
        log.activity.downloads += 1;
        if log.has_failed { Err(error!(Device, "its memory is gone")) } else { copy(&self.buffer, &self.pixels) }
    }

    unsafe fn download_to(&self, to: &HostBuffer) -> Result<()> {
        // SAFETY: as the caller promises.
        self.download().map(|pixels| unsafe { to.copy_from(&pixels, self.buffer.ty) })
    }
}

impl Backend for Simulated {
    fn description(&self) -> &Description {
        &self.0.description
    }

    fn traits(&self) -> Traits {
        let Specification { operations_per_second, build_seconds, builds_at_once, .. } = self.0.specification;
        let bytes_per_second = f64::INFINITY;
        Traits {
            operations_per_second,
            bytes_per_second,
            build_seconds,
            builds_at_once,
            runs_rust: false,
            ..self.0.cpu.traits()
        }
    }

    fn slowdown(&self, unit: &Unit) -> f64 {
        let by_priors = PRIORS.seconds(PRIORS.models(), self.description(), &self.profile(unit));
        self.0.specification.predicted.map_or(1.0, |multiple| multiple * self.traits().seconds(unit) / by_priors)
    }

    fn knob_values(&self, unit: &Unit) -> Vec<NamedValues> {
        self.0.cpu.knob_values(unit)
    }

    fn defaults(&self, unit: &Unit) -> Vec<Tuning> {
        self.0.cpu.defaults(unit)
    }

    fn candidates(&self, unit: &Unit) -> Vec<Tuning> {
        self.0.cpu.candidates(unit)
    }

    fn naive(&self, unit: &Unit) -> Tuning {
        self.0.cpu.naive(unit)
    }

    fn holds(&self, unit: &Unit, tuning: &Tuning) -> bool {
        self.0.cpu.holds(unit, tuning)
    }

    fn prepare(&self, unit: &Arc<Unit>, tuning: &Tuning) -> Result<Arc<dyn Prepared>> {
        self.log().activity.builds += 1;
        self.log().builders.push(std::thread::current().id());
        self.log().built.push(unit.names());
        (self.0.specification.build)();
        if !self.0.specification.can_build {
            return Err(error!(Device, "it lacks a feature"));
        }
        let real = self.0.cpu.prepare(unit, tuning)?;
        let needs_check = self.0.specification.checks_first_runs.into();
        Ok(Arc::new(Job { device: self.clone(), unit: Arc::clone(unit), tuning: tuning.clone(), real, needs_check }))
    }

    fn is_worth_tuning(&self, unit: &Unit) -> bool {
        self.description().kind != Kind::Other && is_large(unit)
    }

    fn has(&self, storage: &Storage) -> bool {
        self.0.specification.slot.map_or(storage.host.get().is_some(), |slot| storage.resident::<Held>(slot).is_some())
    }

    fn link(&self) -> Link {
        let seconds = [1.0 / self.0.specification.bytes_per_second; Link::CLASSES];
        Link { up: seconds, down: seconds, ..Link::default() }
    }

    fn activity(&self) -> Activity {
        self.log().activity
    }
}

impl Prepared for Job {
    fn needs_check(&self) -> bool {
        self.needs_check.load(Ordering::Relaxed)
    }

    fn run(&self, buffers: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let device = &self.device;
        let specification = &self.device.0.specification;
        if self.unit.traffic() > specification.memory as f64 {
            return Err(error!(Limit, "it does not fit"));
        }
        let number = {
            let mut log = device.log();
            log.checkers.extend(self.needs_check.swap(false, Ordering::Relaxed).then(|| std::thread::current().id()));
            log.tunings.push(self.tuning.clone());
            log.activity.launches += 1;
            log.activity.launches - 1
        };
        let factor = (specification.script)(Event { number, tuning: &self.tuning });
        let seconds = factor.inspect_err(|_| device.log().has_failed = true)? * device.traits().seconds(&self.unit);
        let time = Duration::from_secs_f64(seconds);
        if specification.kind == Kind::Cpu {
            let blank = |(_, buffer): (usize, &Buffer)| {
                HostBuffer::allocate(buffer.ty, buffer.shape.pixels()).map(Storage::on_host)
            };
            return Ok(Outcome::Done(self.unit.kept().map(blank).collect::<Result<_>>()?, time));
        }
        let slot = specification.slot.filter(|_| piece.is_none());
        let mut own = buffers.to_vec();
        // A device with its own memory does not write to the caller's.
        self.unit.kept().filter(|_| slot.is_some()).for_each(|(index, _)| own[index] = None);
        for ((index, buffer), slot) in self.unit.sources().flat_map(|source| Some(source).zip(slot)) {
            let storage = buffers[index].as_ref().expect("a source has storage");
            if !device.has(storage) {
                storage.keep(slot, device.hold(buffer, Storage::on_host(copy(buffer, storage)?)));
                device.log().activity.uploads += 1;
            }
            own[index] = storage.resident::<Held>(slot).map(|held| Arc::clone(&held.pixels));
        }
        let Outcome::Done(outputs, _) = self.real.run(&own, piece)? else { return self.real.run(&own, piece) };
        let place = |(output, (_, buffer)): (Storage, (usize, &Buffer))| match slot {
            Some(slot) => Storage::on_device(slot, device.hold(buffer, output)),
            None => output,
        };
        Ok(Outcome::Done(outputs.into_iter().zip(self.unit.kept()).map(place).collect(), time))
    }
}
