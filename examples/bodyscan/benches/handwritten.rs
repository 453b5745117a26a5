//! Times back-projection on an OpenCL device beside the hand-written kernels of `handwritten.cl`, and then whole scans.
//!
//! `cargo bench -p bodyscan -- [GEOMETRY]`

use bodyscan::Result;
use bodyscan::backprojection::{Sums, scaled_places};
use bodyscan::compression::{Bins, Envelopes, envelopes, profiles};
use bodyscan::geometry::{Geometry, Grid, SAMPLE};
use bodyscan::phantom::phantom;
use bodyscan::scan::{Knobs, Scan};
use bodyscan::simulation::simulate;
use bodyscan::views::Views;
use hcv::{Devices, Image, Runtime};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_mem};
use std::time::Instant;

const ROUNDS: usize = 21;
/// The hand-written kernels are tuned over every combination of these.
const LAYERS: [usize; 4] = [1, 2, 4, 8];
const PATCHES: [usize; 2] = [4, 8];
const UNROLLS: [usize; 2] = [2, 4];
const GROUPS: [usize; 3] = [128, 256, 512];
/// Of the brightest voxel.
const TOLERANCE: f32 = 0.01;

/// The inputs of one hand-written kernel.
struct Method {
    kernel: &'static str,
    table: Buffer<u64>,
    table_width: usize,
    antennas: Buffer<[f32; 4]>,
    numbers: Vec<f32>,
    /// For the kernel that uses local memory: the most bins between neighbouring voxels.
    bins_per_voxel: Option<f64>,
}

struct Peer {
    context: Context,
    queue: CommandQueue,
    voxels: Buffer<f32>,
    size: [usize; 3],
    antennas: usize,
}

struct Tuned {
    kernel: Kernel,
    layers: usize,
    group: usize,
    name: String,
}

fn upload<T>(context: &Context, mut values: Vec<T>) -> Result<Buffer<T>> {
    // SAFETY: the pointer is to that many values, which are copied before the call returns.
    Ok(unsafe { Buffer::create(context, CL_MEM_COPY_HOST_PTR, values.len(), values.as_mut_ptr().cast()) }?)
}

fn milliseconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

impl Peer {
    fn new(device_name: &str, size: [usize; 3], antennas: usize) -> Result<Peer> {
        if size.iter().any(|axis| !axis.is_multiple_of(16))
            || !(size[0] * size[1]).is_multiple_of(512)
            || !antennas.is_multiple_of(8)
        {
            return Err(
                "the hand-written kernels need multiples of 16 voxels on an axis, 512 in a slice, and 8 antennas"
                    .into(),
            );
        }
        let platforms = opencl3::platform::get_platforms()?;
        let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let is_same = |device: &Device| device.name().is_ok_and(|name| device_name.contains(name.trim()));
        let context = Context::from_device(&ids.map(Device::new).find(is_same).ok_or("hcv's device was not found")?)?;
        let (queue, voxels) = (CommandQueue::create_default(&context, 0)?, vec![0.0; size.iter().product()]);
        Ok(Peer { voxels: upload(&context, voxels)?, context, queue, size, antennas })
    }

    fn run(&self, method: &Method, tuned: &Tuned) -> Result {
        let [width, height, depth] = self.size;
        let mut launch = ExecuteKernel::new(&tuned.kernel);
        // SAFETY: the arguments have the kernel's types, `new` checked that the grid is whole, and the tables cover every
        // range from an antenna to a voxel.
        unsafe {
            launch.set_arg::<cl_mem>(&self.voxels.get()).set_arg(&(width as i32)).set_arg(&(height as i32));
            launch.set_arg::<cl_mem>(&method.table.get()).set_arg(&(method.table_width as i32));
            launch.set_arg::<cl_mem>(&method.antennas.get()).set_arg(&(self.antennas as i32));
            method.numbers.iter().for_each(|number| _ = launch.set_arg(number));
            if let Some(bins) = method.bins_per_voxel {
                let diagonal = 15f64.hypot(15.0).hypot((tuned.layers - 1) as f64);
                let row_length = (bins * diagonal) as usize + 4;
                launch.set_arg_local_buffer(8 * row_length * size_of::<u64>()).set_arg(&(row_length as i32));
            }
            launch.set_global_work_sizes(&[width * height, depth / tuned.layers]);
            launch.set_local_work_sizes(&[tuned.group, 1]).enqueue_nd_range(&self.queue)?;
        }
        Ok(self.queue.finish()?)
    }

    /// The fastest tuning of each method.
    fn tune(&self, methods: &[Method]) -> Result<Vec<Tuned>> {
        let mut trials = Vec::from_iter(methods.iter().map(|_| Vec::new()));
        let builds = LAYERS.iter().flat_map(|l| PATCHES.iter().flat_map(move |p| UNROLLS.map(|u| (*l, *p, u))));
        for (layers, patch, unroll) in builds {
            // `-cl-fast-relaxed-math` would cancel the rounder.
            let defines = format!("-DLAYERS={layers} -DPATCH={patch} -DUNROLL={unroll}");
            let options = format!("{defines} -cl-mad-enable -cl-denorms-are-zero -cl-no-signed-zeros");
            let program =
                Program::create_and_build_from_source(&self.context, include_str!("handwritten.cl"), &options)?;
            for (method, trials) in methods.iter().zip(&mut trials) {
                for group in GROUPS.into_iter().filter(|&group| group == 256 || method.bins_per_voxel.is_none()) {
                    let kernel = Kernel::create(&program, method.kernel)?;
                    if kernel.get_work_group_size(self.context.default_device())? >= group {
                        let tuned = Tuned { kernel, layers, group, name: format!("{defines}, groups of {group}") };
                        let time = || milliseconds(|| self.run(method, &tuned));
                        trials.push((time()?.min(time()?), tuned));
                    }
                }
            }
        }
        let fastest = |trials: Vec<(f64, Tuned)>| trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        trials.into_iter().map(|trials| Ok(fastest(trials).ok_or("the device holds no tuning")?.1)).collect()
    }

    /// The largest difference of the last run from `expected`, as a share of the brightest voxel.
    fn difference(&self, expected: &[f32]) -> Result<f32> {
        let mut found = vec![0.0; expected.len()];
        // SAFETY: the read blocks, and is as long as the buffer.
        unsafe { self.queue.enqueue_read_buffer(&self.voxels, CL_BLOCKING, 0, &mut found, &[]) }?;
        let largest = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp);
        Ok(largest.unwrap_or(f32::NAN) / expected.iter().copied().fold(0.0, f32::max))
    }

    fn usual_method(&self, envelopes: &Envelopes, antennas: &[[f64; 3]], grid: &Grid) -> Result<Method> {
        let ((re, im), [first, step]) = (&envelopes.samples, envelopes.axis);
        let samples = Vec::from_iter(re.pixels()?.iter().zip(im.pixels()?).map(|(&re, &im)| [re, im]));
        let pair = |[re, im]: [f32; 2]| u64::from(im.to_bits()) << 32 | u64::from(re.to_bits());
        let line = |(a, b): (&[f32; 2], &[f32; 2])| {
            [pair([0, 1].map(|part| a[part].midpoint(b[part]))), pair([0, 1].map(|part| b[part] - a[part]))]
        };
        let place = |at: &[f64; 3]| [0, 1, 2, 2].map(|axis| (at[axis] - grid.origin[axis]) as f32 / step);
        Ok(Method {
            kernel: "native_trigonometry",
            table: upload(&self.context, samples.iter().zip(&samples[1..]).flat_map(line).collect())?,
            table_width: re.shape().width,
            antennas: upload(&self.context, antennas.iter().map(place).collect())?,
            numbers: vec![grid.pitch as f32 / step, first / step, envelopes.carrier * step],
            bins_per_voxel: None,
        })
    }
}

/// The time from recording `pending` until its voxels are done.
fn time_on_device(runtime: &Runtime, pending: &dyn Fn() -> Result<Image<f32>>) -> Result<f64> {
    // Evaluation returns when the device has finished, since it has to report faults.
    milliseconds(|| Ok(runtime.eval(&pending()?)?))
}

/// Both sides start from the table that the hand-written kernel reads, on the device.
fn compare(runtime: &Runtime, scan: &Scan) -> Result {
    let Geometry { sweep, aperture, volume, .. } = &scan.geometry;
    let (grid, bins) = (volume.grid(volume.pitch)?, Bins::of(&scan.geometry)?);
    let antennas = Vec::from_iter(aperture.antennas(1).into_iter().map(|(_, place)| place));
    let envelopes = envelopes(&Image::from_vec([sweep.steps, antennas.len()], scan.echoes.clone())?, sweep, &bins);
    let lines = profiles(&envelopes, &bins);
    let voxels_of = |lines: &Image<u64>| Ok(Sums::of(lines, &bins, &antennas, &grid)?.magnitudes(&grid));
    let ours: [&dyn Fn() -> Result<Image<f32>>; 2] =
        [&|| voxels_of(&lines), &|| voxels_of(&profiles(&envelopes, &bins))];
    runtime.eval((&lines, &envelopes.samples.0, &envelopes.samples.1))?;
    let expected = voxels_of(&lines)?;
    runtime.eval(&expected)?;
    println!("{}", runtime.explain(&ours[1]()?)?);

    let peer = Peer::new(&runtime.device_name(), grid.size, antennas.len())?;
    let places = Vec::from_iter(scaled_places(&bins, &antennas, &grid).into_iter().map(|[x, y, z]| [x, y, z, 0.0]));
    let own_method = |kernel, bins_per_voxel| -> Result<Method> {
        let (table, antennas) = (upload(&peer.context, lines.to_vec()?)?, upload(&peer.context, places.clone())?);
        let numbers = vec![(bins.scale * grid.pitch) as f32, bins.first_square as f32];
        Ok(Method { kernel, table, table_width: bins.count, antennas, numbers, bins_per_voxel })
    };
    let steepest = 2.0 * (bins.first_square + bins.count as f64).sqrt() * bins.scale * grid.pitch;
    let methods = [
        own_method("squared_range", None)?,
        own_method("local_memory", Some(steepest))?,
        peer.usual_method(&envelopes, &antennas, &grid)?,
    ];
    for ((method, tuned), pending) in methods.iter().zip(peer.tune(&methods)?).zip([ours[0], ours[0], ours[1]]) {
        println!("{} ({})", method.kernel, tuned.name);
        let round = |_| Ok((time_on_device(runtime, pending)?, milliseconds(|| peer.run(method, &tuned))?));
        let (own, theirs): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        let (own, theirs) = (median(own), median(theirs));
        println!("  {theirs:.2} ms by hand, {own:.2} ms by hcv: {:.0}% of the speed", 100.0 * theirs / own);
        let difference = peer.difference(expected.pixels()?)?;
        println!("  the volumes differ by {difference:.1e} of the peak");
        if difference.is_nan() || difference > TOLERANCE {
            return Err("that is too much".into());
        }
    }
    Ok(())
}

fn main() -> Result {
    // Cargo adds `--bench`.
    let path = std::env::args().skip(1).find(|argument| argument != "--bench");
    let geometry = path.map_or_else(|| Geometry::parse(SAMPLE), |path| Geometry::read(path.as_ref()))?;
    // With nothing stored or tried, it runs the models' first pick.
    let cache = tempfile::tempdir()?;
    let runtime = Runtime::builder().devices(Devices::OpenCl).cache_dir(cache.path()).learning(false).build()?;
    let knobs = Knobs::finest(&geometry);
    let scan = simulate(&geometry, phantom(&geometry.volume)?)?;
    let (antennas, voxels) = (geometry.aperture.size(), geometry.volume.grid(knobs.pitch)?.size);
    println!("{}: {voxels:?} voxels from {antennas:?} antenna positions, simulated", runtime.device_name());
    compare(&runtime, &scan)?;

    let whole = || {
        let views = Views::of(&scan.reconstruct(knobs)?, 20.0);
        runtime.eval((&views.projection, &views.depth))?;
        Ok(views.projection.pixels().and(views.depth.pixels()).map(drop)?)
    };
    let time = median((0..ROUNDS).map(|_| milliseconds(whole)).collect::<Result<_>>()?);
    println!(
        "echoes on the host to a projection and a depth map on the host: {time:.2} ms, {:.0} a second",
        1e3 / time
    );
    Ok(())
}
