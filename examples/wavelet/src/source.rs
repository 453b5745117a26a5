//! Where an encode's groups come from: a file that each rank reads for itself, a pipe, or the sample clip.

use crate::files::{self, is_standard, reading};
use crate::group::Group;
use crate::{Result, sample};
use hcv_io::y4m;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Frames {
    Loaded(Group),
    InFile { offset: u64, count: usize },
}

impl Frames {
    /// `video` is the file's first line.
    pub fn load(&self, input: Option<&Path>, video: &[u8]) -> Result<Group> {
        let (offset, count) = match *self {
            Frames::Loaded(ref group) => return Ok(group.clone()),
            Frames::InFile { offset, count } => (offset, count),
        };
        let path = input.ok_or("it was given no input")?;
        let read = || -> Result<Group> {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(offset))?;
            match Group::read(&mut y4m::Reader::new(video.chain(file))?, count) {
                Ok(group) if group.frames() == count => Ok(group),
                Ok(_) => Err(format!("it now ends in the group at byte {offset}").into()),
                Err(cause) => Err(format!("in the group at byte {offset}, {cause}").into()),
            }
        };
        read().map_err(reading(path))
    }
}

/// What tells ranks that they see one file. None for a pipe, which only one may read.
pub fn identity(path: &Path) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok().filter(|file| file.is_file() && !is_standard(path))?;
    Some((file.len(), file.modified().ok()?))
}

pub struct Source {
    pub video: y4m::Header,
    /// Unknown for a pipe.
    pub frames: Option<usize>,
    pub groups: Box<dyn Iterator<Item = Result<Frames>>>,
}

impl Source {
    pub fn sample(frames_in_group: impl Fn(&y4m::Header) -> u32) -> Result<Source> {
        let video = sample::header(sample::SIZE)?;
        let groups = sample::groups(&video, sample::FRAMES, frames_in_group(&video) as usize)
            .map(|group| Ok(Frames::Loaded(group)));
        Ok(Source { video, frames: Some(sample::FRAMES), groups: Box::new(groups) })
    }

    /// Reads no samples: it only finds where each group starts.
    pub fn shared(path: &Path, frames_in_group: impl Fn(&y4m::Header) -> u32) -> Result<Source> {
        let mut reader = y4m::Reader::new(File::open(path).map_err(reading(path))?).map_err(reading(path))?;
        let (video, frames) = (reader.header().clone(), reader.frame_count().map_err(reading(path))?);
        let (group, reading) = (frames_in_group(&video) as usize, reading(path));
        let groups = (0..frames).step_by(group).map(move |first| {
            let offset = reader.seek(first).and_then(|()| reader.position()).map_err(&reading)?;
            Ok(Frames::InFile { offset, count: group.min(frames - first) })
        });
        Ok(Source { video, frames: Some(frames), groups: Box::new(groups) })
    }

    pub fn piped(path: &Path, frames_in_group: impl Fn(&y4m::Header) -> u32) -> Result<Source> {
        let (mut reader, reading) = (files::open_video(path)?, reading(path));
        let (video, group) = (reader.header().clone(), frames_in_group(reader.header()) as usize);
        let groups = std::iter::from_fn(move || match Group::read(&mut reader, group) {
            Ok(group) if group.frames() == 0 => None,
            group => Some(group.map(Frames::Loaded).map_err(&reading)),
        });
        Ok(Source { video, frames: None, groups: Box::new(groups) })
    }
}
