//! Runs the Python scripts that time other systems.

use crate::Result;
use crate::inputs::{Inputs, format_size};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Peers {
    /// Time hcv alone.
    #[arg(long)]
    pub no_peers: bool,
    /// A Python with the packages of peers/requirements.txt, or with CuPy for the GPU.
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
    /// The folder of the peers' scripts [default: benches/peers]
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
}

/// Milliseconds by workload, then by peer: the best of each peer's variants.
pub type Times = BTreeMap<String, BTreeMap<String, f64>>;

#[derive(Deserialize)]
struct Timing {
    workload: String,
    peer: String,
    ms: f64,
}

impl Peers {
    /// Adds to `times` whatever the script measured, even if it then failed.
    pub fn time(&self, script: &str, names: &[&str], inputs: &Inputs, extra: &[OsString], times: &mut Times) -> Result {
        let sizes = ["--size", &format_size(&inputs.size), "--volume", &format_size(&inputs.volume_size)];
        let args: Vec<_> = names.iter().chain(&sizes).map(OsString::from).chain(extra.iter().cloned()).collect();
        self.run(script, &args, |Timing { workload, peer, ms }| {
            let best = times.entry(workload).or_default().entry(peer).or_insert(ms);
            *best = best.min(ms);
        })
    }

    /// Hands over each line of JSON that the script prints; anything else goes to stderr.
    pub fn run<T: DeserializeOwned>(&self, script: &str, args: &[OsString], mut take: impl FnMut(T)) -> Result {
        let script = self.folder().join(script);
        let output = Command::new(&self.python).arg(&script).args(args).stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| format!("cannot run {}: {error}", self.python.display()))?;
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            serde_json::from_str(line).map_or_else(|_| eprintln!("{line}"), &mut take);
        }
        if !output.status.success() {
            return Err(format!("{} failed ({}); see --python and --no-peers", script.display(), output.status).into());
        }
        Ok(())
    }

    /// A binary copied to another machine finds the scripts from the repository's root.
    fn folder(&self) -> &Path {
        let beside_source = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/peers"));
        let default = if beside_source.is_dir() { beside_source } else { Path::new("benches/peers") };
        self.peers.as_deref().unwrap_or(default)
    }
}
