//! Compresses the independent pieces of an output.

use crate::error::Result;
use crate::memory;
use flate2::{Compress, Compression, FlushCompress};
use std::io;

/// At level 1 the library uses fixed codes, which shrink noisy samples hardly at all.
const LEVEL: u32 = 2;

/// A whole zlib stream.
pub fn zlib(bytes: &[u8]) -> Result<Vec<u8>> {
    compress(bytes, true, FlushCompress::Finish)
}

/// Deflate blocks that end on a byte, and which further blocks can follow.
pub fn blocks(bytes: &[u8]) -> Result<Vec<u8>> {
    compress(bytes, false, FlushCompress::Sync)
}

fn compress(bytes: &[u8], has_header: bool, flush: FlushCompress) -> Result<Vec<u8>> {
    let (mut compressor, mut packed) = (Compress::new(Compression::new(LEVEL), has_header), Vec::new());
    // The library has finished once it leaves room unused.
    while packed.len() == packed.capacity() {
        memory::grow(&mut packed, bytes.len() / 4 + 1024)?;
        let rest = &bytes[compressor.total_in() as usize..];
        compressor.compress_vec(rest, &mut packed, flush).map_err(io::Error::other)?;
    }
    Ok(packed)
}
