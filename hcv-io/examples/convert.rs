//! `convert INPUT OUTPUT…` writes an image or volume in other formats. Of several pictures, each gets its number.
//! A Y4M video gives each plane of each frame. The flags `--pyramid=mean`, `--pyramid=nearest` and `--ngff-0.4` set
//! the options of the outputs.

use hcv_io::{Index, Picture, Pyramid, WriteOptions, y4m};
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

fn convert(input: &Path, outputs: &[PathBuf], options: WriteOptions) -> Result {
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
            hcv_io::write_with(&path, picture, options)?;
            let Index { series, time, channel, .. } = picture.index;
            let spacing = picture.spacing.map(|[x, y, z]| format!(", spacing {x} {y} {z}")).unwrap_or_default();
            let shape = picture.pixels.shape();
            println!("{}: {shape}, series {series}, time {time}, channel {channel}{spacing}", path.display());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let (mut paths, mut options) = (Vec::new(), WriteOptions::default());
    for argument in std::env::args_os().skip(1) {
        match argument.to_str() {
            Some("--pyramid=mean") => options = options.pyramid(Pyramid::Mean),
            Some("--pyramid=nearest") => options = options.pyramid(Pyramid::Nearest),
            Some("--ngff-0.4") => options = options.ngff_0_4(),
            _ => paths.push(PathBuf::from(argument)),
        }
    }
    let outcome = match &paths[..] {
        [input, outputs @ ..] if !outputs.is_empty() => convert(input, outputs, options),
        _ => Err("usage: convert [--pyramid=mean|nearest] [--ngff-0.4] INPUT OUTPUT...".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
