//! Paths on the command line, where `-` is the standard input or output.

use crate::{Error, Result};
use hcv_io::{Draft, y4m};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses to replace the input, even where the shell has opened it as the standard input.
pub fn check_distinct<'a>(input: Option<&Path>, outputs: impl IntoIterator<Item = &'a Path>) -> Result {
    let input = input.map(|input| if is_standard(input) { Path::new("/dev/stdin") } else { input });
    Ok(hcv_io::check_distinct(input, outputs.into_iter().filter(|output| !is_standard(output)))?)
}

/// Adds the file's name to a cause.
pub fn reading<E: Display>(path: &Path) -> impl Fn(E) -> Error + use<E> {
    let name = if is_standard(path) { "the standard input".into() } else { path.display().to_string() };
    move |cause| format!("cannot read {name}: {cause}").into()
}

/// Adds the file's name to a cause.
pub fn writing<E: Display>(path: &Path) -> impl Fn(E) -> Error + use<E> {
    let name = if is_standard(path) { "the standard output".into() } else { path.display().to_string() };
    move |cause| format!("cannot write {name}: {cause}").into()
}

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(reading(path))?) })
}

pub fn open_video(path: &Path) -> Result<y4m::Reader<Box<dyn Read>>> {
    y4m::Reader::new(open(path)?).map_err(reading(path))
}

/// A file appears only if `write` succeeds.
pub fn write_video(
    path: &Path,
    header: &y4m::Header,
    write: impl FnOnce(&mut y4m::Writer<&mut dyn Write>) -> Result,
) -> Result {
    let (mut draft, mut stdout) = ((!is_standard(path)).then(|| Draft::create(path)).transpose()?, io::stdout());
    let output: &mut dyn Write = if let Some(draft) = &mut draft { draft } else { &mut stdout };
    let mut writer = y4m::Writer::new(output, header).map_err(writing(path))?;
    write(&mut writer)?;
    writer.finish().map_err(writing(path))?;
    Ok(draft.map_or(Ok(()), Draft::commit)?)
}
