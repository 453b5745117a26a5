//! What a command prints. Nothing here panics on a closed pipe, or mixes text into an output.

use crate::descriptor::duplicate;
use crate::distinct::{identity, is_device};
use crate::stream::write_all_retrying;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static STDOUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);
static STDERR_IS_TAKEN: AtomicBool = AtomicBool::new(false);
/// The first failure to print the report.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Keeps text off the standard streams that `output` leads to.
pub fn make_way_for(output: &Path) {
    let Ok(file) = output.metadata() else { return };
    let leads_to = |stream: io::Result<File>| {
        let own = stream.and_then(|stream| stream.metadata());
        own.is_ok_and(|own| identity(&own).is_some_and(|own| Some(own) == identity(&file)))
    };
    // Text does no harm to a null device, and a terminal's user wants to see what goes wrong.
    let is_null = is_device(&file) && !io::stdout().is_terminal();
    STDOUT_IS_TAKEN.fetch_or(!is_null && leads_to(duplicate(io::stdout())), Relaxed);
    STDERR_IS_TAKEN.fetch_or(!is_device(&file) && leads_to(duplicate(io::stderr())), Relaxed);
}

/// Whether an output goes to the standard output.
pub fn stdout_is_taken() -> bool {
    STDOUT_IS_TAKEN.load(Relaxed)
}

/// Prints a line of the report: on the standard output or, if an output goes there, on the standard error.
pub fn say(line: impl Display) {
    if stdout_is_taken() {
        return tell(line);
    }
    let printed = match duplicate(io::stdout()) {
        // The standard library's own buffer could keep part of a line from a pipe that does not block.
        Ok(mut stdout) if !stdout.is_terminal() => print(&mut stdout, line),
        _ => print(&mut io::stdout(), line),
    };
    if let Err(cause) = printed {
        let _ = FAILURE.set(cause);
    }
}

/// Prints progress or a warning on the standard error, unless an output goes there.
pub fn tell(line: impl Display) {
    if !STDERR_IS_TAKEN.load(Relaxed) {
        let _ = print(&mut io::stderr(), line);
    }
}

/// Has the warnings of `hcv` go to [`tell`], unless the process has a logger already.
pub fn show_warnings() {
    struct Warnings;

    impl log::Log for Warnings {
        fn enabled(&self, metadata: &log::Metadata) -> bool {
            metadata.level() <= log::Level::Warn && metadata.target().starts_with("hcv")
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                tell(format_args!("hcv: {}", record.args()));
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Prints an error on the standard error, whatever else goes there.
pub fn complain(error: impl Display) {
    let _ = print(&mut io::stderr(), format_args!("error: {error}"));
}

fn print(stream: &mut impl io::Write, line: impl Display) -> io::Result<()> {
    write_all_retrying(stream, format!("{line}\n").as_bytes())
}

/// Whether the report has lost its reader. Work that writes nothing else can then stop.
pub fn is_unread() -> bool {
    FAILURE.get().is_some()
}

/// Prints the command's error, if it has one, and gives its status. A report that was lost is an error too, unless its
/// reader had seen enough, as `head` does.
pub fn exit_status(outcome: Result<(), impl Display>) -> ExitCode {
    match (outcome, FAILURE.get().filter(|cause| cause.kind() != ErrorKind::BrokenPipe)) {
        (Ok(()), None) => return ExitCode::SUCCESS,
        (Ok(()), Some(cause)) => complain(format_args!("cannot write the standard output: {cause}")),
        (Err(error), _) => complain(error),
    }
    ExitCode::FAILURE
}
