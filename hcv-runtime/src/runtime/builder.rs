//! A runtime's settings.

use super::trace::Trace;
use super::{Runtime, Shared};
use crate::cpu::{Cpu, Workers};
use crate::error::{Error, Result, error};
use crate::opencl::OpenCl;
use crate::plan::Planner;
use etcetera::BaseStrategy;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

const MOST_THREADS: usize = 4096;

/// Where a runtime may run work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Devices {
    /// The runtime chooses, and needs no OpenCL. At present it chooses the CPU.
    #[default]
    Auto,
    /// The CPU alone.
    Cpu,
    /// A GPU if there is one, or else any OpenCL device. It never falls back to the CPU back end.
    OpenCl,
}

/// The settings of a [`Runtime`].
#[derive(Clone, Debug)]
pub struct RuntimeBuilder {
    devices: Devices,
    threads: usize,
    cache_dir: Option<PathBuf>,
    learning: bool,
    trace: Option<PathBuf>,
    /// Stands in for a device with less memory.
    pub(super) device_memory: Option<usize>,
}

impl Default for RuntimeBuilder {
    fn default() -> RuntimeBuilder {
        RuntimeBuilder {
            devices: Devices::Auto,
            threads: 0,
            cache_dir: None,
            learning: true,
            trace: None,
            device_memory: None,
        }
    }
}

impl RuntimeBuilder {
    /// Where work may run. The default is [`Devices::Auto`].
    #[must_use]
    pub fn devices(self, devices: Devices) -> RuntimeBuilder {
        RuntimeBuilder { devices, ..self }
    }

    /// How many threads share one unit on the CPU, the caller's included. The default, 0, is one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> RuntimeBuilder {
        RuntimeBuilder { threads, ..self }
    }

    /// Where built OpenCL programs are kept. The default is `hcv` in the user's cache folder. A folder that cannot be
    /// written only costs the builds.
    #[must_use]
    pub fn cache_dir(self, path: impl Into<PathBuf>) -> RuntimeBuilder {
        RuntimeBuilder { cache_dir: Some(path.into()), ..self }
    }

    /// Whether repeated work is timed, and a twentieth of its time spent on trying other tunings. The default is
    /// true. It never changes a result.
    #[must_use]
    pub fn learning(self, learning: bool) -> RuntimeBuilder {
        RuntimeBuilder { learning, ..self }
    }

    /// Starts the runtime.
    ///
    /// # Errors
    /// [`Error::Device`] if [`Devices::OpenCl`] finds no device, and [`Error::Setting`] for over 4096 threads.
    pub fn build(self) -> std::result::Result<Runtime, Error> {
        let threads = match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads @ ..=MOST_THREADS => threads,
            threads => {
                return Err(error!(Setting, "{threads} threads were asked for, but the limit is {MOST_THREADS}"));
            }
        };
        let workers = Arc::new(Workers::new(threads));
        let opencl = (self.devices == Devices::OpenCl).then(|| {
            let cache = self.cache_dir.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("hcv")));
            OpenCl::open(cache, Arc::clone(&workers), self.device_memory).map(|device| Planner::new(Arc::new(device)))
        });
        Ok(Runtime(Arc::new(Shared {
            opencl: opencl.transpose()?,
            cpu: Planner::new(Arc::new(Cpu::new(workers))),
            learning: self.learning,
            trace: self.trace.as_deref().map(Trace::create).transpose()?,
            units_run: AtomicU64::new(0),
            buffers_stored: AtomicU64::new(0),
        })))
    }

    pub(super) fn from_environment() -> Result<RuntimeBuilder> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().trim().to_lowercase());
        let devices = match text("HCV_DEVICE").as_deref() {
            None | Some("auto") => Devices::Auto,
            Some("cpu") => Devices::Cpu,
            Some("opencl") => Devices::OpenCl,
            Some(other) => return Err(error!(Setting, "HCV_DEVICE is `{other}`, but takes `auto`, `cpu` or `opencl`")),
        };
        let threads = text("HCV_THREADS").map_or(Ok(0), |threads| {
            threads.parse().map_err(|_| error!(Setting, "HCV_THREADS is `{threads}`, but takes a whole number"))
        })?;
        let (cache_dir, trace) =
            (variable("HCV_CACHE_DIR").map(PathBuf::from), variable("HCV_TRACE").map(PathBuf::from));
        Ok(RuntimeBuilder { devices, threads, cache_dir, trace, ..RuntimeBuilder::default() })
    }
}
