//! The library fills as much memory as an element claims before it reads it, so one damaged length costs gigabytes.

use crate::error::{Result, error};
use crate::memory;
use crate::raster::MAX_BYTES;
use dicom_dictionary_std::tags;
use dicom_encoding::Codec;
use dicom_parser::dataset::{DataSetReader, DataToken};
use dicom_transfer_syntax_registry::{TransferSyntaxIndex, TransferSyntaxRegistry};
use std::io::{self, Read};

/// Refuses an element that is longer than the whole data set. Other faults are left for the parser to name.
pub fn check(data_set: &[u8], syntax: &str) -> Result {
    let Some(syntax) = TransferSyntaxRegistry.get(syntax) else { return Ok(()) };
    let inflated = || match syntax.codec() {
        Codec::Dataset(Some(adapter)) => adapter.adapt_reader(Box::new(data_set)),
        _ => Box::new(data_set),
    };
    let Ok(tokens) = DataSetReader::new_with_ts(inflated(), syntax) else { return Ok(()) };
    let size = match syntax.codec() {
        Codec::Dataset(_) => {
            let mut rest = inflated().take(MAX_BYTES);
            _ = io::copy(&mut rest, &mut io::sink());
            MAX_BYTES - rest.limit()
        }
        _ => data_set.len() as u64,
    };
    // The library copies every element.
    memory::expect_need(size as usize)?;
    for token in tokens.map_while(Result::ok) {
        let (length, is_last) = match token {
            DataToken::ElementHeader(header) => (header.len, header.tag == tags::PIXEL_DATA),
            DataToken::ItemStart { len } => (len, false),
            _ => continue,
        };
        if let Some(length) = length.get().filter(|&length| u64::from(length) > size) {
            return Err(error!(Invalid, "the file is truncated or damaged: an element claims {length} bytes"));
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
