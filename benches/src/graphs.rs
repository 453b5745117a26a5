//! The `graphs` command: resident memory of long graphs against evaluating them step by step, and after a pause.
//! Linux only.

use crate::Result;
use clap::ValueEnum;
use hcv::prelude::*;
use hcv_bench::resident::megabytes;
use std::process::Command;
use std::time::{Duration, Instant};

const STEPS: usize = 100;

#[derive(Clone, Copy, ValueEnum)]
pub enum Graph {
    /// Each step with its sum, evaluated in turn.
    OneByOne,
    /// All the sums in one evaluation.
    Sums,
    /// Branches of one image, added up.
    Fold,
    /// The same, with each branch through `on_host`.
    FoldOnHost,
    /// Four results of 8000x8000 that are dropped.
    Idle,
}

#[derive(clap::Args)]
pub struct Options {
    /// Measure this graph alone.
    graph: Option<Graph>,
}

#[stencil(radius = 1)]
fn step(w: Window<f32>, #[param] weight: f32) -> f32 {
    w.center() + weight * (w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1) - 4.0 * w.center())
}

#[map]
fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[mapreduce(sum)]
fn total(v: f32) -> f32 {
    v
}

fn name(graph: Graph) -> String {
    graph.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

pub fn run(options: &Options) -> Result {
    if let Some(graph) = options.graph {
        return measure(graph);
    }
    // A process's peak never falls, so each graph gets its own.
    for &graph in Graph::value_variants() {
        let status = Command::new(std::env::current_exe()?).args(["graphs", &name(graph)]).status()?;
        if !status.success() {
            return Err(format!("measuring {} failed ({status})", name(graph)).into());
        }
    }
    Ok(())
}

fn measure(graph: Graph) -> Result {
    let input = |side: usize| Image::from_fn([side; 2], |x, y, _| (x ^ y) as f32);
    let steps = |first| std::iter::successors(Some(first), |image| Some(step::apply(image, 0.2))).skip(1).take(STEPS);
    let branches = |input: Image<f32>| (0..STEPS).map(move |branch| step::apply(&input, branch as f32 / 400.0));
    let fold = |images: Vec<Image<f32>>| images.into_iter().reduce(|sum, image| add::apply(&sum, &image));
    let on_host = |image: Image<f32>| image.on_host(image.shape(), |from, to: &mut [f32]| to.copy_from_slice(from));
    let start = Instant::now();
    match graph {
        Graph::OneByOne => steps(input(2000)).try_for_each(|image| hcv::eval((&image, &total::apply(&image))))?,
        Graph::Sums => hcv::eval(&Vec::from_iter(steps(input(2000)).map(|image| total::apply(&image))))?,
        Graph::Fold => hcv::eval(&fold(branches(input(2000)).collect()))?,
        Graph::FoldOnHost => hcv::eval(&fold(branches(input(2000)).map(on_host).collect()))?,
        Graph::Idle => {
            hcv::eval(&Vec::from_iter(branches(input(8000)).take(4)))?;
            let dropped = megabytes("VmRSS")?;
            std::thread::sleep(Duration::from_secs(11));
            println!("{:12} {dropped:.0} MB resident at once, {:.0} MB after 11 s", name(graph), megabytes("VmRSS")?);
            return Ok(());
        }
    }
    println!("{:12} peak {:.0} MB in {:.2} s", name(graph), megabytes("VmHWM")?, start.elapsed().as_secs_f64());
    Ok(())
}
