//! `wavelet decode`.

use crate::Result;
use crate::files::{self, reading};
use crate::format::{self, CodedGroup, CodedPlane, Header};
use crate::group::{Group, plane_shapes};
use crate::progress::Progress;
use crate::ranks::Ranks;
use hcv::{Image, Shape};
use rayon::prelude::*;
use std::io::BufReader;
use std::path::Path;
use wavelet::transform::{self, samples};

/// Pending. None if the bands are not those of this shape.
fn restore_plane(plane: &CodedPlane, shape: Shape, levels: usize) -> Result<Option<Image<f32>>> {
    let shapes = Vec::from_iter(transform::band_shapes(shape, levels));
    if plane.bands.len() != shapes.len() {
        return Ok(None);
    }
    let bands = plane
        .bands
        .par_iter()
        .zip(shapes)
        .map(|(band, shape)| Ok(band.decode(samples(shape))?.and_then(|sparse| sparse.restore(shape, plane.step))));
    Ok(bands.collect::<Result<Option<Vec<_>>>>()?.map(|bands| transform::inverse(&bands, shape)))
}

/// Pending.
pub fn restore(coded: &CodedGroup, header: &Header) -> Result<Group> {
    let video = header.video()?;
    let shapes = plane_shapes(&video, coded.frames as usize);
    let planes =
        coded.planes.iter().zip(&shapes).map(|(plane, &shape)| restore_plane(plane, shape, header.levels.into()));
    let planes = planes.collect::<Result<Option<Vec<_>>>>()?.filter(|_| coded.planes.len() == shapes.len());
    let planes = planes.ok_or_else(|| format::damaged(coded.number, "its bands do not fit the video"))?;
    Ok(Group::from_floats(&planes, &video))
}

pub fn run(input: &Path, output: &Path, ranks: &mut Ranks) -> Result {
    let reading_input = reading(input);
    let process = move |(coded, header): (CodedGroup, Header)| {
        let group = restore(&coded, &header).map_err(&reading_input)?;
        Ok((group.work(), |_| Ok(group)))
    };
    if !ranks.is_root() {
        return ranks.stream(std::iter::empty(), process).try_for_each(|none| none.map(drop));
    }

    let mut reader = format::Reader::new(BufReader::new(files::open(input)?)).map_err(reading(input))?;
    let header = reader.header.clone();
    let video = header.video().map_err(reading(input))?;
    let mut progress = Progress::new(output, 0, None);
    let groups = std::iter::from_fn(|| reader.read_group().map_err(reading(input)).transpose());
    let groups = ranks.stream(groups.map(|group| Ok((group?, header.clone()))), process);
    files::write_video(output, &video, groups, |frames| progress.reach(frames))?;
    progress.finish(ranks);
    Ok(())
}
