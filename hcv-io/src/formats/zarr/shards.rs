//! Finds a chunk in the file of a shard. The library's own lookup overflows on a chunk that was never written.

use super::invalid;
use crate::error::{Error, Result};
use crate::memory;
use serde_json::{Value, from_value};
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, PoisonError};
use zarrs::array::{ArrayToBytesCodecTraits, BytesRepresentation, CodecChain, CodecOptions, FillValue, data_type};

/// The offset and the length of a chunk that was never written.
const ABSENT: u64 = u64::MAX;
/// The indices that are kept take about this many bytes.
const MOST_KEPT: usize = 32 << 20;

/// The offset and the length of each chunk of a shard.
type Index = Arc<Vec<[u64; 2]>>;

pub struct Shards {
    /// The chunks of a shard along each dimension, and then the two numbers of each.
    index_shape: Vec<NonZeroU64>,
    index_codecs: CodecChain,
    is_index_first: bool,
    kept: Mutex<HashMap<Vec<u64>, Index>>,
}

impl Shards {
    /// `stated` is the configuration of the sharding codec.
    pub fn new(stated: &Value, shard: &[NonZeroU64], chunk: &[NonZeroU64]) -> Result<Shards> {
        if shard.len() != chunk.len() || shard.iter().zip(chunk).any(|(shard, chunk)| shard.get() % *chunk != 0) {
            return Err(invalid("its chunks do not divide its shards"));
        }
        let counts = shard.iter().zip(chunk).map(|(shard, chunk)| shard.get() / *chunk);
        Ok(Shards {
            index_shape: counts.chain([2]).filter_map(NonZeroU64::new).collect(),
            index_codecs: codecs(&stated["index_codecs"])?,
            is_index_first: stated["index_location"] == "start",
            kept: Mutex::default(),
        })
    }

    /// The place of the shard that has the chunk at this place.
    pub fn shard_of(&self, chunk: &[u64]) -> Vec<u64> {
        chunk.iter().zip(&self.index_shape).map(|(&at, &count)| at / count).collect()
    }

    /// The encoded bytes of a chunk, from the file of its shard.
    pub fn chunk(&self, file: &File, chunk: &[u64]) -> Result<Option<Vec<u8>>> {
        let number =
            chunk.iter().zip(&self.index_shape).fold(0, |number, (&at, &count)| number * count.get() + at % count);
        match self.index(file, self.shard_of(chunk))?[number as usize] {
            [ABSENT, ABSENT] => Ok(None),
            [offset, length] => part(file, offset, length).map(Some),
        }
    }

    fn index(&self, file: &File, shard: Vec<u64>) -> Result<Index> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = kept().get(&shard) {
            return Ok(index.clone());
        }
        let (shape, kind, fill) = (&self.index_shape, data_type::uint64(), FillValue::from(ABSENT));
        let Ok(BytesRepresentation::FixedSize(length)) = self.index_codecs.encoded_representation(shape, &kind, &fill)
        else {
            return Err(invalid("its index has no fixed length"));
        };
        let start = if self.is_index_first { 0 } else { file.metadata()?.len().saturating_sub(length) };
        let decoded =
            self.index_codecs.decode(part(file, start, length)?.into(), shape, &kind, &fill, &CodecOptions::default());
        let bytes =
            decoded.map_err(|cause| invalid(cause).within("its index is damaged"))?.into_fixed().map_err(invalid)?;
        let (index, mut kept) = (Arc::new(bytemuck::pod_collect_to_vec(&bytes)), kept());
        if kept.len() * (bytes.len() + 256) > MOST_KEPT {
            kept.clear();
        }
        kept.insert(shard, Arc::clone(&index));
        Ok(index)
    }
}

pub fn codecs(list: &Value) -> Result<CodecChain> {
    let list: Vec<_> = from_value(list.clone()).map_err(invalid)?;
    CodecChain::from_metadata(&list).map_err(invalid)
}

pub fn part(mut file: &File, offset: u64, length: u64) -> Result<Vec<u8>> {
    if offset.saturating_add(length) > file.metadata()?.len() {
        return Err(Error::truncated());
    } else if length > 2 * super::MOST_CHUNK_BYTES as u64 {
        return Err(invalid("it is far too long"));
    }
    let mut bytes = memory::zeroed(length as usize)?;
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
