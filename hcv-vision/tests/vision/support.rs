//! What the groups share.

use hcv::prelude::*;
use hcv::{Devices, Runtime};

/// Repeatable whole numbers from 0 to 255.
pub fn noise<T: Scalar>(shape: impl Into<Shape>, seed: u64) -> Image<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    Image::from_fn(shape, |_, _, _| random.u8(..).cast())
}

pub fn row<T: Pixel>(pixels: &[T]) -> Image<T> {
    Image::from_vec([pixels.len(), 1], pixels.to_vec()).unwrap()
}

/// The evaluation fails, with these words in its message.
#[track_caller]
pub fn assert_refused<T: Pixel>(image: &Image<T>, words: &str) {
    let message = image.pixels().unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

/// A pipeline, built afresh for each, gives the same pixels on the CPU and through OpenCL.
#[track_caller]
pub fn assert_same_on_opencl<T: Pixel>(name: &str, pipeline: impl Fn() -> Image<T>) {
    let Some(opencl) = hcv_tests::opencl(name, Runtime::builder()) else { return };
    let [on_cpu, on_opencl] = [Runtime::builder().devices(Devices::Cpu).build().unwrap(), opencl].map(|runtime| {
        let image = pipeline();
        runtime.eval(&image).unwrap();
        // As text, which tells -0 from 0 and lets NaN equal NaN.
        format!("{:?}", image.pixels().unwrap())
    });
    assert_eq!(on_cpu, on_opencl, "{name}");
}
