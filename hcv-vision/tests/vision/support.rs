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

pub const BORDERS: [Border; 5] =
    [Border::Clamp, Border::Mirror, Border::Reflect, Border::Wrap, Border::Constant(300.0)];

/// What a plain function makes of the window at each position, in raster order.
pub fn by_window<T: Pixel, R>(image: &Image<T>, plain: impl Fn(Window<T>) -> R) -> Vec<R> {
    let Shape { width, height, depth } = image.shape();
    let windows = (0..width * height * depth).map(|i| image.window(i % width, i / width % height, i / width / height));
    windows.map(|window| plain(window.unwrap())).collect()
}

#[track_caller]
pub fn assert_near<T: Scalar>(found: &[T], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found.cast::<f64>() - expected).abs() <= tolerance, "{found:?} at {index} is not {expected}");
    }
}
