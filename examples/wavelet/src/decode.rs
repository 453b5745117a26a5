//! `wavelet decode`.

use crate::Result;
use crate::files::{self, reading, writing};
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
fn restore_plane(plane: &CodedPlane, shape: Shape, levels: usize) -> Option<Image<f32>> {
    let shapes = Vec::from_iter(transform::band_shapes(shape, levels));
    let bands = (plane.bands.len() == shapes.len()).then_some(&plane.bands)?.par_iter().zip(shapes);
    let bands: Option<Vec<_>> =
        bands.map(|(band, shape)| band.decode(samples(shape))?.restore(shape, plane.step)).collect();
    Some(transform::inverse(&bands?, shape))
}

/// Pending.
pub fn restore(coded: &CodedGroup, header: &Header) -> Result<Group> {
    let video = header.video()?;
    let shapes = plane_shapes(&video, coded.frames as usize);
    let planes =
        coded.planes.iter().zip(&shapes).map(|(plane, &shape)| restore_plane(plane, shape, header.levels.into()));
    let planes = planes.collect::<Option<Vec<_>>>().filter(|_| coded.planes.len() == shapes.len());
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

    files::check_distinct(Some(input), [output])?;
    let mut reader = format::Reader::new(BufReader::new(files::open(input)?)).map_err(reading(input))?;
    let (header, mut progress, mut frames) = (reader.header.clone(), Progress::new(output, 0, None), 0);
    let groups = std::iter::from_fn(|| reader.read_group().map_err(reading(input)).transpose());
    files::write_video(output, &header.video().map_err(reading(input))?, |writer| {
        for group in ranks.stream(groups.map(|group| Ok((group?, header.clone()))), process) {
            let group = group?;
            group.write(writer).map_err(writing(output))?;
            frames += group.frames() as u64;
            progress.reach(frames);
        }
        Ok(())
    })?;
    progress.finish(ranks);
    Ok(())
}
