//! Builds and runs the sweep's kernels.

use crate::Result;
use crate::inputs::Inputs;
use hcv::__private::Remedies;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::Platform;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::null_mut;

/// It divides the number of rows.
const GROUP: usize = 20;

pub struct Device {
    pub name: String,
    /// Those that the runtime gives this driver.
    pub remedies: Remedies,
    context: Context,
    queue: CommandQueue,
    options: &'static str,
}

impl Device {
    /// A GPU if there is one, or else any device.
    pub fn first() -> Result<Device> {
        let platforms = opencl3::platform::get_platforms()?;
        let of_kind = |kind| platforms.iter().flat_map(move |platform| platform.get_devices(kind).unwrap_or_default());
        let id = of_kind(CL_DEVICE_TYPE_GPU).chain(of_kind(CL_DEVICE_TYPE_ALL)).next().ok_or("no OpenCL device")?;
        let device = opencl3::device::Device::new(id);
        // These are the runtime's own options.
        let options = match device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT {
            0 => "-cl-std=CL1.2 -w",
            _ => "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
        };
        let context = Context::from_device(&device)?;
        // Its successor needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0)?;
        let remedies = Remedies::of_platform(&Platform::new(device.platform()?).name()?);
        Ok(Device { name: device.name()?, remedies, context, queue, options })
    }

    /// The results of a kernel from `program::source` that holds this many chains, one chain after another.
    pub fn run(&self, source: &str, chains: usize, inputs: &Inputs) -> Result<Vec<u64>> {
        let program = Program::create_and_build_from_source(&self.context, source, self.options)?;
        let kernel = Kernel::create(&program, "sweep")?;
        let mut results = vec![0; chains * inputs.rows];
        // SAFETY: the buffers have the sizes that the kernel was written for, and each transfer is waited for.
        unsafe {
            let buffer =
                |words: &[u64]| Buffer::<u64>::create(&self.context, CL_MEM_READ_WRITE, words.len(), null_mut());
            let mut from = buffer(&inputs.words)?;
            let to = buffer(&results)?;
            self.queue.enqueue_write_buffer(&mut from, CL_BLOCKING, 0, &inputs.words, &[])?;
            let mut launch = ExecuteKernel::new(&kernel);
            launch.set_arg(&from).set_arg(&to).set_global_work_size(inputs.rows).set_local_work_size(GROUP);
            launch.enqueue_nd_range(&self.queue)?;
            self.queue.enqueue_read_buffer(&to, CL_BLOCKING, 0, &mut results, &[])?;
        }
        Ok(results)
    }
}
