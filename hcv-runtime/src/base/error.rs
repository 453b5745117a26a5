//! The one error type.

use std::sync::Arc;

/// Why an image could not be made or evaluated.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn share(v: i32) -> i32 {
///     60 / v
/// }
///
/// let error = share::apply(&Image::from_vec([2, 1], vec![5, 0])?).to_vec().unwrap_err();
/// assert!(matches!(error, hcv::Error::Fault { .. }));
/// assert!(error.to_string().starts_with("kernel `share` faulted at position (1, 0)"));
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Shapes that do not fit together, or a negative radius.
    #[error("{message}")]
    #[non_exhaustive]
    Shape {
        /// What did not fit, and in which call.
        message: String,
    },
    /// An operator was given an argument that it cannot use, as [`Image::refused`](crate::Image::refused) reports, or a
    /// kernel compares a type whose comparison is written by hand.
    #[error("{message}")]
    #[non_exhaustive]
    Argument {
        /// The cause, and the call.
        message: String,
    },
    /// A kernel did something at which its plain function would panic, or an `on_host` function panicked.
    #[error("{message}")]
    #[non_exhaustive]
    Fault {
        /// The kernel, the cause, the source line, the `apply` line and the position.
        message: String,
    },
    /// A device is missing, lacks a feature, failed, or gave results that differ from the CPU's.
    #[error("{message}")]
    #[non_exhaustive]
    Device {
        /// The device and the cause.
        message: String,
    },
    /// An image, a window or a graph is too large to hold, memory has run out, or a thread cannot be started.
    #[error("{message}")]
    #[non_exhaustive]
    Limit {
        /// What was asked for, and the limit.
        message: String,
    },
    /// A [`CancelToken`](crate::CancelToken) stopped the evaluation. What it did not finish is still pending.
    #[error("{message}")]
    #[non_exhaustive]
    Cancelled {
        /// Whether it was a call or a deadline.
        message: String,
    },
    /// A [`Source`](crate::Source) could not supply a region.
    #[error("{message}")]
    #[non_exhaustive]
    Source {
        /// The cause, as text.
        message: String,
        /// The source's own error, to downcast.
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A rank of a cluster failed, or left the job early.
    #[error("{message}")]
    #[non_exhaustive]
    Rank {
        /// Its number.
        rank: usize,
        /// The rank and the cause.
        message: String,
    },
    /// An `HCV_` variable or a builder's setting has a value that cannot be used, there is a global runtime already,
    /// or MPI was started before.
    #[error("{message}")]
    #[non_exhaustive]
    Setting {
        /// The setting and what it takes.
        message: String,
    },
}

impl Error {
    pub(crate) fn of_source(cause: Box<dyn std::error::Error + Send + Sync>) -> Error {
        cause
            .downcast()
            .map_or_else(|cause| Error::Source { message: cause.to_string(), cause: cause.into() }, |own| *own)
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// `error!(Shape, "…")` is that variant with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::$kind { message: format!($($message)+) }
    };
}
pub(crate) use error;
