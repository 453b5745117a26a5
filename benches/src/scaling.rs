//! The `scaling` command: the gain from all cores.

use crate::Result;
use crate::catalog::Pending;
use crate::inputs::{Inputs, UHD};
use crate::timing::{RUNS, median_ms};
use hcv::{Devices, Runtime};
use hcv_workloads::harris_f32;

pub fn run() -> Result {
    let inputs = Inputs::of_size(UHD);
    let searched_ms = |threads: usize| {
        let runtime = Runtime::builder().devices(Devices::Cpu).threads(threads).build()?;
        harris_f32(&inputs.image(0)).tune_on(&runtime)?;
        median_ms(RUNS, || {
            let response = harris_f32(&inputs.image(0));
            runtime.eval(&response)?;
            Ok(response)
        })
    };
    let cores = std::thread::available_parallelism()?.get();
    let (one, all) = (searched_ms(1)?, searched_ms(cores)?);
    println!("harris_f32 at 4K, searched: {one:.2} ms on 1 thread, {all:.2} ms on {cores}: {:.1}x", one / all);
    Ok(())
}
