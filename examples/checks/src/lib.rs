//! The tests that every application must pass. They use `/proc`, and only links and pipes of their own.

#![cfg(target_os = "linux")]

mod outputs;
mod settings;

pub use outputs::closed_pipe;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

/// One command line, in a folder of its own.
pub struct Case {
    pub binary: &'static str,
    pub arguments: &'static str,
    /// Writes the inputs into the folder.
    pub prepare: fn(&Path),
    pub inputs: &'static [&'static str],
    /// Every run gives them the same bytes.
    pub outputs: &'static [&'static str],
}

/// Declares a module with every test of one [`Case`].
#[macro_export]
macro_rules! check {
    ($name:ident, $case:expr) => {
        mod $name {
            use super::*;
            const CASE: $crate::Case = $case;
            $crate::check!(@tests
                outputs_go_through_descriptors_without_the_report
                outputs_that_are_inputs_or_each_other_are_refused
                closed_pipes_end_it_quietly_and_lose_no_file
                it_obeys_the_threads_and_the_trace
                it_obeys_the_device_and_the_cache_and_gives_the_same_files
            );
        }
    };
    (@tests $($test:ident)+) => {
        $(#[test]
        fn $test() {
            CASE.$test();
        })+
    };
}

impl Case {
    /// It has the inputs, and the folders for the outputs.
    pub fn folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in self.inputs.iter().chain(self.outputs) {
            fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        }
        (self.prepare)(folder.path());
        folder
    }

    pub fn command(&self, folder: &TempDir) -> Command {
        let mut command = Command::new(self.binary);
        command.args(self.arguments.split(' ')).current_dir(folder).stdin(Stdio::null());
        command.env("HCV_DEVICE", "cpu").env("HCV_CACHE_DIR", "cache").env_remove("HCV_TRACE");
        command
    }

    fn written(&self, folder: &TempDir) -> Vec<Vec<u8>> {
        self.outputs.iter().map(|output| fs::read(folder.path().join(output)).unwrap()).collect()
    }

    /// The outputs of a plain run.
    fn expected(&self) -> Vec<Vec<u8>> {
        let folder = self.folder();
        succeed(&mut self.command(&folder));
        self.written(&folder)
    }
}

#[track_caller]
fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    output
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let files = hcv_output::files_below(folder).into_iter();
    files.map(|path| (path.clone(), fs::read(path).ok())).collect()
}
