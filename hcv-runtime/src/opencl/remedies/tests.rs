//! Runs the reproducers on every device at hand.

use super::reproducers::Reproducer;
use super::{Remedies, Remedy};
use crate::base::error::Result;
use crate::base::threads::with_stack;
use crate::opencl::discovery::all_devices;
use crate::opencl::driver::{Driver, Rows};
use crate::opencl::programs::{Argument, COMPILER_STACK_BYTES, Programs};
use crate::opencl::source::{Division, Module, Source};
use opencl3::memory::CL_MEM_READ_WRITE;

fn devices() -> Vec<&'static Driver> {
    let devices = all_devices();
    assert!(!devices.is_empty() || std::env::var_os("HCV_REQUIRE_OPENCL").is_none(), "no OpenCL device was found");
    devices
}

/// The reproducer's whole program, as it is with these remedies.
fn source(reproducer: &Reproducer, remedies: &Remedies) -> Source {
    let mut text = Module::new(remedies.clone(), Division::Exact).finish();
    text.extend(remedies.0.iter().map(|remedy| format!("#define {remedy:?}\n")));
    text.extend([include_str!("reproducers/forms.cl"), reproducer.kernel]);
    Source { text, has_finish: false }
}

/// Gives the bytes that the kernel wrote.
fn run(driver: &'static Driver, reproducer: &Reproducer, remedies: &Remedies) -> Result<Vec<u8>> {
    let source = source(reproducer, remedies);
    let program = with_stack(COMPILER_STACK_BYTES, || Programs::new(driver, None).get(&source))??;
    let mut found = vec![0; reproducer.output_bytes];
    let input = driver.allocate(CL_MEM_READ_WRITE, reproducer.input.len())?;
    let output = driver.allocate(CL_MEM_READ_WRITE, found.len())?;
    let mut arguments = vec![Argument::Buffer(&input), Argument::Buffer(&output)];
    arguments.extend(reproducer.parameter.as_ref().map(Argument::value));
    let queue = driver.queue()?;
    let _turn = driver.turn_to_launch();
    // SAFETY: each buffer has the size of its vector, and holds one row for each work-item. The queue is finished below
    // whether or not this succeeds, so the vectors outlive the transfers.
    let queued = unsafe {
        (queue.write(&input, Rows::flat(reproducer.input.len()), reproducer.input.as_ptr()))
            .and_then(|_| program.unit.launch(&queue, &arguments, 1, reproducer.rows))
            .and_then(|_| queue.read(&output, Rows::flat(found.len()), found.as_mut_ptr()))
    };
    queue.finish().and(queued).map(|_| found)
}

/// "right", or what went wrong.
fn verdict(driver: &'static Driver, reproducer: &Reproducer, remedies: &Remedies) -> String {
    match run(driver, reproducer, remedies) {
        Ok(found) => {
            (reproducer.difference)(&found).map_or("right".into(), |difference| format!("WRONG: {difference}"))
        }
        Err(error) => format!("FAILED: {error}"),
    }
}

fn all_but(remedy: Remedy) -> Remedies {
    let goes = |other: &Remedy| *other == remedy || (remedy, *other) == (Remedy::DisguisedIndex, Remedy::PinnedArray);
    Remedies(Remedies::all().0.into_iter().filter(|other| !goes(other)).collect())
}

#[test]
fn each_reproducer_is_right_with_its_remedy() {
    let all = Remedies::all();
    for driver in devices() {
        for &remedy in &all.0 {
            let reproducer = Reproducer::of(remedy);
            let found = run(driver, &reproducer, &all).unwrap();
            assert_eq!((reproducer.difference)(&found), None, "{remedy:?} on {}", driver.name());
        }
    }
}

/// It fails, after the whole report, if a driver has a fault that its remedies do not cover.
#[test]
#[ignore = "a report for maintainers, to be read with --nocapture"]
fn which_faults_remain() {
    let mut uncovered = Vec::new();
    for driver in devices() {
        println!("\n{} ({})", driver.name(), driver.description.version);
        for remedy in Remedies::all().0 {
            println!("{remedy:?}{}", if driver.remedies.has(remedy) { ", which this driver gets" } else { "" });
            let reproducer = Reproducer::of(remedy);
            let own = verdict(driver, &reproducer, &driver.remedies);
            println!("    with the driver's remedies: {own}");
            println!("    with all but this one:      {}", verdict(driver, &reproducer, &all_but(remedy)));
            println!("    with none:                  {}", verdict(driver, &reproducer, &Remedies(Vec::new())));
            uncovered.extend((own != "right").then(|| (driver.name(), remedy)));
        }
    }
    assert_eq!(uncovered, []);
}

/// The definitions test a driver's own macro, and the table its platform's name. A remedy needs both.
#[test]
fn a_drivers_platform_and_its_compiler_agree_on_what_it_is() {
    let kernel = "__kernel void unit(const __global int* in, __global int* out) {
        out[0] = out[1] = 0;
        #ifdef __NV_CL_C_VERSION
        out[0] = 1;
        #endif
        #ifdef POCL_DEVICE_ADDRESS_BITS
        out[1] = 1;
        #endif
    }";
    for driver in devices() {
        let told = [Remedy::KeptBranches, Remedy::GuardedRounding].map(|remedy| i32::from(driver.remedies.has(remedy)));
        let probe = Reproducer::new(kernel, [0i32], |_| told);
        assert_eq!((probe.difference)(&run(driver, &probe, &driver.remedies).unwrap()), None, "{}", driver.name());
    }
}

#[test]
fn a_driver_gets_only_its_own_remedies() {
    assert_eq!(Remedies::of_platform("Portable Computing Language").0, [Remedy::GuardedRounding]);
    assert_eq!(Remedies::of_platform("NVIDIA CUDA"), all_but(Remedy::GuardedRounding));
    assert_eq!(Remedies::of_platform("AMD Accelerated Parallel Processing").0, []);
}
