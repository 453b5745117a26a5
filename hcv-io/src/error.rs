//! The one error type.

use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Why a file could not be read or written. Its text names the cause, and the file if there is one.
///
/// ```
/// let error = hcv_io::read("absent.png").unwrap_err();
/// assert_eq!(error.kind(), hcv_io::ErrorKind::Io(std::io::ErrorKind::NotFound));
/// assert!(error.to_string().contains("absent.png"));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system refused to open, read or write.
    Io(io::ErrorKind),
    /// The content is truncated, damaged or inconsistent, or arguments do not fit together.
    Invalid,
    /// A format or variant that is not decoded, or pixels that the format cannot hold.
    Unsupported,
    /// There are several pictures where one was asked for; [`read_all`](crate::read_all) gives them.
    Several,
    /// A folder holds no image of the kind that was asked for.
    Empty,
    /// The content is past one of the limits on sizes and counts, or there is no memory for it.
    Limit,
    /// A pending image could not be evaluated.
    Evaluation,
    /// The file was changed or replaced while its pixels were still to be read.
    Changed,
}

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

/// `error!(Invalid, "…")` is an error of that kind with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}
pub(crate) use error;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Error {
        Error { kind, message }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn truncated() -> Error {
        error!(Invalid, "the file is truncated")
    }

    pub(crate) fn within(self, context: impl Display) -> Error {
        Error { kind: self.kind, message: format!("{context}: {}", self.message) }
    }

    pub(crate) fn reading(self, path: &Path) -> Error {
        self.within(format_args!("cannot read {}", path.display()))
    }

    pub(crate) fn writing(self, path: &Path) -> Error {
        self.within(format_args!("cannot write {}", path.display()))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        if let Some(own) = error.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) {
            return own.clone();
        }
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::truncated(),
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => error!(Invalid, "{error}"),
            io::ErrorKind::OutOfMemory => error!(Limit, "there is no memory for its content"),
            kind => Error::new(ErrorKind::Io(kind), error.to_string()),
        }
    }
}

impl From<hcv::Error> for Error {
    fn from(error: hcv::Error) -> Error {
        match &error {
            hcv::Error::Source { cause, .. } if let Some(own) = cause.downcast_ref::<Error>() => own.clone(),
            hcv::Error::Limit { .. } => error!(Limit, "{error}"),
            _ => error!(Evaluation, "{error}"),
        }
    }
}

/// The format libraries assert on some damaged files, and one such file must not end a batch.
pub(crate) fn without_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(error!(Invalid, "the decoder failed on its content")))
}
