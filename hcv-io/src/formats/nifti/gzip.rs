//! One gzip stream from runs of bytes that several threads compress by themselves.

use crate::error::Result;
use crate::formats::deflate;
use crate::memory;
use flate2::Crc;
use std::io::{Read, Write};
use std::thread;

/// Deflate, with no name, no time and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// An empty block of fixed codes, marked as the last.
const LAST_BLOCK: [u8; 2] = [3, 0];
const RUN_BYTES: usize = 2 << 20;

pub struct Run {
    blocks: Vec<u8>,
    sum: Crc,
    length: usize,
}

impl Run {
    pub fn new(bytes: &[u8]) -> Result<Run> {
        let mut sum = Crc::new();
        sum.update(bytes);
        Ok(Run { blocks: deflate::blocks(bytes)?, sum, length: bytes.len() })
    }
}

pub struct Gzip<W> {
    output: W,
    sum: Crc,
    length: usize,
}

impl<W: Write> Gzip<W> {
    pub fn new(mut output: W) -> Result<Gzip<W>> {
        output.write_all(&HEADER)?;
        Ok(Gzip { output, sum: Crc::new(), length: 0 })
    }

    pub fn add(&mut self, run: Run) -> Result {
        self.sum.combine(&run.sum);
        self.length += run.length;
        Ok(self.output.write_all(&run.blocks)?)
    }

    /// Adds all of `input`, on as many threads as the runtime has.
    pub fn add_all(&mut self, mut input: impl Read) -> Result {
        let length = hcv::Runtime::global()?.threads() * RUN_BYTES;
        let mut bytes = memory::room(length)?;
        while input.by_ref().take(length as u64).read_to_end(&mut bytes)? > 0 {
            hcv::CancelToken::current().check()?;
            thread::scope(|scope| {
                let start = |run| thread::Builder::new().spawn_scoped(scope, move || Run::new(run));
                Vec::from_iter(bytes.chunks(RUN_BYTES).map(start)).into_iter().try_for_each(|worker| {
                    self.add(worker?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
                })
            })?;
            bytes.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result {
        // Gzip stores the length modulo 2^32.
        let numbers = [self.sum.sum(), self.length as u32].map(u32::to_le_bytes);
        Ok(self.output.write_all(&[&LAST_BLOCK, numbers.as_flattened()].concat())?)
    }
}
