//! A file that is read at any place and from any thread, and that must not change meanwhile.

use crate::error::{Error, Result, error};
use crate::format::{Format, SIGNATURE_LENGTH};
use crate::memory;
use crate::raster::MAX_BYTES;
use crate::stamp::Stamp;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

/// To copy this many unwanted bytes costs about as much as another call of the system.
const CHEAP_GAP: usize = 4 << 10;
/// Rows that are read together stay in the cache until they are copied out.
const BATCH: usize = 128 << 10;
/// Most records are shorter, so that one read gets each.
const RECORD: usize = 512;

#[derive(Clone)]
pub enum Input {
    Open(Arc<File>, Arc<Stamp>),
    /// One of many files, which would use up the descriptors. It is opened again for each read.
    Closed(Arc<Stamp>),
    /// What came through a pipe.
    Memory(Arc<Vec<u8>>),
}

/// Equally long rows, in a file or in a buffer.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: usize,
    pub stride: usize,
}

impl Input {
    /// A file `is_lasting` if it is read after the call that opens it.
    pub fn open(path: &Path, is_lasting: bool) -> Result<Input> {
        if !path.metadata()?.is_file() {
            return drained(File::open(path)?).map(|content| Input::Memory(content.into()));
        }
        let file = File::open(path)?;
        let stamp = Stamp::new(path, file.metadata()?)?;
        if is_lasting {
            stamp.settle();
        }
        Ok(Input::Open(file.into(), stamp.into()))
    }

    pub fn closed(&self) -> Input {
        match self {
            Input::Open(_, stamp) => Input::Closed(stamp.clone()),
            _ => self.clone(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Input::Open(_, stamp) | Input::Closed(stamp) => stamp.len(),
            Input::Memory(content) => content.len(),
        }
    }

    /// Gives `read` the open file, and fails if that has changed by the end. A change comes before any other error,
    /// which it may have caused.
    pub fn unchanged<T>(&self, read: impl FnOnce(&Input) -> Result<T>) -> Result<T> {
        match self {
            Input::Open(file, stamp) => {
                let outcome = read(self);
                stamp.check(file).and(outcome)
            }
            Input::Closed(stamp) => Input::Open(stamp.reopen()?.into(), stamp.clone()).unchanged(read),
            Input::Memory(_) => read(self),
        }
    }

    pub fn check_holds(&self, start: usize, length: usize) -> Result {
        if start.saturating_add(length) > self.len() { Err(Error::truncated()) } else { Ok(()) }
    }

    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Result {
        self.check_holds(start, bytes.len())?;
        match self {
            Input::Open(file, _) => read_exact_at(file, bytes, start as u64)?,
            Input::Closed(_) => self.unchanged(|open| open.read(start, bytes))?,
            Input::Memory(content) => bytes.copy_from_slice(&content[start..][..bytes.len()]),
        }
        Ok(())
    }

    pub fn bytes(&self, start: usize, length: usize) -> Result<Vec<u8>> {
        self.check_holds(start, length)?;
        let mut bytes = memory::zeroed(length)?;
        self.read(start, &mut bytes)?;
        Ok(bytes)
    }

    /// The first `length` bytes, or all if there are fewer.
    pub fn start(&self, length: usize) -> Result<Vec<u8>> {
        let length = length.min(self.len());
        if length as u64 > MAX_BYTES { Err(too_long()) } else { self.bytes(0, length) }
    }

    pub fn content(&self) -> Result<Vec<u8>> {
        self.start(usize::MAX)
    }

    pub fn format(&self) -> Result<Format> {
        Format::of_content(&self.start(SIGNATURE_LENGTH as usize)?)
    }

    pub fn has_content_of(&self, other: &Input) -> Result<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        for start in (0..self.len()).step_by(BATCH) {
            let length = BATCH.min(self.len() - start);
            if self.bytes(start, length)? != other.bytes(start, length)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Copies `count` rows of `length` bytes, in as few calls as pays.
    pub fn read_rows(&self, from: Rows, [length, count]: [usize; 2], to: Rows, bytes: &mut [u8]) -> Result {
        if from.stride == length && to.stride == length {
            return self.read(from.start, &mut bytes[to.start..][..length * count]);
        }
        let together = if from.stride - length <= CHEAP_GAP { (BATCH / from.stride).min(count) } else { 1 };
        let targets = bytes[to.start..].chunks_mut(to.stride).take(count);
        let mut targets = targets.map(|row| &mut row[..length]);
        if together < 2 {
            return targets.enumerate().try_for_each(|(y, row)| self.read(from.start + y * from.stride, row));
        }
        let mut batch = memory::zeroed(together * from.stride)?;
        for first in (0..count).step_by(together) {
            let batch = &mut batch[..(together.min(count - first) - 1) * from.stride + length];
            self.read(from.start + first * from.stride, batch)?;
            batch.chunks(from.stride).zip(&mut targets).for_each(|(row, to)| to.copy_from_slice(&row[..length]));
        }
        Ok(())
    }

    /// For the libraries that read from the start on.
    pub fn stream(&self) -> Stream {
        BufReader::with_capacity(32 << 10, Cursor { input: self.clone(), place: 0 })
    }
}

/// Reads short records, and reads further ahead for as long as they lie close together.
pub struct Window<'a> {
    input: &'a Input,
    start: usize,
    bytes: Vec<u8>,
}

impl Window<'_> {
    pub fn new(input: &Input) -> Window<'_> {
        Window { input, start: 0, bytes: Vec::new() }
    }

    pub fn get(&mut self, start: usize, length: usize) -> Result<&[u8]> {
        self.input.check_holds(start, length)?;
        let end = self.start + self.bytes.len();
        if start < self.start || start + length > end {
            let is_close = (self.start..end + CHEAP_GAP).contains(&start);
            let ahead = if is_close { BATCH.min(2 * self.bytes.len()) } else { 0 };
            self.bytes = self.input.bytes(start, ahead.max(RECORD).min(self.input.len() - start).max(length))?;
            self.start = start;
        }
        Ok(&self.bytes[start - self.start..][..length])
    }
}

pub type Stream = BufReader<Cursor>;

pub struct Cursor {
    input: Input,
    place: usize,
}

impl Read for Cursor {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = bytes.len().min(self.input.len().saturating_sub(self.place));
        if length > 0 {
            self.input.read(self.place, &mut bytes[..length]).map_err(io::Error::other)?;
        }
        self.place += length;
        Ok(length)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let place = match target {
            SeekFrom::Start(place) => Some(place as usize),
            SeekFrom::End(step) => self.input.len().checked_add_signed(step as isize),
            SeekFrom::Current(step) => self.place.checked_add_signed(step as isize),
        };
        self.place = place.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.place as u64)
    }
}

fn too_long() -> Error {
    error!(Limit, "the file is past the limit of {} GiB", MAX_BYTES >> 30)
}

pub fn signature(file: &mut File) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(SIGNATURE_LENGTH).read_to_end(&mut start)?;
    Ok(start)
}

/// Looks at the start first, so that an endless stream of another kind is refused at once.
fn drained(mut pipe: File) -> Result<Vec<u8>> {
    let mut content = signature(&mut pipe)?;
    Format::of_content(&content)?;
    pipe.take(MAX_BYTES).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_BYTES { Err(too_long()) } else { Ok(content) }
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut bytes: &mut [u8], mut start: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, bytes, start)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => (bytes, start) = (&mut bytes[length..], start + length as u64),
        }
    }
    Ok(())
}
