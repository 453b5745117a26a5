//! The `rebuild` command: what the six pipelines cost a user's release build.

use hcv_bench::Result;

/// Each pipeline has a module of its own name. The generic ones get the arguments that are timed.
const PIPELINES: [(&str, &str); 6] = [
    ("local_laplacian", ""),
    ("bilateral_grid", ""),
    ("nl_means", "::<3>"),
    ("camera_pipe", ""),
    ("iir_blur", "::<3>"),
    ("interpolate", ""),
];

pub fn run() -> Result {
    let modules = PIPELINES.map(|(name, _)| (name, format!("benches/photo/src/{name}.rs")));
    let functions = PIPELINES.map(|(name, arguments)| format!("{name}::{name}{arguments}"));
    hcv_bench::rebuild::time("the six pipelines", &modules, &functions)
}
