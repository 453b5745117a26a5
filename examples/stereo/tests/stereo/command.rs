//! The binary.

use crate::matcher::blocks;
use hcv::Image;
use hcv::tradeoff::OperatingPoints;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use stereo::Settings;
use tempfile::TempDir;

const SIZE: [usize; 2] = [48, 8];

/// A folder with l.png, r.png and truth.png, which scores only the top row and holds twice its disparity.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, view) in ["l.png", "r.png"].into_iter().zip(blocks(SIZE[0], SIZE[1]).views()) {
            hcv_io::write(folder.path(name), view.clone()).unwrap();
        }
        let truth = Image::from_fn(SIZE, |x, y, _| if y == 0 && x >= 8 { 10u8 } else { 0 });
        hcv_io::write(folder.path("truth.png"), truth).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn values(&self, name: &str) -> Vec<f32> {
        hcv_io::read(self.path(name)).unwrap().pixels.to_gray_f32().unwrap().to_vec().unwrap()
    }

    fn output(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stereo"));
        command.args(line.split(' ')).env("HCV_DEVICE", "cpu").current_dir(&self.0).output().unwrap()
    }

    /// Gives stdout, then stderr.
    fn succeeds(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn fails(&self, line: &str, cause: &str) {
        let (before, output) = (contents(self.0.path()), self.output(line));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)) && message.contains(cause), "{line}: {message}");
        assert_eq!(contents(self.0.path()), before, "{line} changed the folder");
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
fn match_writes_both_formats_and_scores_them() {
    let folder = Folder::new();
    let line = "match l.png r.png --max-disparity 9 --arm 4 --truth truth.png";
    let report = folder.succeeds(&format!("{line} --scale 2 -o d.pfm --explain"));
    assert!(report.contains("\n0.00% of") && report.contains("sum_across"), "{report}");
    assert!(folder.succeeds(&format!("{line} -o d.png --preview p.png")).contains("\n100.00% of"));

    let settings = Settings { max_disparity: 9, arm: 4, ..Settings::DEFAULT };
    let expected = blocks(SIZE[0], SIZE[1]).disparity(&settings).unwrap().to_vec().unwrap();
    assert_eq!(folder.values("d.pfm"), expected);
    assert_eq!(folder.values("d.png"), Vec::from_iter(expected.iter().map(|d| (256.0 * d).round())));
    assert_eq!(folder.values("p.png").len(), 2 * expected.len());
    assert_eq!(folder.values("p.png")[..SIZE[0]], folder.values("l.png")[..SIZE[0]]);
}

#[test]
fn match_with_no_views_simulates_a_scene() {
    let folder = Folder::new();
    let report = folder.succeeds("match --arm 2 --max-disparity 0");
    assert!(report.contains("simulated") && report.contains("100.00% of"), "{report}");
    assert_eq!(folder.values("disparity.png"), [0.0; 448 * 336]);
}

#[test]
fn match_names_what_is_wrong_and_changes_nothing() {
    let folder = Folder::new();
    hcv_io::write(folder.path("small.png"), Image::from_fn([5, 4], |_, _, _| 0u8)).unwrap();
    fs::write(folder.path("notes.png"), "not a picture").unwrap();
    for (arguments, cause) in [
        ("l.png small.png", "the left is 48x8 and the right is 5x4"),
        ("l.png", "<RIGHT>"),
        ("l.png absent.png", "cannot read absent.png"),
        ("notes.png r.png", "cannot read notes.png"),
        ("l.png r.png -o ./l.png", "also an input"),
        ("l.png r.png -o d.jpg", ".pfm or .png"),
        ("l.png r.png -o absent/d.png", "cannot write absent/d.png"),
        ("l.png r.png --max-disparity 1 --preview p.txt", "cannot write p.txt"),
        ("l.png r.png --max-disparity 256", "up to 255"),
        ("l.png r.png --max-disparity 5000 -o d.pfm", "from 0 to 4095"),
        ("l.png r.png --step 0", "step must be"),
        ("l.png r.png --arm 33", "arm must be"),
        ("l.png r.png --truth small.png", "small.png is 5x4"),
        ("l.png r.png --truth truth.png --scale 0", "--scale"),
        ("l.png r.png --max-disparity 1 --truth truth.png --mask truth.png", "no pixel can be scored"),
    ] {
        folder.fails(&format!("match {arguments}"), cause);
    }
}

#[test]
fn explore_resumes_for_the_same_pixels_only() {
    let folder = Folder::new();
    let measurements = |views: &str, budget: usize| {
        let line = format!("explore {views} --max-disparity 7 --truth truth.png --scale 2 --budget {budget}");
        assert!(folder.succeeds(&line).contains(&format!("measured {budget} of {budget} settings")));
        fs::read_to_string(folder.path("points.journal")).unwrap().lines().count() - 1
    };
    assert_eq!(measurements("l.png r.png", 2), 4);
    assert_eq!(measurements("l.png r.png", 3), 6);
    assert_eq!(measurements("r.png l.png", 1), 8);
    assert_eq!(OperatingPoints::load(folder.path("points.json")).unwrap().points().len(), 1);
    assert!(fs::read_to_string(folder.path("points.svg")).unwrap().contains("<svg"));

    fs::create_dir(folder.path("taken")).unwrap();
    folder.fails("explore l.png r.png --budget 1 -o taken", "cannot write taken");
}

#[test]
fn explore_needs_no_truth_even_where_every_disparity_is_0() {
    assert!(Folder::new().succeeds("explore l.png l.png --max-disparity 3 --budget 2").contains(" 0.00  arm="));
}

/// An accurate point, and a worse one that is ten times as fast.
fn write_points(folder: &Folder, arm: f64) {
    let point = |step: u8, seconds: f64, error: f64| {
        let knobs =
            serde_json::json!({"max-disparity": 9, "step": step, "arm": arm, "threshold": 20, "cost-limit": 30});
        serde_json::json!({"knobs": knobs, "seconds": seconds, "metrics": {"error": error}})
    };
    let file = serde_json::json!({
        "format": "hcv operating points", "version": 1, "subject": "blocks", "device": "any",
        "metrics": {"error": "lower"}, "points": [point(4, 1e-4, 30.0), point(1, 1e-3, 2.0)],
    });
    fs::write(folder.path("points.json"), file.to_string()).unwrap();
}

#[test]
fn run_takes_the_point_that_the_rate_allows_and_says_when_none_does() {
    let folder = Folder::new();
    write_points(&folder, 4.0);
    let easy = folder.succeeds("run l.png r.png --fps 100 --frames 1");
    assert!(easy.contains("step=1") && easy.contains("1 frames"), "{easy}");
    let hard = folder.succeeds("run l.png r.png --fps 1000000 --frames 3");
    assert!(
        hard.contains("step=4") && hard.contains("no operating point meets") && hard.contains("3 of them late"),
        "{hard}"
    );
    assert!(folder.succeeds("run l.png r.png --fps 1000000 --frames 1 --max-error 5").contains("step=1"));
    assert!(folder.succeeds("run l.png r.png --frames 1 --max-error 40").contains("step=4"));
    assert!(folder.succeeds("run l.png r.png --frames 1 --max-error 1").contains("the best error is 2"));
    assert!(folder.succeeds("run l.png r.png --frames 2").contains("2 frames at"));

    write_points(&folder, 4.5);
    folder.fails("run l.png r.png --fps 10", "points.json: arm is 4.5");
    folder.fails("run l.png r.png --fps 0", "--fps");
    folder.fails("run l.png r.png --fps 10 --points absent.json", "absent.json");
}

#[test]
fn run_takes_folders_in_the_order_of_their_numbers() {
    let folder = Folder::new();
    write_points(&folder, 4.0);
    let copies = [("l.png", "a/9.png"), ("r.png", "b/9.png"), ("l.png", "a/10.png"), ("l.png", "b/10.png")];
    for (from, to) in copies.into_iter().chain([("l.png", "a/._9.png"), ("points.json", "b/notes.txt")]) {
        fs::create_dir_all(folder.path(&to[..1])).unwrap();
        fs::copy(folder.path(from), folder.path(to)).unwrap();
    }
    folder.succeeds("run a b --fps 100 --max-error 5 -o maps");
    assert_eq!([folder.values("maps/000000.pfm")[20], folder.values("maps/000001.pfm")[20]], [5.0, 0.0]);

    folder.fails("run a b --fps 100 -o a", "also an input");
    fs::write(folder.path("b/10.png"), "").unwrap();
    folder.fails("run a b --fps 100", "10.png");
    fs::remove_file(folder.path("b/10.png")).unwrap();
    folder.fails("run a b --fps 100", "a has 2 pictures and b has 1");
}

/// A pair, which is also a sequence of one frame, and one operating point.
#[cfg(target_os = "linux")]
fn write_sequence(folder: &Path) {
    for (name, view) in ["l/0.png", "r/0.png"].into_iter().zip(blocks(24, 4).views()) {
        hcv_io::write(folder.join(name), view.clone()).unwrap();
    }
    let knobs = serde_json::json!({"max-disparity": 3, "step": 1, "arm": 2, "threshold": 16, "cost-limit": 30});
    let file = serde_json::json!({
        "format": "hcv operating points", "version": 1, "subject": "blocks", "device": "any",
        "metrics": {"error": "lower"}, "points": [{"knobs": knobs, "seconds": 1e-3, "metrics": {"error": 2.0}}],
    });
    fs::write(folder.join("points.json"), file.to_string()).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn explore_sends_only_its_points_down_a_pipe() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("/proc/self/fd/1", folder.path("out")).unwrap();
    let output = folder.output("explore l.png r.png --max-disparity 3 --budget 1 -o out");
    let points: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(points["points"].as_array().unwrap().len(), 1);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 4);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_writes_no_maps_stops_when_its_reader_has_gone() {
    let folder = Folder::new();
    write_points(&folder, 4.0);
    let mut command = Command::new(env!("CARGO_BIN_EXE_stereo"));
    command.args("run l.png r.png --fps 1000 --frames 1000000000".split(' ')).current_dir(&folder.0);
    assert!(command.stdout(app_checks::closed_pipe()).output().unwrap().status.success());
}

#[cfg(target_os = "linux")]
app_checks::check!(
    one_pair,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_stereo"),
        arguments: "match l/0.png r/0.png --max-disparity 3 --arm 2 --preview p.png",
        prepare: write_sequence,
        inputs: &["l/0.png", "r/0.png"],
        outputs: &["disparity.png", "p.png"],
    }
);

#[cfg(target_os = "linux")]
app_checks::check!(
    a_sequence,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_stereo"),
        arguments: "run l r --fps 1000 -o maps",
        prepare: write_sequence,
        inputs: &["l/0.png", "r/0.png", "points.json"],
        outputs: &["maps/000000.pfm"],
    }
);
