//! Codes a band's gaps and values, each as varints through DEFLATE.

use crate::Result;
use crate::bytes::Bytes;
use miniz_oxide::deflate::core::{
    CompressorOxide, TDEFLFlush, TDEFLStatus, compress_to_output, create_comp_flags_from_zip_params,
};
use miniz_oxide::inflate::stream::{InflateState, inflate as inflate_some};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::io::Write;
use wavelet::quantiser::Sparse;

/// These bytes have few repeats to search for.
const DEFLATE_LEVEL: i32 = 1;
const LONGEST_VARINT: usize = 5;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodedBand {
    gaps: ByteBuf,
    values: ByteBuf,
}

/// The library's calls that make their own buffers abort when there is no memory.
fn deflate(numbers: &[impl Serialize]) -> Result<ByteBuf> {
    let mut compressor = CompressorOxide::new(create_comp_flags_from_zip_params(DEFLATE_LEVEL, 0, 0));
    let mut coded = Bytes::default();
    match compress_to_output(&mut compressor, &Bytes::of(numbers)?, TDEFLFlush::Finish, |part| {
        coded.write_all(part).is_ok()
    }) {
        (TDEFLStatus::Done, _) => Ok(coded.0.into()),
        _ => Err("there is no memory to code a band".into()),
    }
}

/// None if it is damaged, or longer than `most` bytes.
fn inflated(mut coded: &[u8], most: usize) -> Result<Option<Vec<u8>>> {
    let mut state = InflateState::new_boxed(DataFormat::Raw);
    let (mut all, mut part) = (Bytes::default(), [0; 1 << 14]);
    loop {
        let step = inflate_some(&mut state, coded, &mut part, MZFlush::None);
        coded = &coded[step.bytes_consumed..];
        all.write_all(&part[..step.bytes_written])?;
        match step.status {
            _ if all.0.len() > most => return Ok(None),
            Ok(MZStatus::StreamEnd) => return Ok(Some(all.0)),
            Ok(MZStatus::Ok) if step.bytes_consumed + step.bytes_written > 0 => {}
            _ => return Ok(None),
        }
    }
}

/// None if it is damaged, or has more than `most` numbers.
fn inflate<T: DeserializeOwned>(coded: &[u8], most: usize) -> Result<Option<Vec<T>>> {
    let Some(varints) = inflated(coded, LONGEST_VARINT * (most + 1))? else { return Ok(None) };
    let mut source = postcard::Deserializer::from_bytes(&varints);
    let Some(count) = usize::deserialize(&mut source).ok().filter(|&count| count <= most.min(varints.len())) else {
        return Ok(None);
    };
    let mut numbers = Vec::new();
    hcv::reserve(&mut numbers, count)?;
    numbers.extend((0..count).map_while(|_| T::deserialize(&mut source).ok()));
    Ok(Some(numbers).filter(|numbers| numbers.len() == count))
}

impl CodedBand {
    pub fn new(band: &Sparse) -> Result<CodedBand> {
        Ok(CodedBand { gaps: deflate(&band.gaps)?, values: deflate(&band.values)? })
    }

    /// It gives up on more bytes than a band of `count` coefficients can have.
    pub fn decode(&self, count: usize) -> Result<Option<Sparse>> {
        Ok(inflate(&self.gaps, count)?.zip(inflate(&self.values, count)?).map(|(gaps, values)| Sparse { gaps, values }))
    }
}

#[cfg(test)]
mod tests {
    use super::{CodedBand, Sparse};

    #[test]
    fn the_longest_numbers_come_back_and_too_many_are_not_inflated() {
        let band = Sparse { gaps: vec![u32::MAX; 4], values: vec![i32::MIN, i32::MAX, i32::MIN, -1] };
        let coded = CodedBand::new(&band).unwrap();
        assert_eq!((coded.decode(4).unwrap(), coded.decode(2).unwrap()), (Some(band), None));
    }
}
