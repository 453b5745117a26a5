//! Paths on the command line, where `-` is the standard input or output.

use crate::group::Group;
use crate::{Error, Result};
use app_support::is_closed_pipe;
use hcv_io::{Draft, y4m};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses to write to an input, even where the shell has opened the two as the standard input and output.
pub fn check_files(inputs: &[&Path], outputs: &[&Path]) -> Result {
    let inputs = inputs.iter().map(|&input| if is_standard(input) { Path::new("/dev/stdin") } else { input });
    let outputs = outputs.iter().map(|&output| if is_standard(output) { Path::new("/dev/stdout") } else { output });
    Ok(app_support::check_files(inputs, outputs)?)
}

/// Adds the file's name to a cause.
pub fn reading<E: Display>(path: &Path) -> impl Fn(E) -> Error + use<E> {
    let name = if is_standard(path) { "the standard input".into() } else { path.display().to_string() };
    move |cause| format!("cannot read {name}: {cause}").into()
}

/// Adds the file's name to a cause. A closed pipe stays as it is, so that the command can end quietly.
pub fn writing<E: Into<Error>>(path: &Path) -> impl Fn(E) -> Error + use<E> {
    let name = if is_standard(path) { "the standard output".into() } else { path.display().to_string() };
    move |cause| match cause.into() {
        cause if is_closed_pipe(&*cause) => cause,
        cause => format!("cannot write {name}: {cause}").into(),
    }
}

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(reading(path))?) })
}

pub fn open_video(path: &Path) -> Result<y4m::Reader<Box<dyn Read>>> {
    y4m::Reader::new(open(path)?).map_err(reading(path))
}

pub fn create(path: &Path) -> Result<Draft> {
    Ok(if is_standard(path) { Draft::standard_output()? } else { Draft::create(path)? })
}

/// A file appears only if every group is written. `written` gets the count of frames after each.
pub fn write_video(
    path: &Path,
    header: &y4m::Header,
    groups: impl Iterator<Item = Result<Group>>,
    mut written: impl FnMut(u64),
) -> Result {
    let mut writer = y4m::Writer::new(create(path)?, header).map_err(writing(path))?;
    let mut frames = 0;
    for group in groups {
        let group = group?;
        group.write(&mut writer).map_err(writing(path))?;
        frames += group.frames() as u64;
        written(frames);
    }
    Ok(writer.finish().map_err(writing(path))?.commit()?)
}
