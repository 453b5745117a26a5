//! The runtime that everything here runs on.

use crate::Result;
use hcv::{Image, Pixel, Runtime, RuntimeBuilder};
use std::sync::LazyLock;

/// Follows the environment as the global runtime does, but tries no other tunings: a trial would make a frame late.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::result::Result<Runtime, hcv::Error>> =
        LazyLock::new(|| RuntimeBuilder::from_environment()?.learning(false).build());
    Ok(RUNTIME.as_ref().map_err(Clone::clone)?)
}

/// The image, evaluated on [`runtime`].
pub fn computed<T: Pixel>(image: Image<T>) -> Result<Image<T>> {
    runtime()?.eval(&image)?;
    Ok(image)
}
