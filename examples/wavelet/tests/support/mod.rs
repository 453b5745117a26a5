//! Videos, and the binary in a folder of its own.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_wavelet");

/// A Y4M with these tags, and this many samples in a frame. It uses the whole range of its bits.
pub fn video(tags: &str, samples: usize, bits: u32, frames: usize) -> Vec<u8> {
    let mut video = format!("YUV4MPEG2 {tags}\n").into_bytes();
    for frame in 0..frames {
        video.extend(b"FRAME\n");
        for at in 0..samples {
            let sample = if at < 2 { [0, usize::MAX][at] } else { at * at * 37 + frame * (at + 101) } % (1 << bits);
            video.extend(&sample.to_le_bytes()[..bits.div_ceil(8) as usize]);
        }
    }
    video
}

pub fn gray(frames: usize) -> Vec<u8> {
    video("W8 H6 F25:1 Cmono", 48, 8, frames)
}

/// Gives what the command printed, after feeding it `input`.
pub fn feed(mut command: Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that fails may stop reading.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

#[track_caller]
pub fn succeeds(output: Output) -> String {
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{report}");
    report
}

#[track_caller]
pub fn assert_fails_with(cause: &str, output: Output) {
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{report}");
    assert!(report.lines().any(|line| line.starts_with("error: ") && line.contains(cause)), "{report}");
}

pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(name: &str, content: &[u8]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write(name, content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: &[u8]) {
        fs::write(self.path(name), content).unwrap();
    }

    /// If it uses MPI, it does so through shared memory and loopback alone.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,vader"), ("OMPI_MCA_oob_tcp_if_include", "lo")]);
        // Jobs that start together race to make one session folder.
        command.env("OMPI_MCA_orte_tmpdir_base", self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        feed(self.command(BINARY, arguments), &[])
    }
}
