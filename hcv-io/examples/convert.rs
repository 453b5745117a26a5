//! `convert INPUT OUTPUT…` writes an image or volume in other formats. Of several pictures, each gets its number.
//! A Y4M video gives each plane of each frame.

use hcv_io::{Index, Picture, y4m};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn planes(video: &Path) -> Result<Vec<Picture>> {
    let frames = y4m::Reader::new(File::open(video)?)?.frames::<u16>().collect::<std::result::Result<Vec<_>, _>>()?;
    let of_frame =
        |frame: y4m::Frame<u16>| [frame.luma].into_iter().chain(frame.chroma.into_iter().flatten()).chain(frame.alpha);
    Ok(frames.into_iter().flat_map(of_frame).map(Picture::from).collect())
}

fn convert(input: &Path, outputs: &[PathBuf]) -> Result {
    let pictures = if input.extension().is_some_and(|ending| ending == "y4m") {
        planes(input).map_err(|error| format!("cannot read {}: {error}", input.display()))?
    } else {
        hcv_io::read_all(input)?
    };
    for (index, picture) in pictures.iter().enumerate() {
        for output in outputs {
            let numbered = format!("{index:04}-{}", output.file_name().unwrap_or_default().display());
            let path = if pictures.len() > 1 { output.with_file_name(numbered) } else { output.clone() };
            hcv_io::check_distinct([input], [&path])?;
            hcv_io::write(&path, picture)?;
            let Index { series, time, channel, .. } = picture.index;
            let spacing = picture.spacing.map(|[x, y, z]| format!(", spacing {x} {y} {z}")).unwrap_or_default();
            let shape = picture.pixels.shape();
            println!("{}: {shape}, series {series}, time {time}, channel {channel}{spacing}", path.display());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &paths[..] {
        [input, outputs @ ..] if !outputs.is_empty() => convert(input, outputs),
        _ => Err("usage: convert INPUT OUTPUT...".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
