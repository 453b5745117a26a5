//! Reads frames straight into their images.

use super::header::{Header, MAGIC};
use super::{Frame, Sample};
use crate::error::{Error, error};
use crate::memory;
use hcv::{Image, Scalar, Shape};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

const LONGEST_LINE: u64 = 1024;

/// Reads a video from a file, a pipe or memory. It does its own buffering.
#[derive(Debug)]
pub struct Reader<R> {
    input: BufReader<R>,
    header: Header,
    /// The number of the next frame.
    next: usize,
    /// How far `input` is past the start of frame 0.
    offset: u64,
    /// The `offset` at which the next frame starts. They differ after an error.
    next_offset: u64,
}

fn line(input: impl BufRead) -> Result<Vec<u8>, Error> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    Ok(line)
}

impl<R: Read> Reader<R> {
    /// Reads the header.
    pub fn new(input: R) -> Result<Reader<R>, Error> {
        let mut input = BufReader::new(input);
        let header = match line(&mut input)?.strip_prefix(MAGIC.as_bytes()) {
            Some([tags @ .., b'\n']) => Header::parse(tags.into())?,
            Some(_) => return Err(error!(Invalid, "the Y4M header is truncated, or over {LONGEST_LINE} bytes long")),
            None => return Err(error!(Unsupported, "it is not a Y4M video")),
        };
        Ok(Reader { input, header, next: 0, offset: 0, next_offset: 0 })
    }

    /// What all frames share.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next frame, or `None` at the end. A frame that is cut short is an error, and so is `u8` for deeper video.
    ///
    /// ```
    /// let video = b"YUV4MPEG2 W2 H1 F25:1 Cmono\nFRAME\n\x01\x02";
    /// let mut reader = hcv_io::y4m::Reader::new(&video[..])?;
    /// assert_eq!(reader.read_frame::<u8>()?.unwrap().luma.pixels()?, [1, 2]);
    /// assert!(reader.read_frame::<u8>()?.is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_frame<T: Sample>(&mut self) -> Result<Option<Frame<T>>, Error> {
        if size_of::<T>() < self.header.sample_size() {
            return Err(error!(Unsupported, "the video has {} bits a sample, and 8 are needed", self.header.bits()));
        }
        if !self.start_frame()? {
            return Ok(None);
        }
        let luma = self.plane(self.header.shape())?;
        let chroma = match self.header.chroma_shape() {
            Some(shape) => Some([self.plane(shape)?, self.plane(shape)?]),
            None => None,
        };
        let alpha = self.header.alpha_shape().map(|shape| self.plane(shape)).transpose()?;
        (self.next, self.next_offset) = (self.next + 1, self.offset);
        Ok(Some(Frame { luma, chroma, alpha }))
    }

    /// The remaining frames. It ends after the first error.
    pub fn frames<T: Sample>(&mut self) -> impl Iterator<Item = Result<Frame<T>, Error>> {
        let mut failed = false;
        std::iter::from_fn(move || {
            let frame = if failed { None } else { self.read_frame().transpose() }?;
            failed = frame.is_err();
            Some(frame)
        })
    }

    fn truncated(&self) -> Error {
        error!(Invalid, "the video is truncated in frame {} (counted from 0)", self.next)
    }

    /// Reads a frame's own line, unless the video ends here.
    fn start_frame(&mut self) -> Result<bool, Error> {
        let line = line(&mut self.input)?;
        self.offset += line.len() as u64;
        match (line.strip_prefix(b"FRAME"), line.last()) {
            (_, None) => Ok(false),
            (Some([b' ' | b'\n', ..]), Some(b'\n')) => Ok(true),
            (Some(_), _) => Err(self.truncated()),
            _ if b"FRAME".starts_with(&line) => Err(self.truncated()),
            _ => Err(error!(Invalid, "frame {} (counted from 0) does not start with FRAME", self.next)),
        }
    }

    fn plane<T: Sample>(&mut self, shape: Shape) -> Result<Image<T>, Error> {
        let (count, size) = (shape.width * shape.height, self.header.sample_size());
        let mut bytes = memory::room(count * size)?;
        let read = self.input.by_ref().take((count * size) as u64).read_to_end(&mut bytes);
        self.offset += bytes.len() as u64;
        if read? < count * size {
            return Err(self.truncated());
        }
        let samples = match size {
            1 => T::from_bytes(bytes)?,
            _ => memory::collected(count, bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair).cast()))?,
        };
        Ok(Image::from_vec(shape, samples)?)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Makes `frame`, counted from 0, the next one to be read. Seeking to the end is allowed, but not past it.
    ///
    /// ```
    /// let video = b"YUV4MPEG2 W2 H1 F25:1 Cmono\nFRAME\n\x01\x02FRAME\n\x03\x04";
    /// let mut reader = hcv_io::y4m::Reader::new(std::io::Cursor::new(video))?;
    /// reader.seek(1)?;
    /// assert_eq!(reader.read_frame::<u8>()?.unwrap().luma.pixels()?, [3, 4]);
    /// assert!(reader.seek(3).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn seek(&mut self, frame: usize) -> Result<(), Error> {
        self.skip_to(frame)?;
        if self.next < frame {
            return Err(error!(Invalid, "the video has {} frames, so there is no frame {frame}", self.next));
        }
        Ok(())
    }

    /// Where the next frame starts in the input, in bytes.
    pub fn position(&mut self) -> Result<u64, Error> {
        Ok(self.input.stream_position()? - self.offset + self.next_offset)
    }

    /// Counts all frames without reading their pixels, and keeps its place. A cut last frame is an error.
    pub fn frame_count(&mut self) -> Result<usize, Error> {
        let place = self.next;
        let count = self.skip_to(usize::MAX).map(|()| self.next);
        self.skip_to(place)?;
        count
    }

    /// Walks from frame to frame, since each may have tags of its own, and stops early at the end.
    fn skip_to(&mut self, frame: usize) -> Result<(), Error> {
        let start = self.input.stream_position()? - self.offset;
        let length = self.input.seek(SeekFrom::End(0))? - start;
        if frame < self.next {
            (self.next, self.next_offset) = (0, 0);
        }
        self.offset = self.next_offset;
        self.input.seek(SeekFrom::Start(start + self.offset))?;
        while self.next < frame && self.start_frame()? {
            if self.offset + self.header.frame_size() > length {
                return Err(self.truncated());
            }
            self.input.seek_relative(self.header.frame_size() as i64)?;
            self.offset += self.header.frame_size();
            (self.next, self.next_offset) = (self.next + 1, self.offset);
        }
        Ok(())
    }
}
