//! Frangi's vesselness on real files, against scikit-image's time and result.

use crate::Result;
use crate::cases::Filter;
use crate::inputs::{Inputs, SMALL};
use crate::peer::{Peer, Python, threads};
use crate::timing::{RUNS, median_ms};
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    /// Images or NIfTI volumes. Both sides get the same grey values as f32.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    python: Python,
}

#[derive(Deserialize)]
struct Race {
    ms: f64,
    largest: f64,
    mean: f64,
}

pub fn run(options: &Options) -> Result {
    println!("{} threads\n", threads()?);
    println!(
        "| file | size | hcv first ms | hcv ms | scikit-image ms | ratio | largest difference | mean difference |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for file in &options.files {
        let (image, mut inputs) = (hcv_io::read(file)?.pixels.to_gray_f32()?, Inputs::new(SMALL)?);
        hcv::eval(&image)?;
        let shape = image.shape();
        let (name, input) =
            if shape.depth == 1 { ("frangi_2d", &mut inputs.float) } else { ("frangi_3d", &mut inputs.volume) };
        *input = image;
        let case = Filter { names: vec![name.into()] }.cases()?.remove(0);
        let start = Instant::now();
        let result = case.run(&inputs)?;
        let first = start.elapsed().as_secs_f64() * 1e3;
        let own = median_ms(RUNS, || case.run(&inputs))?;

        let mut peer = Peer::start(&options.python, &inputs)?;
        let path = peer.folder().join("result.npy");
        npyz::to_file_1d(&path, result.numbers()?)?;
        let Race { ms, largest, mean } = peer.ask(&json!({"case": name, "race": path}))?;
        let (file, ratio) = (file.file_name().unwrap_or_default().display(), ms / own);
        println!("| {file} | {shape} | {first:.0} | {own:.1} | {ms:.0} | {ratio:.0}x | {largest:.1e} | {mean:.1e} |");
    }
    Ok(())
}
