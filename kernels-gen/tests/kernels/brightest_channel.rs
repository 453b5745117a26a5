//! A kernel that is generic over a type and a length.

use hcv::prelude::*;

#[map]
pub fn brightest_channel<T: Scalar, const N: usize>(channels: [T; N]) -> f32 {
    let mut best = T::MIN;
    for channel in channels {
        if channel > best {
            best = channel;
        }
    }
    best.cast::<f32>()
}
