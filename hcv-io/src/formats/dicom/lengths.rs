//! The library fills as much memory as an element claims before it reads it, so one damaged length costs gigabytes.

use crate::error::{Result, error};
use dicom_dictionary_std::tags;
use dicom_parser::dataset::{DataSetReader, DataToken};
use dicom_transfer_syntax_registry::{TransferSyntaxIndex, TransferSyntaxRegistry};

/// Refuses an element that is longer than the whole data set. Other faults are left for the parser to name.
pub fn check(data_set: &[u8], syntax: &str) -> Result {
    // A deflated set may hold more than its own length.
    let syntax = TransferSyntaxRegistry.get(syntax).filter(|syntax| !syntax.name().contains("Deflate"));
    let Some(Ok(tokens)) = syntax.map(|syntax| DataSetReader::new_with_ts(data_set, syntax)) else { return Ok(()) };
    for token in tokens.map_while(Result::ok) {
        let (length, is_last) = match token {
            DataToken::ElementHeader(header) => (header.len, header.tag == tags::PIXEL_DATA),
            DataToken::ItemStart { len } => (len, false),
            _ => continue,
        };
        if let Some(length) = length.get().filter(|&length| length as usize > data_set.len()) {
            return Err(error!(Invalid, "the file is truncated or damaged: an element claims {length} bytes"));
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
