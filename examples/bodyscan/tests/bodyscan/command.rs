//! The command, in a folder that holds `scanner.toml` and `echoes.npy`.

use crate::{ECHOES, GEOMETRY_1};
use hcv::tradeoff::OperatingPoints;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

fn write_inputs(folder: &Path) {
    for (name, bytes) in [("scanner.toml", GEOMETRY_1.as_bytes()), ("echoes.npy", ECHOES)] {
        fs::write(folder.join(name), bytes).unwrap();
    }
}

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_inputs(folder.path());
    folder
}

fn bodyscan(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bodyscan"));
    command.current_dir(folder).args(arguments.split(' ')).envs([("HCV_DEVICE", "cpu"), ("HCV_CACHE_DIR", "cache")]);
    command
}

/// Checks the exit code, and that each of `parts` is printed.
#[track_caller]
fn check(folder: &TempDir, arguments: &str, code: i32, parts: &[&str]) {
    let output = bodyscan(folder, arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(code) && parts.iter().all(|part| text.contains(part)), "{text}");
}

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    std::collections::BTreeSet::from_iter(fs::read_dir(folder).unwrap().map(name)).into_iter().collect()
}

#[test]
fn a_point_is_at_its_place_in_every_output() {
    let folder = folder();
    check(&folder, "echoes.npy -g scanner.toml --threshold 0.01 --explain", 0, &["8x6x8 voxels", "focus"]);
    let out = folder.path().join("scan");
    assert_eq!(names(&out), ["depth.pfm", "points.ply", "projection.png", "volume.npy"]);
    let picture = |name: &str| hcv_io::read(out.join(name)).unwrap().pixels.to_gray_f32().unwrap().into_vec().unwrap();
    let (depth, pixel) = (picture("depth.pfm"), 2 * 8 + 5);
    assert_eq!(picture("projection.png")[pixel], 255.0);
    assert!((depth[pixel] - 0.235).abs() < 1e-6 && depth.iter().filter(|depth| depth.is_finite()).count() == 1);

    let volume = npyz::NpyFile::new(fs::File::open(out.join("volume.npy")).unwrap()).unwrap();
    assert_eq!(volume.shape(), [8, 6, 8]);
    let peak = volume.into_vec::<f32>().unwrap()[3 * 48 + pixel];
    assert!((peak - 1.0).abs() < 0.01, "{peak}");
    let cloud = fs::read_to_string(out.join("points.ply")).unwrap();
    assert!(cloud.starts_with("ply\nformat ascii 1.0\ncomment in metres\nelement vertex 1\n"), "{cloud}");
    assert!(cloud.ends_with(&format!("end_header\n0.015 -0.005 0.235 {peak}\n")), "{cloud}");
}

#[test]
fn simulated_echoes_stay_labelled_through_files() {
    let folder = folder();
    check(&folder, "-g scanner.toml -o direct", 0, &["simulated echoes"]);
    check(&folder, "simulate -g scanner.toml", 0, &[]);
    check(&folder, "scan/simulated-echoes.npy -g scan/simulated-geometry.toml -o again", 0, &["simulated echoes"]);
    let [direct, again] = ["direct", "again"].map(|name| folder.path().join(name));
    assert_eq!(names(&direct).len(), 4);
    for name in names(&direct) {
        assert!(name.starts_with("simulated-"), "{name}");
        assert_eq!(fs::read(direct.join(&name)).unwrap(), fs::read(again.join(&name)).unwrap());
    }
    assert!(fs::read_to_string(direct.join("simulated-points.ply")).unwrap().contains("comment simulated"));
}

#[test]
fn an_exploration_resumes_after_a_kill_and_its_points_are_run() {
    let folder = folder();
    let explore = "explore echoes.npy -g scanner.toml --budget";
    let mut child =
        bodyscan(&folder, &format!("{explore} 64")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stderr.take().unwrap()).lines().any(|line| line.unwrap().contains("2 of 64")));
    child.kill().unwrap();
    child.wait().unwrap();
    let journal = || fs::read_to_string(folder.path().join("scan/journal.jsonl")).unwrap();
    let before = Vec::from_iter(journal().lines().take(5).map(String::from));

    check(&folder, &format!("{explore} 5 --explain"), 0, &["focus", "operating-points.svg"]);
    assert!(before.iter().all(|line| journal().matches(line).count() == 1));
    let settings = journal().matches("\"seconds\"").count();
    assert!(settings >= 5 && journal().matches("\"error %\"").count() + 1 >= settings);
    let points = OperatingPoints::load(folder.path().join("scan/operating-points.json")).unwrap();
    let [fastest, best] = [points.points().first(), points.points().last()].map(|point| &point.unwrap().setting);

    let run = "run echoes.npy -g scanner.toml --frames 1 --fps";
    check(&folder, &format!("{run} 0.01 -o views"), 0, &[&format!("scan 0: {best},"), "1 of 1 scans on time"]);
    assert_eq!(names(&folder.path().join("views")), ["00000-depth.pfm", "00000-projection.png"]);
    check(&folder, &format!("{run} 1e6"), 0, &[&format!("scan 0: {fastest},"), "no operating point meets", "0 of 1"]);
}

#[test]
fn a_run_without_points_explores_the_sample() {
    check(&folder(), "run -g scanner.toml --frames 2 --fps 50 --explain", 0, &["12 of 12", "focus", "of 2 scans"]);
}

#[test]
fn bad_input_is_named_and_nothing_is_written_or_lost() {
    let folder = folder();
    fs::write(folder.path().join("volume.npy"), ECHOES).unwrap();
    for (arguments, code, cause) in [
        ("echoes.npy", 2, "--geometry"),
        ("absent.npy -g scanner.toml", 1, "cannot read absent.npy"),
        ("scanner.toml -g echoes.npy", 1, "cannot read the geometry echoes.npy"),
        ("volume.npy -g scanner.toml -o .", 1, "also an input"),
        ("echoes.npy -g scanner.toml -o echoes.npy", 1, "cannot make the folder"),
        ("--pitch 0.00001", 1, "over the limit"),
        ("--subsample 0", 2, "--subsample"),
        ("--threshold nan", 2, "a threshold is"),
        ("run echoes.npy absent.npy -g scanner.toml -o views", 1, "cannot read absent.npy"),
        ("run echoes.npy -g scanner.toml --frames 0 -o echoes.npy", 1, "cannot make the folder"),
        ("simulate --point 1,2", 2, "three numbers"),
        ("run --fps 0", 2, "a rate is"),
        ("run echoes.npy -g scanner.toml --points scanner.toml", 1, "cannot use scanner.toml"),
    ] {
        check(&folder, arguments, code, &[cause]);
    }
    assert_eq!(names(folder.path()), ["echoes.npy", "scanner.toml", "volume.npy"]);
    assert_eq!(fs::read(folder.path().join("volume.npy")).unwrap(), ECHOES);
}

#[cfg(target_os = "linux")]
fn write_inputs_and_a_point(folder: &Path) {
    write_inputs(folder);
    let points = r#"{"format": "hcv operating points", "version": 1, "subject": "a point", "device": "any",
        "metrics": {"error %": "lower"},
        "points": [{"knobs": {"pitch": 1, "subsample": 1}, "seconds": 0.001, "metrics": {"error %": 0}}]}"#;
    fs::write(folder.join("points.json"), points).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_writes_no_views_stops_when_its_reader_has_gone() {
    let folder = tempfile::tempdir().unwrap();
    write_inputs_and_a_point(folder.path());
    let mut command = bodyscan(&folder, "run echoes.npy -g scanner.toml --points points.json --frames 1000000000");
    assert!(command.stdout(app_checks::closed_pipe()).status().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_journal_goes_down_a_pipe_and_is_not_read_from_it() {
    let folder = folder();
    std::os::unix::fs::symlink("/proc/self/fd/1", folder.path().join("journal.jsonl")).unwrap();
    let output = bodyscan(&folder, "explore echoes.npy -g scanner.toml --budget 1 -o .").output().unwrap();
    let journal = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && journal.lines().all(|line| line.starts_with('{')), "{output:?}");
    assert_eq!(journal.lines().count(), 3);
}

#[cfg(target_os = "linux")]
app_checks::check!(
    one_scan,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_bodyscan"),
        arguments: "echoes.npy -g scanner.toml",
        prepare: write_inputs,
        inputs: &["echoes.npy", "scanner.toml"],
        outputs: &["scan/projection.png", "scan/depth.pfm", "scan/points.ply", "scan/volume.npy"],
    }
);

#[cfg(target_os = "linux")]
app_checks::check!(
    a_sequence,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_bodyscan"),
        arguments: "run echoes.npy -g scanner.toml --points points.json --frames 1 -o views",
        prepare: write_inputs_and_a_point,
        inputs: &["echoes.npy", "scanner.toml", "points.json"],
        outputs: &["views/00000-projection.png", "views/00000-depth.pfm"],
    }
);
