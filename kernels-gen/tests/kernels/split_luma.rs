//! Arrays and tuples: a pattern, a constant, a loop over an array, and two outputs.

use hcv::prelude::*;

const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

#[map]
pub fn split_luma(colour: [f32; 3]) -> (f32, [f32; 2]) {
    let mut luma = 0.0;
    for (index, channel) in colour.into_iter().enumerate() {
        luma += WEIGHTS[index] * channel;
    }
    let [red, .., blue] = colour;
    let mut chroma = [-luma; 2];
    chroma[0] += blue;
    chroma[1] += red;
    (luma, chroma)
}
