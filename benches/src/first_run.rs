//! The `first-run` command: what comparing a new OpenCL program with the CPU adds to a cold evaluation.

use crate::Result;
use crate::compare::Target;
use hcv::__private::testing::activity;
use hcv::Devices;
use std::time::Instant;

pub fn run(target: &Target) -> Result {
    let inputs = target.inputs();
    println!("{:16} {:>9} {:>9} {:>7}", "workload", "cold, ms", "check, ms", "added");
    for workload in target.workloads() {
        let runtime = target.builder().devices(Devices::OpenCl).no_cache().build()?;
        let pending = (workload.apply)(&inputs);
        let start = Instant::now();
        pending.eval_on(&runtime)?;
        let cold = start.elapsed().as_secs_f64() * 1e3;
        let check = activity(&runtime).checking.as_secs_f64() * 1e3;
        println!("{:16} {cold:9.1} {check:9.1} {:6.1}%", workload.name, 100.0 * check / (cold - check));
    }
    Ok(())
}
