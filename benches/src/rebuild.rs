//! What the macros cost a user's release build. Needs Cargo and the sources.

use crate::Result;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

/// Times a program that uses these functions. Each module is a name and a file, from the repository's root.
pub fn time(label: &str, modules: &[(&str, String)], functions: &[String]) -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("the package has no workspace")?;
    let folder = root.join("target/rebuild");
    let copy = |from: &str, to: &str| {
        let from = root.join(from);
        let text =
            std::fs::read_to_string(&from).map_err(|error| format!("cannot read {}: {error}", from.display()))?;
        std::fs::create_dir_all(folder.join("src"))?;
        crate::write(&folder.join(to), &text)
    };
    copy("Cargo.lock", "Cargo.lock")?;
    crate::write(&folder.join("Cargo.toml"), MANIFEST)?;
    crate::write(&folder.join("src/main.rs"), &main_source(modules, functions))?;

    let build_seconds = || -> Result<f64> {
        modules.iter().try_for_each(|(name, file)| copy(file, &format!("src/{name}.rs")))?;
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["build", "--release", "--target-dir", "target"]).env("CARGO_INCREMENTAL", "0").current_dir(&folder);
        let start = Instant::now();
        match cargo.status().map_err(|error| format!("cannot run cargo: {error}"))? {
            status if status.success() => Ok(start.elapsed().as_secs_f64()),
            status => Err(format!("the build in {} failed ({status})", folder.display()).into()),
        }
    };
    // The first build makes the dependencies.
    build_seconds()?;
    let cores = std::thread::available_parallelism()?;
    println!("rebuilding {label} in release on {cores} cores: {:.1} s", build_seconds()?);
    Ok(())
}

/// A workspace of its own, so that it has Cargo's default profile, as a user's crate does.
const MANIFEST: &str = r#"[package]
name = "rebuild"
edition = "2024"

[dependencies]
hcv-runtime = { path = "../../hcv-runtime" }

[workspace]
"#;

/// Takes the address of each function, so that none is dropped as dead code.
fn main_source(modules: &[(&str, String)], functions: &[String]) -> String {
    let modules: String = modules.iter().map(|(name, _)| format!("mod {name};\n")).collect();
    let uses: String =
        functions.iter().map(|path| format!("    std::hint::black_box({path} as *const ());\n")).collect();
    format!("{modules}\nfn main() {{\n{uses}}}\n")
}
