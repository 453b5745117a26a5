//! Descriptors, clashes and closed pipes.

use crate::{Case, contents, succeed};
use std::fs::{self, File};
use std::io::PipeWriter;
use std::os::unix::fs::symlink;
use std::process::Command;
use tempfile::TempDir;

/// A pipe whose reader has gone.
pub fn closed_pipe() -> PipeWriter {
    std::io::pipe().unwrap().1
}

#[track_caller]
fn assert_refused(command: &mut Command, folder: &TempDir, cause: &str) {
    let before = contents(folder.path());
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
    assert!(contents(folder.path()) == before, "the folder has changed: {message}");
}

#[track_caller]
fn assert_quiet(command: &mut Command) {
    let message = String::from_utf8(succeed(command).stderr).unwrap();
    assert!(["error:", "panicked", "pipe"].iter().all(|word| !message.contains(word)), "{message}");
}

impl Case {
    fn folder_with_link_to_stdout(&self, output: &str) -> TempDir {
        let folder = self.folder();
        symlink("/proc/self/fd/1", folder.path().join("stdout")).unwrap();
        symlink(folder.path().join("stdout"), folder.path().join(output)).unwrap();
        folder
    }

    pub fn outputs_go_through_descriptors_without_the_report(&self) {
        for (output, expected) in self.outputs.iter().zip(self.expected()) {
            let folder = self.folder_with_link_to_stdout(output);
            assert!(succeed(&mut self.command(&folder)).stdout == expected, "{output} through a pipe");

            let all = folder.path().join("all");
            fs::write(&all, "earlier").unwrap();
            let redirection = File::options().append(true).open(&all).unwrap();
            let shared = || redirection.try_clone().unwrap();
            succeed(self.command(&folder).stdout(shared()));
            succeed(self.command(&folder).stdout(shared()).stderr(shared()));
            assert!(fs::read(all).unwrap() == [b"earlier", &expected[..], &expected].concat(), "{output} appended");
            assert!(folder.path().join(output).is_symlink() && folder.path().join("stdout").is_symlink());
        }
    }

    pub fn outputs_that_are_inputs_or_each_other_are_refused(&self) {
        for input in self.inputs {
            for output in self.outputs {
                for link in [symlink, fs::hard_link] {
                    let folder = self.folder();
                    link(folder.path().join(input), folder.path().join(output)).unwrap();
                    assert_refused(&mut self.command(&folder), &folder, "also an input");
                }
                let folder = self.folder_with_link_to_stdout(output);
                let redirection = File::options().append(true).open(folder.path().join(input)).unwrap();
                let before = fs::read(folder.path().join(input)).unwrap();
                let outcome = self.command(&folder).stdout(redirection).output().unwrap();
                assert!(String::from_utf8_lossy(&outcome.stderr).contains("also an input"), "{outcome:?}");
                assert_eq!(fs::read(folder.path().join(input)).unwrap(), before);
            }
            let folder = self.folder();
            assert_refused(self.command(&folder).env("HCV_TRACE", input), &folder, "also an input");
        }
        for pair in self.outputs.windows(2) {
            let folder = self.folder();
            symlink(folder.path().join(pair[0]), folder.path().join(pair[1])).unwrap();
            assert_refused(&mut self.command(&folder), &folder, "also another output");
        }
        for output in self.outputs {
            // The program's first file of its own would get this number.
            let folder = self.folder();
            symlink("/proc/self/fd/3", folder.path().join(output)).unwrap();
            let mut command = Command::new("sh");
            command.args(["-c", "exec \"$0\" \"$@\" 3>&-", self.binary]).args(self.arguments.split(' '));
            let outcome = command.current_dir(&folder).output().unwrap();
            assert!(String::from_utf8_lossy(&outcome.stderr).contains("descriptor 3 is not open"), "{outcome:?}");
        }
    }

    pub fn closed_pipes_end_it_quietly_and_lose_no_file(&self) {
        let expected = self.expected();
        let folder = self.folder();
        assert_quiet(self.command(&folder).stdout(closed_pipe()));
        assert!(self.written(&folder) == expected);

        let folder = self.folder();
        succeed(self.command(&folder).stdout(closed_pipe()).stderr(closed_pipe()));
        assert!(self.written(&folder) == expected);
        let failed = self.command(&folder).env("HCV_THREADS", "many").stderr(closed_pipe()).output().unwrap();
        assert_eq!(failed.status.code(), Some(1));

        for piped in self.outputs {
            let folder = self.folder_with_link_to_stdout(piped);
            assert_quiet(self.command(&folder).stdout(closed_pipe()));
            for (output, expected) in self.outputs.iter().zip(&expected).filter(|(output, _)| *output != piped) {
                assert!(fs::read(folder.path().join(output)).unwrap() == *expected, "{output} beside {piped}");
            }
        }
    }
}
