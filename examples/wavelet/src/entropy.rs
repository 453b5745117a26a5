//! Codes a band's gaps and values, each as varints through DEFLATE.

use crate::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use wavelet::quantiser::Sparse;

/// These bytes have few repeats to search for.
const DEFLATE_LEVEL: u8 = 1;
const LONGEST_VARINT: usize = 5;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodedBand {
    gaps: ByteBuf,
    values: ByteBuf,
}

fn deflate(numbers: &[impl Serialize]) -> Result<ByteBuf> {
    Ok(miniz_oxide::deflate::compress_to_vec(&postcard::to_allocvec(numbers)?, DEFLATE_LEVEL).into())
}

fn inflate<T: DeserializeOwned>(bytes: &[u8], most: usize) -> Option<Vec<T>> {
    let varints = miniz_oxide::inflate::decompress_to_vec_with_limit(bytes, LONGEST_VARINT * (most + 1)).ok()?;
    postcard::from_bytes(&varints).ok()
}

impl CodedBand {
    pub fn new(band: &Sparse) -> Result<CodedBand> {
        Ok(CodedBand { gaps: deflate(&band.gaps)?, values: deflate(&band.values)? })
    }

    /// It gives up on more bytes than a band of `count` coefficients can have.
    pub fn decode(&self, count: usize) -> Option<Sparse> {
        Some(Sparse { gaps: inflate(&self.gaps, count)?, values: inflate(&self.values, count)? })
    }
}

#[cfg(test)]
mod tests {
    use super::{CodedBand, Sparse};

    #[test]
    fn the_longest_numbers_come_back_and_too_many_are_not_inflated() {
        let band = Sparse { gaps: vec![u32::MAX; 4], values: vec![i32::MIN, i32::MAX, i32::MIN, -1] };
        let coded = CodedBand::new(&band).unwrap();
        assert_eq!((coded.decode(4), coded.decode(2)), (Some(band), None));
    }
}
