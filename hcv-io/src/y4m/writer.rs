//! Writes frames, under a header that keeps all of its tags.

use super::header::{Header, MAGIC};
use super::{Frame, Sample};
use crate::error::{Error, error};
use crate::memory;
use hcv::Shape;
use std::borrow::Cow;
use std::io::Write;

/// Writes a video to a [`Draft`](crate::Draft), a pipe or memory.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    header: Header,
}

fn listed(shapes: &[Shape]) -> String {
    Vec::from_iter(shapes.iter().map(Shape::to_string)).join(", ")
}

impl<W: Write> Writer<W> {
    /// Writes the header, with all of its tags.
    pub fn new(mut output: W, header: &Header) -> Result<Writer<W>, Error> {
        output.write_all(&[MAGIC.as_bytes(), &header.tags, b"\n"].concat())?;
        Ok(Writer { output, header: header.clone() })
    }

    /// Evaluates a frame and writes it. Nothing is written if its shapes or its samples do not fit the header.
    pub fn write_frame<T: Sample>(&mut self, frame: &Frame<T>) -> Result<(), Error> {
        let images: Vec<_> =
            [&frame.luma].into_iter().chain(frame.chroma.iter().flatten()).chain(&frame.alpha).collect();
        let given = Vec::from_iter(images.iter().map(|image| image.shape()));
        let needed = Vec::from_iter(self.header.plane_shapes());
        if given != needed {
            return Err(error!(
                Invalid,
                "the frame has planes of {}, but the video needs {}",
                listed(&given),
                listed(&needed)
            ));
        }
        hcv::eval(&images[..])?;
        let stored = images.into_iter().map(|image| self.stored(image.pixels()?)).collect::<Result<Vec<_>, _>>()?;
        self.output.write_all(b"FRAME\n")?;
        stored.iter().try_for_each(|plane| self.output.write_all(plane))?;
        // The other end of a pipe is waiting for the whole frame.
        Ok(self.output.flush()?)
    }

    /// Flushes the output and hands it back.
    pub fn finish(mut self) -> Result<W, Error> {
        self.output.flush()?;
        Ok(self.output)
    }

    fn stored<'a, T: Sample>(&self, samples: &'a [T]) -> Result<Cow<'a, [u8]>, Error> {
        let bits = self.header.bits();
        if let (8, Some(bytes)) = (bits, T::as_bytes(samples)) {
            return Ok(Cow::Borrowed(bytes));
        }
        let wide = samples.iter().map(|sample| sample.cast::<u16>());
        match wide.clone().fold(0, u16::max) {
            greatest if u32::from(greatest) >> bits != 0 => {
                Err(error!(Invalid, "a sample of {greatest} is past {bits} bits"))
            }
            _ if bits == 8 => Ok(memory::collected(samples.len(), wide.map(|sample| sample as u8))?.into()),
            _ => Ok(Cow::Owned(memory::collected(samples.len(), wide.map(u16::to_le_bytes))?.into_flattened())),
        }
    }
}
