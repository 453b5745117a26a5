//! A first pass over a data set, which learns what it is even if it is damaged.
//!
//! The library fills as much memory as an element claims before it reads it, so one damaged length costs gigabytes.

use crate::error::{Result, error};
use crate::memory;
use dicom_core::VR;
use dicom_dictionary_std::tags;
use dicom_encoding::TransferSyntax;
use dicom_parser::dataset::{DataSetReader, DataToken};

/// Where the value of the pixel data starts in the data set.
#[derive(Clone, Copy)]
pub enum PixelData {
    Plain { start: usize, length: usize, is_in_words: bool },
    Fragments { start: usize },
}

/// As much as could be read.
#[derive(Default)]
pub struct Outline {
    /// The SOP class: what kind of object it is.
    pub class: Option<String>,
    pub series: Option<String>,
    pub has_pixels: bool,
    pub pixel_data: Option<PixelData>,
    /// The bytes of the data set, once it is inflated.
    pub size: usize,
}

impl Outline {
    /// Refuses an element that is longer than the whole data set. Other faults are left for the parser to name.
    ///
    /// `data_set` lacks its last `unread` bytes.
    pub fn fill(&mut self, data_set: &[u8], unread: usize, syntax: &TransferSyntax) -> Result {
        self.size = data_set.len() + unread;
        let mut rest = data_set;
        let outcome = self.walk(&mut rest, syntax);
        if let Some(PixelData::Plain { start, .. } | PixelData::Fragments { start }) = &mut self.pixel_data {
            *start = data_set.len() - rest.len();
        }
        outcome
    }

    /// Stops at the value of the pixel data.
    fn walk(&mut self, rest: &mut &[u8], syntax: &TransferSyntax) -> Result {
        // The library copies every element.
        memory::expect_need(rest.len())?;
        let Ok(tokens) = DataSetReader::new_with_ts(rest, syntax) else { return Ok(()) };
        let mut depth = 0;
        let mut top_tag = None;
        for token in tokens.map_while(Result::ok) {
            match token {
                DataToken::ElementHeader(header) => {
                    top_tag = (depth == 0).then_some(header.tag);
                    if let Some(tags::PIXEL_DATA | tags::FLOAT_PIXEL_DATA | tags::DOUBLE_FLOAT_PIXEL_DATA) = top_tag {
                        self.has_pixels = true;
                        let (length, is_in_words) = (header.len.0 as usize, header.vr == VR::OW);
                        self.pixel_data = Some(PixelData::Plain { start: 0, length, is_in_words });
                        return self.check_length(header.len.get());
                    }
                    self.check_length(header.len.get())?;
                }
                DataToken::PrimitiveValue(value) => match top_tag {
                    Some(tags::SOP_CLASS_UID) => self.class = Some(value.to_str().into()),
                    Some(tags::SERIES_INSTANCE_UID) => self.series = Some(value.to_str().into()),
                    _ => {}
                },
                DataToken::PixelSequenceStart if depth == 0 => {
                    (self.has_pixels, self.pixel_data) = (true, Some(PixelData::Fragments { start: 0 }));
                    return Ok(());
                }
                DataToken::PixelSequenceStart | DataToken::SequenceStart { .. } => depth += 1,
                DataToken::SequenceEnd => depth -= 1,
                DataToken::ItemStart { len } => self.check_length(len.get())?,
                _ => {}
            }
        }
        Ok(())
    }

    fn check_length(&self, length: Option<u32>) -> Result {
        match length.filter(|&length| length as usize > self.size) {
            Some(length) => Err(error!(Invalid, "the file is truncated or damaged: an element claims {length} bytes")),
            None => Ok(()),
        }
    }
}
