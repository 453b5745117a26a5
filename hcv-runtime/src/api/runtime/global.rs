//! The one runtime behind `pixels`, `get` and the free functions.

use super::{Runtime, RuntimeBuilder};
use crate::api::Evaluate;
use crate::base::error::{Error, Result, error};
use std::sync::OnceLock;

static GLOBAL: OnceLock<Runtime> = OnceLock::new();

impl Runtime {
    /// The runtime behind [`eval`], `pixels` and `get`. Unless one was [installed](Self::install), it takes its settings
    /// from the `HCV_` variables.
    ///
    /// # Errors
    /// [`Error::Setting`] or [`Error::Device`], if they ask for what cannot be had.
    pub fn global() -> Result<&'static Runtime> {
        // A failure is kept apart, so that the program can still install a runtime of its own.
        static FROM_ENVIRONMENT: OnceLock<Result<Runtime>> = OnceLock::new();
        if let Some(runtime) = GLOBAL.get() {
            return Ok(runtime);
        }
        let built = FROM_ENVIRONMENT.get_or_init(|| RuntimeBuilder::from_environment()?.build());
        let built = built.as_ref().map_err(Error::clone)?;
        Ok(GLOBAL.get_or_init(|| built.clone()))
    }

    /// Makes this the [global](Self::global) runtime, for the rest of the process.
    ///
    /// # Errors
    /// [`Error::Setting`], if another is the global one already.
    ///
    /// ```standalone_crate
    /// use hcv::{Devices, Runtime};
    ///
    /// Runtime::builder().devices(Devices::Cpu).threads(3).no_cache().build()?.install()?;
    /// assert_eq!(Runtime::global()?.threads(), 3);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    pub fn install(self) -> Result<&'static Runtime> {
        let global = GLOBAL.get_or_init(|| self.clone());
        if !std::sync::Arc::ptr_eq(&global.0, &self.0) {
            return Err(error!(
                Setting,
                "there is a global runtime already; install one only once, and before the first evaluation on it"
            ));
        }
        Ok(global)
    }
}

/// Evaluates a reference, or a tuple or slice of references, together on the global runtime.
///
/// # Errors
/// The first [`Error`] of any of the work.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let negative = invert::apply(&Image::from_vec([2, 1], vec![0, 55])?);
/// let again = invert::apply(&negative);
/// hcv::eval((&negative, &again))?; // one pass over memory writes both
/// assert_eq!((negative.pixels()?[1], again.pixels()?[1]), (200, 55));
/// # Ok::<(), hcv::Error>(())
/// ```
pub fn eval(pending: impl Evaluate + Copy) -> Result<()> {
    Runtime::global()?.eval(pending)
}
