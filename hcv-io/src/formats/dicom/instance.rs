//! One DICOM file and its attributes.

use super::outline::{Outline, PixelData};
use super::parse;
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::raster::{Layout, Number};
use dicom_dictionary_std::tags;
use dicom_encoding::TransferSyntax;
use dicom_object::{DefaultDicomObject, Tag};

pub struct Instance {
    pub input: Input,
    /// Its name in the folder that was asked for.
    pub name: Option<String>,
    /// Everything before the pixels.
    pub header: DefaultDicomObject,
    pub syntax: &'static TransferSyntax,
    /// The bytes of its data set.
    pub size: usize,
    pub pixel_data: Option<PixelData>,
}

impl Instance {
    /// `outline` gets what can be read even if this fails.
    pub fn new(input: Input, name: Option<String>, outline: &mut Outline) -> Result<Instance> {
        let (header, syntax) = parse::header(&input, outline)?;
        Ok(Instance { input, name, header, syntax, size: outline.size, pixel_data: outline.pixel_data })
    }

    pub fn blame(&self, error: Error) -> Error {
        self.name.iter().fold(error, Error::within)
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
