//! The command as users run it, with a store of its own.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

fn hcv(cache: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hcv"));
    command.args(arguments).env("HCV_CACHE_DIR", cache).env("HCV_DEVICE", "cpu").env("HCV_THREADS", "2");
    command
}

fn json(cache: &Path, arguments: &[&str]) -> Vec<Value> {
    let Output { status, stdout, stderr } = hcv(cache, arguments).arg("--json").output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    serde_json::from_slice(&stdout).unwrap()
}

fn refusal(cache: &Path, arguments: &[&str]) -> String {
    let output = hcv(cache, arguments).output().unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

fn stored_units(cache: &Path) -> u64 {
    let rows = json(cache, &["models", "show"]);
    rows.iter().filter(|row| row["source"] == "stored").map(|row| row["units"].as_u64().unwrap()).sum()
}

#[cfg(target_os = "linux")]
fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../hcv-runtime/src/learn/tuning-1.json")
}

fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| std::fs::read(&path).map_or_else(|_| files(&path), |bytes| vec![(path.clone(), bytes)]))
        .collect()
}

#[test]
fn devices_lists_the_cpu_first() {
    let cache = tempfile::tempdir().unwrap();
    let devices = json(cache.path(), &["devices"]);
    assert!(devices[0]["kind"] == "cpu" && devices[0]["cores"] == 2 && devices[0]["used_by_auto"] == true);
    assert!(devices.len() > 1 || std::env::var_os("HCV_REQUIRE_OPENCL").is_none());
    let table = String::from_utf8(hcv(cache.path(), &["devices"]).output().unwrap().stdout).unwrap();
    assert_eq!(table.lines().count(), 1 + devices.len());
}

#[test]
fn a_calibration_that_is_killed_goes_on_where_it_stopped() {
    let cache = tempfile::tempdir().unwrap();
    let (mut child, start) = (hcv(cache.path(), &["calibrate"]).stdout(Stdio::null()).spawn().unwrap(), Instant::now());
    while stored_units(cache.path()) < 2 && start.elapsed() < Duration::from_secs(100) {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let (units, before) = (stored_units(cache.path()), files(cache.path()));
    let mut budgets =
        ["2", "10", "60"].into_iter().map(|budget| json(cache.path(), &["calibrate", "--budget", budget]));
    let summary = budgets.find(|summary| summary[0]["units"].as_u64() > Some(units)).unwrap();
    assert!(units >= 2 && summary[0]["refined_error"].is_f64());
    let after = files(cache.path());
    assert!(before.iter().all(|file| after.contains(file)), "a stored unit was measured again");
}

#[test]
fn processes_share_a_store() {
    let (cache, fixture) = (tempfile::tempdir().unwrap(), fixture());
    let commands = [&["calibrate", "--budget", "0.5"][..], &["models", "import", fixture.to_str().unwrap()]];
    let start =
        |index: usize| hcv(cache.path(), commands[index % 2]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    assert!(Vec::from_iter((0..8).map(start)).into_iter().all(|child| child.unwrap().wait().unwrap().success()));
    assert!(stored_units(cache.path()) >= 3);
    assert!(files(cache.path()).iter().all(|(_, bytes)| serde_json::from_slice::<Value>(bytes).is_ok()));
}

#[test]
fn a_store_survives_export_reset_and_import() {
    let cache = tempfile::tempdir().unwrap();
    let [first, second] =
        ["first.json", "second é.json"].map(|name| cache.path().join(name).to_str().unwrap().to_owned());
    assert!(refusal(cache.path(), &["models", "export", &first]).contains("nothing has been learned"));
    assert_eq!(json(cache.path(), &["models", "import", fixture().to_str().unwrap()])[0]["units"], 3);
    json(cache.path(), &["models", "export", &first]);
    assert_eq!(json(cache.path(), &["models", "reset"]).len(), 1);
    assert_eq!((stored_units(cache.path()), json(cache.path(), &["models", "reset"]).len()), (0, 0));

    // As a Windows editor saves it.
    let text = std::fs::read_to_string(&first).unwrap();
    std::fs::write(&first, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    json(cache.path(), &["models", "import", &first]);
    json(cache.path(), &["models", "export", &second]);
    assert_eq!(std::fs::read_to_string(second).unwrap(), text);
}

#[test]
fn timings_whose_knobs_are_gone_are_kept_and_shown() {
    let cache = tempfile::tempdir().unwrap();
    let [old, new] = ["old.json", "new.json"].map(|name| cache.path().join(name).to_str().unwrap().to_owned());
    std::fs::write(&old, std::fs::read_to_string(fixture()).unwrap().replacen("strip=", "gone=", 2)).unwrap();
    json(cache.path(), &["models", "import", &old]);
    assert_eq!(json(cache.path(), &["models", "show"])[2]["outdated"], 2);
    json(cache.path(), &["models", "export", &new]);
    assert_eq!(std::fs::read_to_string(new).unwrap().matches("gone=").count(), 2);
}

#[test]
fn a_bad_import_names_the_cause_and_changes_nothing() {
    let (cache, whole) = (tempfile::tempdir().unwrap(), std::fs::read_to_string(fixture()).unwrap());
    let (file, key) = (cache.path().join("bad.json"), whole.rfind("\"key\":\"").unwrap() + 7);
    for (text, cause) in [
        (whole[..whole.len() / 2].to_owned(), "not a whole file"),
        ("{}".into(), "not a whole file"),
        (whole.replace("\"version\":1", "\"version\":2"), "version 2"),
        (format!("{}../{}", &whole[..key], &whole[key + 3..]), "damaged"),
    ] {
        std::fs::write(&file, text).unwrap();
        let message = refusal(cache.path(), &["models", "import", file.to_str().unwrap()]);
        assert!(message.contains(cause) && message.contains("bad.json"), "{message}");
    }
    assert!(refusal(cache.path(), &["models", "import", "absent.json"]).contains("absent.json"));
    assert_eq!(stored_units(cache.path()), 0);
}

#[test]
fn calibrate_refuses_a_bad_budget_and_a_folder_that_it_cannot_write() {
    for budget in ["--budget=0", "--budget=-3", "--budget=soon", "--budget=NaN"] {
        assert!(refusal(Path::new("unused"), &["calibrate", budget]).contains("a number of seconds"));
    }
    assert!(refusal(&fixture(), &["calibrate"]).contains("cannot write"));
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_only_whole_files_in_the_store() {
    let cache = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 2 && exec \"$0\" models import \"$1\"", env!("CARGO_BIN_EXE_hcv")]);
    let output = command.arg(fixture()).env("HCV_CACHE_DIR", cache.path()).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{output:?}");
    let files = files(cache.path());
    assert!(!files.is_empty() && files.iter().all(|(_, bytes)| serde_json::from_slice::<Value>(bytes).is_ok()));
}

#[test]
#[cfg(target_os = "linux")]
fn an_export_goes_through_a_descriptor_and_never_into_the_store() {
    let (cache, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let [plain, link, hard] = ["plain", "link", "hard"].map(|name| folder.path().join(name).display().to_string());
    json(cache.path(), &["models", "import", fixture().to_str().unwrap()]);
    json(cache.path(), &["models", "export", &plain]);
    std::os::unix::fs::symlink("/proc/self/fd/1", &link).unwrap();
    let piped = hcv(cache.path(), &["models", "export", &link]).output().unwrap();
    assert_eq!(piped.stdout, std::fs::read(plain).unwrap());

    for arguments in [&["models", "export", &link][..], &["models", "show"], &["models", "show", "--json"]] {
        let output = hcv(cache.path(), arguments).stdout(closed_pipe()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    let failed = hcv(cache.path(), &["models", "import", "absent"]).stderr(closed_pipe()).status();
    assert_eq!(failed.unwrap().code(), Some(1));

    let before = files(cache.path());
    std::fs::hard_link(&before[0].0, &hard).unwrap();
    assert!(refusal(cache.path(), &["models", "export", &hard]).contains("also an input"));
    assert_eq!(files(cache.path()), before);
}
