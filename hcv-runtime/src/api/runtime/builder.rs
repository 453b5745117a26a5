//! A runtime's settings.

use super::trace::Trace;
use super::{Runtime, Target};
use crate::base::budget::Budget;
use crate::base::cache_folder::{default_cache_dir, global_cache_dir};
use crate::base::error::{Error, Result, error};
use crate::base::float_mode::{CAN_FLUSH, Denormals};
use crate::cpu::Cpu;
use crate::data::Shape;
use crate::device::backend::Backend;
use crate::device::workers::Workers;
use crate::learn::learner::TimingSources;
use crate::learn::store::{Store, read_export};
use crate::mapper::{DeviceSet, Mapper, UnopenedDevices};
use crate::opencl;
use crate::opencl::OpenCl;
use crate::plan::Planner;
use crate::regions::Limits;
use std::path::PathBuf;
use std::sync::Arc;

const MOST_THREADS: usize = 4096;

/// Where a runtime may run work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Devices {
    /// Each unit goes where it finishes first, among the CPU and every GPU. It needs no OpenCL, and starts a GPU only
    /// once that would pay.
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
    opencl_device: Option<String>,
    denormals: Denormals,
    threads: usize,
    memory_limit: Option<usize>,
    tile_shape: Option<Shape>,
    cache_dir: Option<PathBuf>,
    import: Option<PathBuf>,
    learning: bool,
    pub(super) trace: Option<PathBuf>,
    /// Stands in for a device with less memory.
    pub(super) device_memory: Option<usize>,
}

impl Default for RuntimeBuilder {
    fn default() -> RuntimeBuilder {
        RuntimeBuilder {
            devices: Devices::Auto,
            opencl_device: None,
            denormals: Denormals::Kept,
            threads: 0,
            memory_limit: None,
            tile_shape: None,
            cache_dir: default_cache_dir(),
            import: None,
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

    /// The only OpenCL device to use, by its number in `hcv devices` or by a part of its name in any case. By
    /// default [`Devices::OpenCl`] takes the first in that list, and [`Devices::Auto`] every GPU.
    #[must_use]
    pub fn opencl_device(self, name_or_number: impl ToString) -> RuntimeBuilder {
        RuntimeBuilder { opencl_device: Some(name_or_number.to_string()), ..self }
    }

    /// Whether kernels take and give zeros in place of denormal floats, on every device. A GPU without denormals can
    /// then run any kernel on `f32`s, with the same bits as the CPU. The default is false.
    #[must_use]
    pub fn flush_denormals(self, flushes: bool) -> RuntimeBuilder {
        RuntimeBuilder { denormals: if flushes { Denormals::Flushed } else { Denormals::Kept }, ..self }
    }

    /// How many threads share one unit on the CPU, the caller's included, or one host stage.
    /// The default, 0, is one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> RuntimeBuilder {
        RuntimeBuilder { threads, ..self }
    }

    /// The most bytes that the runtime holds on the host, and on each OpenCL device: its results for as long as they
    /// live, intermediate images, and what it keeps for reuse. Work that needs more is an [`Error::Limit`]. By default
    /// there is no limit.
    #[must_use]
    pub fn memory_limit(self, bytes: usize) -> RuntimeBuilder {
        RuntimeBuilder { memory_limit: Some(bytes), ..self }
    }

    /// The shape of the tiles that work on a [`Source`](crate::Source) runs in, also where that is small. No result
    /// depends on it. By default each pass chooses its own.
    #[must_use]
    pub fn tile_shape(self, shape: impl Into<Shape>) -> RuntimeBuilder {
        RuntimeBuilder { tile_shape: Some(shape.into()), ..self }
    }

    /// Where timings, models and built OpenCL programs are kept. The default is `hcv` in the user's cache folder. A
    /// folder that cannot be written only costs time.
    #[must_use]
    pub fn cache_dir(self, path: impl Into<PathBuf>) -> RuntimeBuilder {
        RuntimeBuilder { cache_dir: Some(path.into()), ..self }
    }

    /// Keeps nothing on disk, and reads no cache folder. Each process then builds its OpenCL programs and learns anew.
    #[must_use]
    pub fn no_cache(self) -> RuntimeBuilder {
        RuntimeBuilder { cache_dir: None, ..self }
    }

    /// Starts from the timings and models in a file that `hcv models export` wrote, such as one that ships with an
    /// application. The file is only read, and what it holds for other devices is ignored.
    #[must_use]
    pub fn import(self, path: impl Into<PathBuf>) -> RuntimeBuilder {
        RuntimeBuilder { import: Some(path.into()), ..self }
    }

    /// Whether runs are timed and stored, and repeated work may lose a little of its time to trials of other
    /// tunings. The default is true. What is already stored is used either way, and no result depends on it.
    #[must_use]
    pub fn learning(self, learning: bool) -> RuntimeBuilder {
        RuntimeBuilder { learning, ..self }
    }

    /// Starts the runtime.
    ///
    /// # Errors
    /// [`Error::Device`] if [`Devices::OpenCl`] finds no device, and [`Error::Setting`] for over 4096 threads, a
    /// memory limit of 0, an empty tile, a file that cannot be imported, or an OpenCL device or library that is named and is not
    /// there.
    pub fn build(self) -> std::result::Result<Runtime, Error> {
        let threads = match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads @ ..=MOST_THREADS => threads,
            threads => {
                return Err(error!(Setting, "{threads} threads were asked for, but the limit is {MOST_THREADS}"));
            }
        };
        if self.memory_limit == Some(0) {
            return Err(error!(Setting, "nothing can run within a memory limit of 0; leave it out to have no limit"));
        }
        if let Some(tile) = self.tile_shape.filter(|tile| tile.pixels() == 0) {
            return Err(error!(Setting, "a tile needs at least one pixel, but its shape is {tile}"));
        }
        let memory = self.memory_limit.map_or(usize::MAX, |limit| limit.div_ceil(2)).min(Limits::default().memory);
        let limits = Limits { memory, tile: self.tile_shape };
        let budget = self.memory_limit.map(|limit| Budget::new(limit, "the host"));
        let denormals = self.denormals;
        if denormals == Denormals::Flushed && !CAN_FLUSH {
            return Err(error!(Setting, "denormals can only be flushed on x86-64 and aarch64"));
        }
        crate::base::exit::prepare_this_thread();
        let mut named = None;
        if self.devices != Devices::Cpu {
            opencl::check_library()?;
            named = self.opencl_device.as_deref().map(opencl::named_device).transpose()?;
        }
        let workers = Arc::new(Workers::new(threads));
        let cache = self.cache_dir.clone();
        let imported = self.import.as_deref().map(read_export).transpose()?.unwrap_or_default().into();
        let store = cache.as_deref().map(Store::new);
        let timing_sources =
            TimingSources { store, imported, is_traced: self.trace.is_some(), is_frozen: !self.learning };
        let cpu = Arc::new(Planner::new(Arc::new(Cpu::new(Arc::clone(&workers), denormals)), &timing_sources));
        let memory = self.device_memory;
        let host_budget = budget.clone();
        let open = move |driver| -> Arc<dyn Backend> {
            // A check reads the flag that tells of a NaN, which belongs to one thread.
            let reference = Arc::new(Cpu::new(Arc::new(Workers::new(1)), denormals));
            Arc::new(OpenCl::open(driver, cache.clone(), Arc::clone(&workers), memory, host_budget.clone(), reference))
        };
        let target = match self.devices {
            Devices::OpenCl => {
                let driver = named.map_or_else(opencl::first_device, Ok)?;
                Target::One(Arc::new(Planner::new(open(driver), &timing_sources)), "it was asked for")
            }
            Devices::Cpu => Target::One(Arc::clone(&cpu), "it was asked for"),
            Devices::Auto if named.is_none() && !opencl::may_have_a_gpu() => {
                Target::One(Arc::clone(&cpu), "there is no GPU")
            }
            Devices::Auto => {
                let unopened = UnopenedDevices {
                    open: Box::new(move || {
                        named.map_or_else(opencl::gpus, |named| vec![named]).into_iter().map(&open).collect()
                    }),
                    start_up_seconds: opencl::START_UP_SECONDS,
                    build_seconds: opencl::BUILD_SECONDS,
                    link: opencl::expected_link(threads),
                };
                Target::Any(Mapper::new(DeviceSet::new(Arc::clone(&cpu), unopened, timing_sources)))
            }
        };
        Ok(Runtime::new(cpu, target, budget, limits, self.trace.as_deref().map(Trace::create).transpose()?))
    }

    /// The settings of the global runtime: the defaults, changed by the `HCV_` variables.
    ///
    /// # Errors
    /// [`Error::Setting`], if a variable has a value that cannot be used.
    pub fn from_environment() -> Result<RuntimeBuilder> {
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
        let flushes = match text("HCV_FLUSH_DENORMALS").as_deref() {
            None | Some("0" | "false") => false,
            Some("1" | "true") => true,
            Some(other) => return Err(error!(Setting, "HCV_FLUSH_DENORMALS is `{other}`, but takes `0` or `1`")),
        };
        let memory_limit = text("HCV_MEMORY_LIMIT").map(|limit| {
            let takes = "a whole number of bytes, which may end in `K`, `M` or `G`";
            parse_bytes(&limit).ok_or_else(|| error!(Setting, "HCV_MEMORY_LIMIT is `{limit}`, but takes {takes}"))
        });
        let memory_limit = memory_limit.transpose()?;
        let tile_shape = text("HCV_TILE_SHAPE").map(|shape| {
            parse_shape(&shape)
                .ok_or_else(|| error!(Setting, "HCV_TILE_SHAPE is `{shape}`, but takes `WxH` or `WxHxD`"))
        });
        let tile_shape = tile_shape.transpose()?;
        let opencl_device = text("HCV_OPENCL_DEVICE");
        let cache_dir = global_cache_dir();
        let trace = variable("HCV_TRACE").map(PathBuf::from);
        Ok(RuntimeBuilder {
            devices,
            opencl_device,
            threads,
            memory_limit,
            tile_shape,
            cache_dir,
            trace,
            ..RuntimeBuilder::default()
        }
        .flush_denormals(flushes))
    }
}

/// The text is in lower case. Each suffix stands for a power of 1024.
fn parse_bytes(text: &str) -> Option<usize> {
    let with_suffix = |(suffix, bits): (char, u32)| Some((text.strip_suffix(suffix)?, bits));
    let (count, bits) = [('k', 10), ('m', 20), ('g', 30)].into_iter().find_map(with_suffix).unwrap_or((text, 0));
    count.parse::<usize>().ok()?.checked_mul(1 << bits)
}

fn parse_shape(text: &str) -> Option<Shape> {
    match text.split('x').map(|size| size.parse().ok()).collect::<Option<Vec<usize>>>()?[..] {
        [width, height] => Some([width, height].into()),
        [width, height, depth] => Some([width, height, depth].into()),
        _ => None,
    }
}
