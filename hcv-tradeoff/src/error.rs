//! What can go wrong in exploring, storing and managing.

use crate::Setting;
use std::path::PathBuf;

/// Why operating points could not be found, stored or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Knobs, metrics or a goal that cannot be used, or a name that is not among them.
    #[error("{message}")]
    #[non_exhaustive]
    Declaration {
        /// What is wrong, and what would be right.
        message: String,
    },
    /// The application failed to measure a setting.
    #[error("cannot measure {metric} at {setting}: {cause}")]
    #[non_exhaustive]
    Measurement {
        /// The metric's name, or `seconds`.
        metric: String,
        /// The knobs' values.
        setting: Setting,
        /// The application's own error.
        cause: Cause,
    },
    /// A file is unreadable, unwritable, damaged or from a later release.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Cause,
    },
}

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn declaration(message: impl Into<String>) -> Error {
    Error::Declaration { message: message.into() }
}

/// The error for a name that is none of `known`.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a String>) -> Error {
    declaration(format!("there is no {kind} {name:?}, only {:?}", Vec::from_iter(known)))
}
