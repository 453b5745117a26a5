//! Finds the public files that some tests read.

use std::io::Write;
use std::path::PathBuf;

/// Gives the folder in `HCV_DATA`, or says that `test` is skipped.
pub fn public_data(test: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("HCV_DATA").map(PathBuf::from);
    if folder.is_none() {
        // The harness would hide the output of `eprintln!` for a test that passes.
        std::io::stderr().write_all(format!("SKIPPED without HCV_DATA: {test}\n").as_bytes()).unwrap();
    }
    folder
}
