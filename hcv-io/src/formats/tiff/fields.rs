//! The bytes of a TIFF file's header and directories, in the machine's byte order.
//!
//! The `tiff` crate's writer has no tiles, and compresses on one thread.

use crate::error::{Result, error};
use bytemuck::cast_slice;
use std::collections::BTreeMap;
use tiff::tags::Tag;

pub enum Value {
    Text(String),
    Shorts(Vec<u16>),
    Long(u32),
    Ratio([u32; 2]),
    /// Offsets or lengths, which are wider in BigTIFF.
    Sizes(Vec<u64>),
    /// The offsets of other directories, which only BigTIFF files get.
    Directories(Vec<u64>),
}

/// A directory to write. Readers want its tags in the order of their codes.
#[derive(Default)]
pub struct Fields(BTreeMap<u16, Value>);

fn size(value: u64, is_big: bool) -> Vec<u8> {
    if is_big { value.to_ne_bytes().into() } else { (value as u32).to_ne_bytes().into() }
}

impl Value {
    /// Its type's code, its count and its bytes.
    fn parts(&self, is_big: bool) -> (u16, usize, Vec<u8>) {
        match self {
            Value::Text(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
            Value::Shorts(values) => (3, values.len(), cast_slice(values).into()),
            Value::Long(value) => (4, 1, value.to_ne_bytes().into()),
            Value::Ratio(parts) => (5, 1, cast_slice(parts).into()),
            Value::Sizes(values) if is_big => (16, values.len(), cast_slice(values).into()),
            Value::Sizes(values) => (4, values.len(), values.iter().flat_map(|&value| size(value, false)).collect()),
            Value::Directories(values) => (18, values.len(), cast_slice(values).into()),
        }
    }
}

impl Fields {
    /// The start of a file whose first directory is at `first`.
    pub fn header(is_big: bool, first: u64) -> Vec<u8> {
        let order = if cfg!(target_endian = "big") { b"MM" } else { b"II" };
        let version: &[u16] = if is_big { &[43, 8, 0] } else { &[42] };
        [order, cast_slice(version), &size(first, is_big)].concat()
    }

    pub fn set(&mut self, tag: Tag, value: Value) {
        self.0.insert(tag.to_u16(), value);
    }

    /// The directory for the even offset `start`, and then its longer values. Any next directory follows directly.
    pub fn directory(&self, is_big: bool, start: u64, has_next: bool) -> Result<Vec<u8>> {
        let (count, width) = (self.0.len(), if is_big { 8 } else { 4 });
        let mut entries = if is_big { size(count as u64, true) } else { (count as u16).to_ne_bytes().into() };
        let first_value = start + (entries.len() + count * (4 + 2 * width) + width) as u64;
        let mut values = Vec::new();
        for (code, value) in &self.0 {
            let (kind, count, mut field) = value.parts(is_big);
            if field.len() > width {
                let offset = first_value + values.len() as u64;
                values.append(&mut field);
                values.resize(values.len().next_multiple_of(2), 0);
                field = size(offset, is_big);
            }
            field.resize(width, 0);
            entries.extend([cast_slice(&[*code, kind]), &size(count as u64, is_big)[..], &field].concat());
        }
        let end = first_value + values.len() as u64;
        if !is_big && u32::try_from(end).is_err() {
            return Err(error!(Limit, "its pages are past the 4 GiB of a TIFF file in strips; ask for tiles"));
        }
        Ok([entries, size(if has_next { end } else { 0 }, is_big), values].concat())
    }
}
