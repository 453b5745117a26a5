//! Runs a test in a process of its own, for what a process has only one of.

use std::process::Command;

const ROLE: &str = "HCV_TEST_ROLE";

/// What the parent asked of this process, or None in the parent.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Runs the calling test again with these variables, and no other `HCV_` setting.
pub fn run(role: &str, variables: &[(&str, &str)]) {
    errors_of(role, variables);
}

/// The same, giving what it wrote to stderr.
pub fn errors_of(role: &str, variables: &[(&str, &str)]) -> String {
    start(Command::new(std::env::current_exe().unwrap()), role, variables)
}

/// The same after a shell's `ulimit` with these arguments. A file that is too large then fails to grow, as on a full disk.
#[cfg(unix)]
pub fn run_within(limit: &str, variables: &[(&str, &str)]) {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("trap '' XFSZ; ulimit {limit} && exec \"$0\" \"$@\"")]);
    command.arg(std::env::current_exe().unwrap());
    start(command, limit, variables);
}

fn start(mut command: Command, role: &str, variables: &[(&str, &str)]) -> String {
    command.args(["--exact", std::thread::current().name().unwrap()]).env(ROLE, role);
    for name in [
        "HCV_DEVICE",
        "HCV_OPENCL_DEVICE",
        "HCV_FLUSH_DENORMALS",
        "HCV_THREADS",
        "HCV_MEMORY_LIMIT",
        "HCV_CACHE_DIR",
        "HCV_TRACE",
    ] {
        command.env_remove(name);
    }
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && report.contains(" 1 passed"), "with {variables:?}: {report}{errors}");
    errors.into_owned()
}
