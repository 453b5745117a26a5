//! Each operator's result against its peer's.

use crate::Result;
use crate::cases::Filter;
use crate::inputs::{Inputs, SMALL};
use crate::peer::{Peer, Python};
use serde::Deserialize;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    python: Python,
}

#[derive(Deserialize)]
struct Verdict {
    peer: String,
    tolerance: f64,
    /// The largest, or none if the sizes differ or only one side has a finite number somewhere.
    difference: Option<f64>,
    /// From OpenCV, where that is timed but another peer judges.
    from_opencv: Option<f64>,
}

fn show(difference: Option<f64>) -> String {
    match difference {
        None => "-".into(),
        Some(0.0) => "0".into(),
        Some(small @ ..0.01) => format!("{small:.1e}"),
        Some(large) => format!("{large:.4}"),
    }
}

pub fn run(options: &Options) -> Result {
    let (cases, inputs) = (options.filter.cases()?, Inputs::new(SMALL)?);
    let (mut peer, mut failed) = (Peer::start(&options.python, &inputs)?, Vec::new());
    println!("| case | peer | tolerance | largest difference | | from OpenCV |\n|---|---|--:|--:|---|--:|");
    for case in &cases {
        let path = peer.folder().join("result.npy");
        npyz::to_file_1d(&path, case.run(&inputs)?.numbers()?)?;
        let Verdict { peer, tolerance, difference, from_opencv } =
            peer.ask(&json!({"case": case.name, "judge": path}))?;
        let matches = difference.is_some_and(|difference| difference <= tolerance);
        let [tolerance, difference, from_opencv] = [Some(tolerance), difference, from_opencv].map(show);
        let verdict = if matches { "ok" } else { "MISMATCH" };
        println!("| {} | {peer} | {tolerance} | {difference} | {verdict} | {from_opencv} |", case.name);
        failed.extend((!matches).then_some(case.name.as_str()));
    }
    if !failed.is_empty() {
        return Err(format!("these differ from their peers: {}", failed.join(", ")).into());
    }
    println!("\nAll {} cases match.", cases.len());
    Ok(())
}
