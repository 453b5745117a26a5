//! Compares random kernels and pipelines bit for bit between plain Rust, every instruction set and OpenCL.

mod check;
mod inputs;
mod twins;

// Random code has every fault of style, and overflows on purpose.
#[allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic)]
mod generated {
    use crate::{check::Case, inputs::Inputs, twins::*};
    use hcv::prelude::*;
    use hcv_fuzz::{Fixed, types::*};
    use hcv_tests::plain::{pixel, window};
    use hcv_tests::{Bits, Output};

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

use check::Findings;
use clap::Parser;
use generated::CASES;
use hcv::{Devices, Runtime, RuntimeBuilder};
use std::process::ExitCode;

/// Checks the pipelines that were built in, for the seeds in HCV_FUZZ_SEEDS.
#[derive(Parser)]
struct Options {
    /// Only these seeds.
    seeds: Vec<u64>,
    /// Only this back end.
    #[arg(long, value_parser = ["cpu", "opencl"])]
    device: Option<String>,
    /// Flush denormals on every device. The CPU then takes the place of the plain twins, which cannot.
    #[arg(long)]
    flush_denormals: bool,
    /// Only the seeds that are PART modulo PARTS, so that processes can share the builds.
    #[arg(long, num_args = 2, value_names = ["PART", "PARTS"], default_values_t = [0, 1])]
    share: Vec<u64>,
}

fn builder() -> RuntimeBuilder {
    Runtime::builder().threads(3).learning(false)
}

fn main() -> Result<ExitCode, hcv::Error> {
    let Options { seeds, device, flush_denormals, share } = Options::parse();
    let builder = || builder().flush_denormals(flush_denormals);
    let oracle = flush_denormals.then(|| builder().devices(Devices::Cpu).build()).transpose()?;
    let [cpu, opencl] = [("cpu", Devices::Cpu), ("opencl", Devices::OpenCl)].map(|(name, devices)| {
        device.as_ref().is_none_or(|only| only == name).then(|| builder().devices(devices).build()).transpose()
    });
    let (cpu, opencl, report) = (cpu?, opencl?, std::panic::take_hook());
    // The plain twins panic wherever a kernel must fault.
    std::panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().contains("hcv-runtime")) {
            report(panic);
        }
    }));
    let is_wanted = |seed: u64| (seeds.is_empty() || seeds.contains(&seed)) && seed % share[1].max(1) == share[0];
    let (mut findings, mut kernels) = (Findings::default(), 0);
    for case in CASES.iter().filter(|case| is_wanted(case.seed)) {
        let known = findings.differences.len();
        case.check(cpu.as_ref(), opencl.as_ref(), oracle.as_ref(), &mut findings);
        findings.differences.get(known).into_iter().for_each(|first| println!("{first}"));
        kernels += case.kernels;
    }
    let Findings { runs, faulted, constant, differences } = findings;
    println!("{kernels} kernels, {runs} runs ({faulted} fault, {constant} are constant), {} differ", differences.len());
    Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn random_pipelines_give_the_bits_of_their_plain_twins() {
    let (cpu, opencl) = (builder().devices(Devices::Cpu).build().unwrap(), hcv_tests::opencl("hcv-fuzz", builder()));
    let mut findings = Findings::default();
    CASES.iter().for_each(|case| case.check(Some(&cpu), opencl.as_ref(), None, &mut findings));
    assert!(findings.differences.is_empty(), "{:#?}", findings.differences);
    assert!(2 * (findings.faulted + findings.constant) < findings.runs, "most runs show little");
}
