//! Each operator's time against OpenCV's.

use crate::Result;
use crate::cases::Filter;
use crate::inputs::{Inputs, UHD};
use crate::peer::{Peer, Python, threads};
use crate::timing::{RUNS, median, median_ms};
use serde_json::json;

/// The two sides take turns, so that a slow spell of the machine falls on both.
pub const ROUNDS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    python: Python,
    /// Time hcv alone.
    #[arg(long)]
    no_peers: bool,
}

pub fn run(options: &Options) -> Result {
    let (cases, inputs) = (options.filter.cases()?, Inputs::new(UHD)?);
    let mut peer = (!options.no_peers).then(|| Peer::start(&options.python, &inputs)).transpose()?;
    println!("{}x{}, {} threads\n", UHD[0], UHD[1], threads()?);
    println!("| case | hcv ms | OpenCV ms | ratio |\n|---|--:|--:|--:|");
    let mut ratios = Vec::new();
    for case in &cases {
        let (mut own, mut other) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            own.push(median_ms(RUNS / ROUNDS, || case.run(&inputs))?);
            if let Some(peer) = &mut peer {
                other.extend(peer.ask::<Option<f64>>(&json!({"case": case.name, "runs": RUNS / ROUNDS}))?);
            }
        }
        let (name, own) = (&case.name, median(own));
        if other.is_empty() {
            println!("| {name} | {own:.3} | - | - |");
            continue;
        }
        let other = median(other);
        println!("| {name} | {own:.3} | {other:.3} | {:.2}x |", other / own);
        ratios.push((other / own, name));
    }
    summarise(&ratios);
    Ok(())
}

pub fn summarise(ratios: &[(f64, &String)]) {
    if let Some((lowest, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        let mean = hcv_bench::geometric_mean(ratios.iter().map(|(ratio, _)| *ratio));
        println!(
            "\nThe geometric mean of {} ratios is {mean:.2}x. The lowest is {lowest:.2}x, for {name}.",
            ratios.len()
        );
    }
}
