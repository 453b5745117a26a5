//! The runtime that the commands run on.

use crate::Result;
use hcv::RuntimeBuilder;

/// Installs a global runtime that follows the environment, but tries no other tunings: a trial would make a frame late.
pub fn start_runtime() -> Result {
    RuntimeBuilder::from_environment()?.learning(false).build()?.install()?;
    Ok(())
}
