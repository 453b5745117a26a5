//! The `.hcvw` file: a signature, a version, and checksummed records. The README gives its bytes, which follow
//! from the order and types of the fields here, so a change to them needs a new version.

use crate::Result;
use crate::bytes::Bytes;
use crate::entropy::CodedBand;
use crate::group::{check_layout, samples_in_frame};
use hcv_io::y4m;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::fmt::Display;
use std::io::{ErrorKind, Read, Write};
use std::sync::LazyLock;

pub const SIGNATURE: &[u8; 4] = b"HCVW";
const VERSION: u16 = 1;
pub static START: LazyLock<Vec<u8>> = LazyLock::new(|| [&SIGNATURE[..], &VERSION.to_le_bytes()].concat());

pub const MOST_LEVELS: u8 = 6;
/// A group's counts then fit 32 bits, even where odd axes are extended.
const MOST_SAMPLES: usize = 1 << 29;
const USUAL_SAMPLES: usize = 1 << 26;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The first line of the Y4M.
    pub video: ByteBuf,
    pub levels: u8,
    /// Only the last group may have fewer.
    pub frames_in_group: u32,
    pub keep: f64,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodedGroup {
    pub number: u64,
    pub frames: u32,
    /// Of the samples that were encoded, for an encode that resumes to know its input again.
    pub source_checksum: u32,
    pub planes: Vec<CodedPlane>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodedPlane {
    pub step: f32,
    pub bands: Vec<CodedBand>,
}

#[derive(Serialize, Deserialize)]
pub enum Record {
    End { groups: u64 },
    Group(CodedGroup),
}

pub fn video_line(video: &y4m::Header) -> Result<ByteBuf> {
    Ok(y4m::Writer::new(Vec::new(), video)?.finish()?.into())
}

/// Large frames get shorter groups, since memory follows a group's samples.
pub fn usual_group(video: &y4m::Header) -> u32 {
    let choices = [(16, USUAL_SAMPLES), (8, USUAL_SAMPLES), (4, MOST_SAMPLES), (2, MOST_SAMPLES)];
    let fitting = choices.into_iter().find(|&(frames, most)| samples_in_frame(video) <= most / frames as usize);
    fitting.map_or(1, |(frames, _)| frames)
}

/// Groups count from 0, as frames do.
pub fn damaged(group: u64, cause: impl Display) -> String {
    format!("group {group} is damaged: {cause}")
}

impl Header {
    /// The video, if these settings suit it.
    pub fn video(&self) -> Result<y4m::Header> {
        let (video, frames) = (y4m::Reader::new(&self.video[..])?.header().clone(), self.frames_in_group as usize);
        check_layout(&video)?;
        if !(1..=MOST_LEVELS).contains(&self.levels) || frames == 0 {
            return Err(format!("{} levels in groups of {frames} frames are not supported", self.levels).into());
        }
        let most = MOST_SAMPLES / samples_in_frame(&video).max(1);
        if frames > most {
            return Err(format!("a group holds 2^29 samples: {most} frames of {}, not {frames}", video.shape()).into());
        }
        Ok(video)
    }

    pub fn write(&self, output: &mut impl Write) -> Result {
        output.write_all(&START)?;
        write_record(output, self)
    }
}

pub fn write_record(output: &mut impl Write, record: &impl Serialize) -> Result {
    write_checked(output, &Bytes::of(record)?)
}

/// The length has a checksum of its own, so that damage to it cannot ask for the rest of the file as one record.
pub fn write_checked(output: &mut impl Write, body: &[u8]) -> Result {
    for part in [&(body.len() as u64).to_le_bytes()[..], body] {
        output.write_all(part)?;
        output.write_all(&crc32fast::hash(part).to_le_bytes())?;
    }
    Ok(())
}

fn read_checked(input: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let (mut part, mut checksum) = (Vec::new(), [0; 4]);
    input.take(length).read_to_end(&mut part)?;
    match input.read_exact(&mut checksum) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err("the file is cut short there".into()),
        Err(error) => Err(error.into()),
        Ok(()) if checksum != crc32fast::hash(&part).to_le_bytes() => Err("its checksum does not match".into()),
        Ok(()) => Ok(part),
    }
}

fn read_record<T: DeserializeOwned>(input: &mut impl Read) -> Result<T> {
    let length = u64::from_le_bytes(read_checked(input, 8)?[..].try_into()?);
    Ok(postcard::from_bytes(&read_checked(input, length)?)?)
}

pub struct Reader<R> {
    pub input: R,
    pub header: Header,
    next: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(mut input: R) -> Result<Reader<R>> {
        let mut start = Vec::new();
        input.by_ref().take(6).read_to_end(&mut start)?;
        let Some(&[low, high]) = start.strip_prefix(SIGNATURE) else { return Err("it is not an .hcvw file".into()) };
        match u16::from_le_bytes([low, high]) {
            VERSION => {}
            other => return Err(format!("it is of version {other}, and this program reads version {VERSION}").into()),
        }
        let header = read_record(&mut input).map_err(|cause| format!("the header is damaged: {cause}"))?;
        Ok(Reader { input, header, next: 0 })
    }

    /// None at the end of a whole file.
    pub fn read_group(&mut self) -> Result<Option<CodedGroup>> {
        let damaged = |cause: &dyn Display| damaged(self.next, cause);
        match read_record(&mut self.input).map_err(|cause| damaged(&cause))? {
            Record::End { groups } if groups != self.next => Err(damaged(&"it is missing").into()),
            Record::End { .. } if self.input.read(&mut [0])? > 0 => Err("there are bytes after its last group".into()),
            Record::End { .. } => Ok(None),
            Record::Group(group) if group.number != self.next => {
                Err(damaged(&format_args!("group {} is in its place", group.number)).into())
            }
            Record::Group(group) if !(1..=self.header.frames_in_group).contains(&group.frames) => {
                Err(damaged(&format_args!("it claims {} frames", group.frames)).into())
            }
            Record::Group(group) => {
                self.next += 1;
                Ok(Some(group))
            }
        }
    }
}
