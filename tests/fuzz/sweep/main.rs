//! Compares every short chain of operations on edge values, bit for bit, between plain Rust and an OpenCL device.

mod chains;
mod device;
mod inputs;
mod links;
mod operations;
mod program;
mod scalars;

use chains::{Chain, Chains};
use clap::Parser;
use device::Device;
use hcv::__private::Remedies;
use inputs::Inputs;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A driver's time grows faster than a kernel's length, but each build also has a fixed cost.
const CHAINS_PER_KERNEL: usize = 128;

/// Checks chains of up to three operations on an OpenCL device, and prints each that differs from plain Rust.
#[derive(Parser)]
struct Options {
    /// Only the chains whose text holds this, such as "mul x 65535: u16".
    filter: Option<String>,
    /// Only every PARTS-th chain, starting at PART, so that processes can share the builds.
    #[arg(long, num_args = 2, value_names = ["PART", "PARTS"], default_values_t = [0, 1])]
    share: Vec<usize>,
    /// Write the C with every driver's remedies, as `name::opencl()` does, and not only with this driver's.
    #[arg(long)]
    all_remedies: bool,
    /// Print the OpenCL C instead of running it.
    #[arg(long)]
    source: bool,
}

#[derive(Default)]
struct Findings {
    chains: usize,
    /// The results that were compared, which leaves out those that fault or are open.
    results: usize,
    differences: usize,
}

/// Prints each difference as it is found, since a whole run is long.
fn check(device: &Device, remedies: &Remedies, chains: &[Chain], inputs: &Inputs) -> Result<Findings> {
    let mut findings = Findings { chains: chains.len(), ..Findings::default() };
    for batch in chains.chunks(CHAINS_PER_KERNEL) {
        let results = device.run(&program::source(batch, inputs, remedies), batch.len(), inputs)?;
        for (chain, found) in batch.iter().zip(results.chunks(inputs.rows)) {
            let expected = chain.plain(inputs);
            findings.results += expected.iter().flatten().count();
            if let Some(difference) = difference(chain, inputs, &expected, found) {
                println!("{difference}");
                findings.differences += 1;
            }
        }
    }
    Ok(findings)
}

/// Describes the first row in which a chain differs.
fn difference(chain: &Chain, inputs: &Inputs, expected: &[Option<u64>], found: &[u64]) -> Option<String> {
    let ty = chain.result();
    let row = (0..inputs.rows).find(|&row| expected[row].is_some_and(|word| !ty.is_same(word, found[row])))?;
    let [a, b] = [0, 1].map(|index| (chain.start.show)(inputs.column(chain.start, index)[row]));
    let [found, expected] = [found[row], expected[row]?].map(|word| format!("{} ({word:#x})", (ty.show)(word)));
    Some(format!("{chain} gives {found}, not {expected}, for a = {a} and b = {b}"))
}

fn main() -> Result<ExitCode> {
    let Options { filter, share, all_remedies, source } = Options::parse();
    let operations = operations::all();
    let chains = Chains::new(&operations);
    let inputs = Inputs::of_edges();
    let is_wanted = |chain: &Chain| filter.as_ref().is_none_or(|filter| chain.to_string().contains(filter));
    let chains = Vec::from_iter(chains.all().filter(is_wanted).skip(share[0]).step_by(share[1].max(1)));
    let remedies = if all_remedies { Remedies::all() } else { Device::first()?.remedies };
    if source {
        print!("{}", program::source(&chains, &inputs, &remedies));
        return Ok(ExitCode::SUCCESS);
    }
    let device = Device::first()?;
    let Findings { chains, results, differences } = check(&device, &remedies, &chains, &inputs)?;
    println!("{chains} chains, {results} results, {differences} chains differ on {}", device.name);
    Ok(if differences == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn a_slice_of_the_chains_gives_the_bits_of_plain_rust() {
    let Ok(device) = Device::first().inspect_err(|cause| hcv_tests::skip("hcv-sweep", cause)) else { return };
    let operations = operations::all();
    let chains = Chains::new(&operations);
    let inputs = Inputs::of_edges();
    // A prime step falls on different links each time.
    let slice = Vec::from_iter(chains.all().step_by(499));
    // With all remedies, a machine without NVIDIA's driver runs those of NVIDIA's forms that are portable.
    for remedies in [&device.remedies, &Remedies::all()] {
        let findings = check(&device, remedies, &slice, &inputs).unwrap();
        assert_eq!(findings.differences, 0, "with {remedies:?}");
        let shows_much = 2 * findings.results > findings.chains * inputs.rows;
        assert!(findings.chains > 500 && shows_much, "most chains show nothing");
    }
}

#[test]
fn a_wrong_sign_is_a_difference_and_another_nan_is_not() {
    let operations = operations::all();
    let chains = Chains::new(&operations);
    let inputs = Inputs::of_edges();
    let chain = chains.all().find(|chain| chain.to_string() == "a: f32 | if_less x 0.0 x 0.0: f32").unwrap();
    let with = |choose: fn(f32) -> f32| {
        let word = |&word: &u64| choose(f32::from_bits(word as u32)).to_bits().into();
        let found = Vec::from_iter(inputs.column(chain.start, 0).iter().map(word));
        difference(&chain, &inputs, &chain.plain(&inputs), &found)
    };
    assert_eq!(with(|v| if v < 0.0 { v } else { 0.0 }), None);
    let wrong = with(|v| if v <= 0.0 { v } else { 0.0 }).unwrap();
    assert!(wrong.contains("gives -0.0 (0x80000000), not 0.0 (0x0), for a = -0.0"), "{wrong}");
    assert!(chain.result().is_same(0x7fc0_0000, 0xffff_ffff));
}
