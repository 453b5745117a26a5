//! Writes the corpus as Rust source, which is then compiled as any user's kernels are.

mod channels;
mod dice;
mod lines;
mod maps;
mod pipelines;
mod pixels;
mod pyramids;
mod reductions;
mod stencils;
mod tables;
mod volumes;
mod windows;

use dice::Dice;
use std::fmt::Write;

/// Kernels, and an expression that applies them to the images in `inputs`.
pub struct Program {
    kernels: String,
    expression: String,
}

/// Takes the member's number, which steps through the choices that matter most, and dice for the rest.
type Family = fn(usize, &mut Dice) -> Program;

const FAMILIES: &[(&str, Family, usize)] = &[
    ("arithmetic", maps::arithmetic, 10),
    ("conversion", maps::conversion, 6),
    ("transcendental", maps::transcendental, 5),
    ("lookup", maps::lookup, 4),
    ("resampling", maps::resampling, 6),
    ("iteration", maps::iteration, 4),
    ("convolution", stencils::convolution, 12),
    ("adaptive", stencils::adaptive, 6),
    ("volume", stencils::volume, 6),
    ("decimation", stencils::decimation, 4),
    ("open_radius", stencils::open_radius, 4),
    ("separable", pipelines::separable, 9),
    ("chain", pipelines::chain, 10),
    ("sum", reductions::sum, 8),
    ("histogram", reductions::histogram, 7),
    ("sharpness", reductions::sharpness, 5),
    ("custom", reductions::custom, 3),
    ("colour", maps::colour, 4),
    ("piecewise", maps::piecewise, 4),
    ("morphology", pipelines::morphology, 4),
    ("rank", stencils::rank, 4),
    ("diamond", pipelines::diamond, 4),
    ("extreme", reductions::extreme, 4),
    ("measure", reductions::measure, 3),
    ("pyramid", pyramids::pyramid, 4),
    ("upsampling", pyramids::upsampling, 4),
    ("subbands", pyramids::subbands, 2),
    ("channelwise", channels::channelwise, 5),
    ("mixing", channels::mixing, 5),
    ("structs", channels::structs, 2),
    ("curve", tables::curve, 8),
    ("warp", tables::warp, 6),
    ("search", tables::search, 4),
    ("tomography", tables::tomography, 6),
    ("long_chain", pipelines::long_chain, 4),
    ("fan_out", pipelines::fan_out, 2),
    ("cross", volumes::cross, 3),
    ("volume_chain", volumes::volume_chain, 2),
    ("large_window", windows::large_window, 6),
    ("weights", windows::weights, 3),
    ("ordering", windows::ordering, 4),
    ("scan", lines::scan, 8),
    ("projection", lines::projection, 6),
    ("offsets", windows::offsets, 2),
    ("smoothed_volume", windows::smoothed_volume, 2),
    ("filter_bank", windows::filter_bank, 2),
    ("taps", tables::taps, 3),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut modules, mut list) = (String::new(), String::new());
    for &(family, generate, members) in FAMILIES {
        for member in 0..members {
            let name = format!("{family}_{member}");
            let Program { kernels, expression } = generate(member, &mut Dice::named(&name));
            let apply = format!("pub fn apply(inputs: &Inputs) -> Box<dyn Evaluate> {{ Box::new({expression}) }}");
            writeln!(modules, "mod {name} {{\nuse super::*;\n{kernels}\n{apply}\n}}")?;
            writeln!(list, "Pipeline {{ name: {name:?}, family: {family:?}, apply: {name}::apply }},")?;
        }
    }
    let path = std::path::Path::new(&std::env::var("OUT_DIR")?).join("pipelines.rs");
    std::fs::write(path, format!("{modules}\npub const PIPELINES: &[Pipeline] = &[\n{list}];\n"))?;
    println!("cargo::rerun-if-changed=generator");
    Ok(())
}
