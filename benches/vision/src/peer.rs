//! The Python process that runs the peers. It answers each line of JSON with one.

use crate::Result;
use crate::inputs::Inputs;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Python {
    /// A Python with the packages of benches/vision/peers/requirements.txt.
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
}

pub struct Peer {
    child: Child,
    answers: BufReader<ChildStdout>,
    folder: TempDir,
}

/// As many as the global runtime has.
pub fn threads() -> Result<usize> {
    match std::env::var("HCV_THREADS") {
        Ok(count) => Ok(count.parse().map_err(|_| format!("HCV_THREADS is `{count}`, not a number"))?),
        Err(_) => Ok(std::thread::available_parallelism()?.get()),
    }
}

impl Peer {
    pub fn start(Python { python }: &Python, inputs: &Inputs) -> Result<Peer> {
        let folder = tempfile::tempdir()?;
        inputs.save(folder.path())?;
        let mut command = Command::new(python);
        command.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/peers/serve.py")]);
        command.arg(folder.path()).arg(threads()?.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        // glibc then reuses a freed result's pages, as `hcv` does, and the peers pay for no page faults.
        command.env("MALLOC_MMAP_MAX_", "0").env("MALLOC_TRIM_THRESHOLD_", "4000000000");
        let mut child = command.spawn().map_err(|error| format!("cannot run {}: {error}", python.display()))?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Peer { child, answers, folder })
    }

    /// Where arrays are exchanged.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &serde_json::Value) -> Result<T> {
        let mut answer = String::new();
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{request}")?;
        if self.answers.read_line(&mut answer)? == 0 {
            return Err(format!("the peers stopped at {request}; see --python").into());
        }
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // This closes its input, which ends it. A failure has been reported by `ask`.
        let _ = self.child.wait();
    }
}
