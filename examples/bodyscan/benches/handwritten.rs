//! Times back-projection on an OpenCL device beside the hand-written kernels of `handwritten.cl`, and then whole scans.
//!
//! `cargo bench -p bodyscan -- [GEOMETRY]`

use bodyscan::Result;
use bodyscan::backprojection::{backproject, scaled_places};
use bodyscan::compression::{Envelopes, compress, envelopes, span};
use bodyscan::geometry::{Geometry, Grid, SAMPLE};
use bodyscan::phantom::phantom;
use bodyscan::scan::{Knobs, Scan};
use bodyscan::simulation::simulate;
use bodyscan::views::Views;
use hcv::{Devices, Runtime};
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
const LAYERS: [usize; 4] = [2, 4, 8, 16];
const PATCHES: [usize; 2] = [4, 8];
const UNROLLS: [usize; 3] = [1, 2, 4];
const GROUPS: [usize; 4] = [64, 128, 256, 512];
/// Of the brightest voxel.
const TOLERANCE: f32 = 0.01;

/// The inputs of one hand-written kernel.
struct Method {
    kernel: &'static str,
    table: Buffer<u64>,
    table_width: usize,
    antennas: Buffer<[f32; 4]>,
    numbers: Vec<f32>,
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
        if size.iter().any(|axis| axis % 16 != 0) || size[0] * size[1] % 512 != 0 {
            return Err("the hand-written kernels need a multiple of 16 voxels on each axis, and 512 in a slice".into());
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
                for group in GROUPS {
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
        let (samples, [first, step]) = (envelopes.samples.pixels()?, envelopes.axis);
        let pair = |[re, im]: [f32; 2]| u64::from(im.to_bits()) << 32 | u64::from(re.to_bits());
        let line = |(a, b): (&[f32; 2], &[f32; 2])| {
            [pair([0, 1].map(|part| a[part].midpoint(b[part]))), pair([0, 1].map(|part| b[part] - a[part]))]
        };
        let place = |at: &[f64; 3]| [0, 1, 2, 2].map(|axis| (at[axis] - grid.origin[axis]) as f32 / step);
        Ok(Method {
            kernel: "native_trigonometry",
            table: upload(&self.context, samples.iter().zip(&samples[1..]).flat_map(line).collect())?,
            table_width: envelopes.samples.shape().width,
            antennas: upload(&self.context, antennas.iter().map(place).collect())?,
            numbers: vec![grid.pitch as f32 / step, first / step, envelopes.carrier * step],
        })
    }
}

/// Both sides start from profiles on the device, and are timed from the call until the voxels are done.
fn compare(runtime: &Runtime, scan: &Scan) -> Result {
    let Geometry { sweep, volume, .. } = &scan.geometry;
    let (grid, (antennas, echoes)) = (volume.grid(volume.pitch)?, scan.subsampled(1)?);
    let span = span(volume, &antennas);
    let (profiles, envelopes) = (compress(&echoes, sweep, span)?, envelopes(&echoes, sweep, span));
    runtime.eval((&profiles.lines, &envelopes.samples))?;
    let pending = || backproject(&profiles, &antennas, &grid);
    let ours = || {
        let voxels = pending()?;
        runtime.eval(&voxels)?;
        // Reading a voxel waits for the device.
        let corner = voxels.crop([0; 3], [1, 1]);
        runtime.eval(&corner)?;
        Ok(corner.pixels().map(drop)?)
    };
    milliseconds(ours)?;
    let first_choice = milliseconds(ours)?.min(milliseconds(ours)?);
    runtime.tune(&pending()?)?;
    println!("{}", runtime.explain(&pending()?)?);
    let expected = pending()?;
    runtime.eval(&expected)?;

    let peer = Peer::new(&runtime.device_name(), grid.size, antennas.len())?;
    let places = scaled_places(&profiles, &antennas, &grid).into_iter().map(|[x, y, z]| [x, y, z, 0.0]);
    let own_method = Method {
        kernel: "squared_range",
        table: upload(&peer.context, profiles.lines.to_vec()?)?,
        table_width: profiles.lines.shape().width,
        antennas: upload(&peer.context, places.collect())?,
        numbers: vec![(profiles.scale * grid.pitch) as f32, profiles.first_square as f32],
    };
    let methods = [own_method, peer.usual_method(&envelopes, &antennas, &grid)?];
    for (method, tuned) in methods.iter().zip(peer.tune(&methods)?) {
        let round = |_| Ok((milliseconds(ours)?, milliseconds(|| peer.run(method, &tuned))?));
        let (own, theirs): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        let (own, theirs, difference) = (median(own), median(theirs), peer.difference(expected.pixels()?)?);
        println!("{} ({}): {theirs:.2} ms, differing by {difference:.1e} of the peak", method.kernel, tuned.name);
        let [share, first_share] = [own, first_choice].map(|time| 100.0 * theirs / time);
        println!("  hcv: {own:.2} ms, {share:.0}% of its speed; first choice {first_choice:.2} ms, {first_share:.0}%");
        if difference.is_nan() || difference > TOLERANCE {
            return Err("the volumes differ".into());
        }
    }
    Ok(())
}

fn main() -> Result {
    // Cargo adds `--bench`.
    let path = std::env::args().skip(1).find(|argument| argument != "--bench");
    let geometry = path.map_or_else(|| Geometry::parse(SAMPLE), |path| Geometry::read(path.as_ref()))?;
    let (runtime, knobs) = (Runtime::builder().devices(Devices::OpenCl).build()?, Knobs::finest(&geometry));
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
