//! `convert INPUT OUTPUT…` writes an image or volume in other formats. Of several pictures, each gets its number.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn convert(input: &Path, outputs: &[PathBuf]) -> Result<(), hcv_io::Error> {
    let pictures = hcv_io::read_all(input)?;
    for (index, picture) in pictures.iter().enumerate() {
        for output in outputs {
            let numbered = format!("{index:04}-{}", output.file_name().unwrap_or_default().display());
            let path = if pictures.len() > 1 { output.with_file_name(numbered) } else { output.clone() };
            hcv_io::check_distinct([input], [&path])?;
            hcv_io::write(&path, picture)?;
            println!("{}: {}", path.display(), picture.pixels.shape());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &paths[..] {
        [input, outputs @ ..] if !outputs.is_empty() => convert(input, outputs).map_err(|error| error.to_string()),
        _ => Err("usage: convert INPUT OUTPUT...".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
