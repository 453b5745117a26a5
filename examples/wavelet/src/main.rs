//! Compresses video with the 3-D Daubechies-4 transform, on every device of one machine or of many.

mod archive;
mod budget;
mod bytes;
mod compare;
#[cfg(test)]
mod damage_tests;
mod decode;
mod encode;
mod entropy;
mod files;
mod format;
mod group;
mod partial;
mod progress;
mod ranks;
mod sample;
mod source;

use app_support::{exit_status, is_closed_pipe};
use clap::Parser;
use ranks::Ranks;
use std::path::PathBuf;
use std::process::ExitCode;

type Error = Box<dyn std::error::Error + Send + Sync>;
type Result<T = ()> = std::result::Result<T, Error>;

/// Compresses video with the 3-D Daubechies-4 transform. With no arguments, it encodes a sample clip.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Compresses a video. If it is killed, the same command goes on from the last whole group.
    Encode(encode::Options),
    /// Turns an .hcvw file back into video.
    Decode {
        /// An .hcvw file, or - for the standard input.
        input: PathBuf,
        /// The Y4M video to write, or - for the standard output.
        #[arg(short, long)]
        output: PathBuf,
    },
    /// Prints the PSNR between two Y4M videos, one of which may be - for the standard input.
    Compare { first: PathBuf, second: PathBuf },
    /// Writes the simulated sample clip.
    Sample {
        /// The Y4M video to write, or - for the standard output.
        #[arg(short, long)]
        output: PathBuf,
        /// In pixels.
        #[arg(long, default_value_t = sample::SIZE[0])]
        width: usize,
        /// In pixels.
        #[arg(long, default_value_t = sample::SIZE[1])]
        height: usize,
        /// The clip's length.
        #[arg(long, default_value_t = sample::FRAMES)]
        frames: usize,
    },
}

/// The entropy coder has as many threads as the runtime, whose own failure is left for the root to report.
fn start_threads() -> Result {
    let wanted = hcv::Runtime::global().map_or(1, hcv::Runtime::threads);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(wanted);
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?)
}

fn run(command: Command, ranks: &mut Ranks) -> Result {
    ranks.check_runtimes()?;
    start_threads()?;
    match command {
        Command::Encode(options) => encode::run(&options, ranks),
        Command::Decode { input, output } => decode::run(&input, &output, ranks),
        _ if !ranks.is_root() => Ok(()),
        Command::Compare { first, second } => compare::run(&first, &second),
        Command::Sample { output, width, height, frames } => sample::write(&output, [width, height], frames),
    }
}

fn check_files(command: &Command) -> Result {
    match command {
        Command::Encode(options) => options.check_files(),
        Command::Decode { input, output } => files::check_files(&[input], &[output]),
        Command::Compare { first, second } => files::check_files(&[first, second], &[]),
        Command::Sample { output, .. } => files::check_files(&[], &[output]),
    }
}

fn main() -> ExitCode {
    app_support::show_warnings();
    let command =
        if std::env::args_os().len() > 1 { Command::parse() } else { Command::parse_from(["wavelet", "encode"]) };
    let mut ranks = match check_files(&command).and_then(|()| Ranks::join()) {
        Ok(ranks) => ranks,
        Err(error) => return exit_status(Err(error)),
    };
    // The root speaks for all, and before it leaves the job: `mpirun` kills the rest once any rank has failed.
    match run(command, &mut ranks) {
        Ok(()) => exit_status(Result::Ok(())),
        // A command has one output, so nothing is left to do once its reader has gone.
        Err(error) if is_closed_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) if ranks.is_root() => exit_status(Err(ranks.with_rank(error))),
        Err(_) => ExitCode::FAILURE,
    }
}
