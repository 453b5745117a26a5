//! Codes a band: the gaps between its nonzero coefficients and their values, each as varints through DEFLATE.

use crate::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// These bytes have few repeats to search for.
const DEFLATE_LEVEL: u8 = 1;
const LONGEST_VARINT: usize = 5;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodedBand {
    /// The zeros before each value.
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
    pub fn new(band: &[i32]) -> Result<CodedBand> {
        let (mut gaps, mut values, mut next) = (Vec::new(), Vec::new(), 0);
        // Most blocks are all zero, and testing a whole one takes a few vector instructions.
        let blocks = band.chunks(32).enumerate().filter(|(_, block)| block.iter().fold(0, |any, v| any | v) != 0);
        for (index, block) in blocks {
            let mut nonzero = block.iter().rev().fold(0u32, |mask, &v| mask << 1 | u32::from(v != 0));
            while nonzero != 0 {
                let at = 32 * index + nonzero.trailing_zeros() as usize;
                gaps.push((at - next) as u32);
                values.push(band[at]);
                (next, nonzero) = (at + 1, nonzero & (nonzero - 1));
            }
        }
        Ok(CodedBand { gaps: deflate(&gaps)?, values: deflate(&values)? })
    }

    /// None unless it is a band of this many coefficients.
    pub fn decode(&self, count: usize) -> Option<Vec<i32>> {
        let (gaps, values) = (inflate::<u32>(&self.gaps, count)?, inflate::<i32>(&self.values, count)?);
        let (mut band, mut next) = (vec![0; count], 0);
        for (&gap, &value) in gaps.iter().zip(&values) {
            *band.get_mut(next + gap as usize)? = value;
            next += gap as usize + 1;
        }
        (gaps.len() == values.len()).then_some(band)
    }
}

#[cfg(test)]
mod tests {
    use super::CodedBand;

    #[test]
    fn a_band_comes_back_and_a_shorter_one_is_refused() {
        let mut band = vec![0; 1000];
        for (at, value) in [(0, -1), (31, i32::MAX), (32, i32::MIN), (33, 64), (999, 7)] {
            band[at] = value;
        }
        let coded = CodedBand::new(&band).unwrap();
        assert_eq!(coded.decode(1000), Some(band));
        assert_eq!(coded.decode(999), None);
        assert_eq!(CodedBand::new(&[i32::MIN]).unwrap().decode(1), Some(vec![i32::MIN]));
        assert_eq!(CodedBand::new(&[0; 3]).unwrap().decode(3), Some(vec![0; 3]));
    }
}
