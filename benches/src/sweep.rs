//! The `sweep` command: times every combination of some knobs.

use crate::Result;
use crate::compare::Target;
use crate::timing::median;
use hcv::__private::testing::CUTS;

const RUNS: usize = 7;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// A knob, as `explain` names it, and its values. Others keep their first choice.
    #[arg(long = "set", value_name = "KNOB=A,B,…", value_parser = parse_knob)]
    knobs: Vec<(String, Vec<usize>)>,
    /// Ways to cut the pipeline: 0 is the first choice, 2 fuses all that can be, and 5 nothing.
    #[arg(long, value_delimiter = ',', default_value = "0", value_parser = clap::value_parser!(u8).range(..CUTS as i64))]
    cuts: Vec<u8>,
}

fn parse_knob(text: &str) -> std::result::Result<(String, Vec<usize>), String> {
    let knob = text.split_once('=').and_then(|(name, values)| {
        Some((name.to_owned(), values.split(',').map(|value| value.parse().ok()).collect::<Option<_>>()?))
    });
    knob.ok_or_else(|| "expected a knob and numbers, such as tile_x=4,8".into())
}

/// Prints CSV. The time is that of the units alone, without `apply` and planning.
pub fn run(options: &Options) -> Result {
    let (runtime, inputs) = (options.target.builder().build()?, options.target.inputs());
    let combinations = options.knobs.iter().fold(vec![Vec::new()], |partial, (name, values)| {
        let extend = |settings: &Vec<_>| {
            Vec::from_iter(values.iter().map(|&value| [settings, &[(name.as_str(), value)][..]].concat()))
        };
        partial.iter().flat_map(extend).collect()
    });
    println!("workload,cuts,{}ms", String::from_iter(options.knobs.iter().map(|(name, _)| format!("{name},"))));
    for workload in options.target.workloads() {
        for (&cuts, settings) in
            options.cuts.iter().flat_map(|cuts| combinations.iter().map(move |settings| (cuts, settings)))
        {
            let run = |_| (workload.apply)(&inputs).seconds_as(&runtime, cuts.into(), settings);
            // Combinations that the device does not hold are left out.
            if let Some(times) = (0..=RUNS).map(run).collect::<Result<Option<Vec<f64>>>>()? {
                let values = String::from_iter(settings.iter().map(|(_, value)| format!("{value},")));
                println!("{},{cuts},{values}{:.4}", workload.name, 1e3 * median(times[1..].to_vec()));
            }
        }
    }
    Ok(())
}
