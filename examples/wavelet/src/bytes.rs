//! A buffer that gives an error when there is no memory to grow it.

use crate::Result;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    /// In postcard's encoding.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Result<Vec<u8>> {
        let length = postcard::experimental::serialized_size(value)?;
        let mut bytes = Vec::new();
        hcv::reserve(&mut bytes, length)?;
        Ok(postcard::to_extend(value, bytes)?)
    }
}

impl Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        hcv::reserve(&mut self.0, bytes.len()).map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
