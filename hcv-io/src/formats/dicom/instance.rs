//! One DICOM file and its attributes.

use super::outline::Outline;
use super::parse;
use crate::error::{Error, Result, error};
use crate::raster::{Layout, Number};
use crate::read::load;
use dicom_dictionary_std::tags;
use dicom_object::{DefaultDicomObject, Tag};
use std::borrow::Cow;
use std::path::PathBuf;

pub enum Source {
    Memory(Vec<u8>),
    /// A file of a folder, and its name there. It is read again for its pixels, so that a folder is held only once.
    File(PathBuf, String),
}

pub struct Instance {
    pub source: Source,
    /// Everything before the pixels.
    pub header: DefaultDicomObject,
    /// The bytes of its data set.
    pub size: usize,
    /// The bytes of its pixel data, unless that is compressed.
    pub plain_size: Option<usize>,
}

impl Source {
    pub fn content(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Source::Memory(content) => Ok(content.into()),
            Source::File(path, _) => Ok(load(path)?.1.into()),
        }
    }
}

impl Instance {
    /// `outline` gets what can be read even if this fails.
    pub fn new(source: Source, outline: &mut Outline) -> Result<Instance> {
        let header = parse::header(&source.content()?, outline)?;
        Ok(Instance { source, header, size: outline.size, plain_size: outline.plain_size })
    }

    pub fn blame(&self, error: Error) -> Error {
        match &self.source {
            Source::Memory(_) => error,
            Source::File(_, name) => error.within(name),
        }
    }

    /// Empty if it is absent.
    pub fn text(&self, tag: Tag) -> String {
        let text = self.header.get(tag).and_then(|element| element.to_str().ok());
        text.unwrap_or_default().trim_matches([' ', '\0']).into()
    }

    pub fn integer(&self, tag: Tag) -> Option<i64> {
        self.header.get(tag)?.to_int().ok()
    }

    pub fn has(&self, tag: Tag) -> bool {
        !self.text(tag).is_empty()
    }

    pub fn series(&self) -> Option<String> {
        let name = format!("{} {}", self.text(tags::SERIES_NUMBER), self.text(tags::SERIES_DESCRIPTION));
        Some(name.trim().replace(char::is_control, " ")).filter(|name| !name.is_empty())
    }

    /// How many of a sample's bits hold its value.
    pub fn stored_bits(&self) -> i64 {
        self.integer(tags::BITS_STORED).or(self.integer(tags::BITS_ALLOCATED)).unwrap_or(0)
    }

    /// All frames, as they are stored.
    pub fn layout(&self) -> Result<Layout> {
        let count = |tag, default| usize::try_from(self.integer(tag).unwrap_or(default)).unwrap_or(0);
        let shape = [count(tags::COLUMNS, 0), count(tags::ROWS, 0), count(tags::NUMBER_OF_FRAMES, 1).max(1)];
        let number = match count(tags::BITS_ALLOCATED, 0) {
            0 => return Err(error!(Invalid, "the DICOM header is incomplete: it has no Bits Allocated")),
            bits => Number::integer(bits, count(tags::PIXEL_REPRESENTATION, 0) == 1)
                .ok_or_else(|| error!(Unsupported, "DICOM with {bits}-bit samples is not supported"))?,
        };
        Ok(Layout::new(shape, number, count(tags::SAMPLES_PER_PIXEL, 1)))
    }
}
