//! What the applications share, so that all treat their files and their pipes alike.
//!
//! A command calls [`show_warnings`] and [`check_files`] before any work, writes through [`Output`], prints with
//! [`say`] and [`tell`], and ends with [`exit_status`].

#![warn(missing_docs)]

mod choice;
mod measured;
mod output;
mod paths;
mod progress;
mod stream;

pub use choice::{Choice, which_picture};
pub use hcv_output::console::{complain, exit_status, is_unread, say, show_warnings, stdout_is_taken, tell};
pub use measured::measured;
pub use output::{Output, in_temporary_file, is_closed_pipe, unless_closed};
pub use paths::{check_ending, check_files, entries_named, is_stream, make_folder};
pub use progress::Progress;
pub use stream::{launched_rank, may_overlap, try_stream};
