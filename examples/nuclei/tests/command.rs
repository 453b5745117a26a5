//! The binary, as a user runs it.

use hcv::prelude::*;
use hcv_io::{Picture, Pixels};
use nuclei::sample;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::{TempDir, tempdir};

/// Two tiles, with three nuclei.
const TILES: [usize; 2] = [2, 1];

fn nuclei(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_nuclei")).args(args).current_dir(folder).output().unwrap()
}

fn with_sample() -> TempDir {
    let folder = tempdir().unwrap();
    let mut picture = Picture::from(sample::draw(TILES));
    picture.spacing = Some([0.0005; 3]);
    hcv_io::write(folder.path().join("cells.tif"), picture).unwrap();
    folder
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn rows(path: &Path) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(path).unwrap().records().map(Result::unwrap).collect()
}

#[test]
fn labels_table_and_overlay_agree() {
    let folder = with_sample();
    let output = nuclei(folder.path(), &["cells.tif", "--csv", "cells.csv", "--overlay", "seen.png", "--explain"]);
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("3 nuclei in 112x56") && said.contains("stained"), "{output:?}");

    let read = |name| hcv_io::read(folder.path().join(name)).unwrap().pixels;
    let (Pixels::U16(labels), Pixels::Rgb8(overlay)) = (read("labels.tif"), read("seen.png")) else { panic!() };
    let (labels, cells) = (labels.pixels().unwrap(), sample::draw(TILES));
    let rows = rows(&folder.path().join("cells.csv"));
    assert_eq!(rows.len(), 3);
    for (row, label) in rows.iter().zip(1..) {
        let own: Vec<_> =
            labels.iter().zip(cells.pixels().unwrap()).filter(|(own, _)| **own == label).map(|(_, &v)| v).collect();
        assert_eq!([&row[0], &row[1], &row[4]], ["cells.tif", &label.to_string(), &own.len().to_string()]);
        assert_eq!(row[9].parse::<f32>().unwrap(), *own.iter().max().unwrap() as f32);
        assert_eq!(row[10].parse::<f32>().unwrap(), own.len() as f32 / 4.0);
    }
    let drawn: Vec<_> = labels.iter().zip(overlay.pixels().unwrap()).filter(|(_, [r, g, _])| r != g).collect();
    assert!(drawn.len() > 100 && drawn.iter().all(|&(&label, _)| label != 0));
}

/// Four by three fields, with a margin, a blank corner and a bar that is longer than any tile with its halo.
fn with_slide() -> TempDir {
    let (folder, cells) = (tempdir().unwrap(), sample::draw([4, 3]));
    let cells = cells.table().unwrap();
    let slide = Image::from_fn([231, 173], |x, y, _| match (x as i32 - 7, y as i32 - 5) {
        (x, y) if x < 0 || y < 0 || x + y < 40 => 0,
        (x @ 10..215, y @ 108..116) => cells.at(x, y) + 1200,
        (x, y) => cells.at(x, y),
    });
    hcv_io::write(folder.path().join("slide.tif"), slide).unwrap();
    folder
}

const ON_SLIDE: [&str; 7] = ["slide.tif", "--csv", "all.csv", "--overlay", "seen.png", "--diameter", "10"];

fn results(folder: &Path, output: &Output) -> [Vec<u8>; 3] {
    assert!(output.status.success(), "{output:?}");
    ["all.csv", "labels.tif", "seen.png"].map(|name| {
        let content = fs::read(folder.join(name)).unwrap();
        fs::remove_file(folder.join(name)).unwrap();
        content
    })
}

#[test]
fn tiles_give_the_table_the_labels_and_the_overlay_of_the_whole_image() {
    let folder = with_slide();
    let whole = results(folder.path(), &nuclei(folder.path(), &ON_SLIDE));
    assert!(whole[0].split(|&byte| byte == b'\n').count() > 14);
    for side in ["45", "100"] {
        let output = nuclei(folder.path(), &[&ON_SLIDE[..], &["--tile", side]].concat());
        assert!(results(folder.path(), &output) == whole, "tiles of {side}");
    }
}

#[test]
fn a_level_of_a_pyramid_is_measured_in_its_own_pixels() {
    let folder = tempdir().unwrap();
    let mut picture = Picture::from(sample::draw(TILES));
    picture.spacing = Some([0.0005; 3]);
    let options = hcv_io::WriteOptions::default().pyramid(hcv_io::Pyramid::Mean).tile_side(32);
    hcv_io::write_with(folder.path().join("cells.tif"), picture, options).unwrap();
    let output = nuclei(folder.path(), &["cells.tif", "--level", "1", "--csv", "all.csv"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("3 nuclei in 56x28"), "{output:?}");
    for row in rows(&folder.path().join("all.csv")) {
        assert_eq!(row[10].parse::<f32>().unwrap(), row[4].parse::<f32>().unwrap());
    }
    let output = nuclei(folder.path(), &["cells.tif", "--level", "9"]);
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("level"), "{output:?}");
}

#[test]
#[cfg(feature = "mpi")]
fn ranks_give_the_files_of_one_process_whether_or_not_they_have_the_slide() {
    let folder = with_slide();
    let arguments = [&ON_SLIDE[..], &["--tile", "100"]].concat();
    let alone = results(folder.path(), &nuclei(folder.path(), &arguments));
    fs::create_dir(folder.path().join("other")).unwrap();
    for (place, sends) in [(".", false), ("other", true)] {
        let mut job = Command::new("mpirun");
        job.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "120"]).current_dir(&folder);
        job.args(["-n", "2", env!("CARGO_BIN_EXE_nuclei")]).args(&arguments);
        job.args([":", "-n", "1", "--wdir", place, env!("CARGO_BIN_EXE_nuclei")]).args(&arguments);
        let output = job.env("OMPI_MCA_orte_tmpdir_base", folder.path()).output().unwrap();
        assert!(results(folder.path(), &output) == alone, "{place}");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("rank 2 does not have"), sends, "{output:?}");
    }
}

fn case(name: &str) -> String {
    format!("{}/../../hcv-io/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_colour_table_shows_in_the_overlay_and_nowhere_else() {
    let (folder, input) = (tempdir().unwrap(), case("imagej_hot_table.tif"));
    assert!(nuclei(folder.path(), &[&input, "--csv", "all.csv", "--overlay", "seen.png"]).status.success());
    let rows = rows(&folder.path().join("all.csv"));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| [&row[4], &row[7]])), [["197", "200.0"]; 9]);
    assert_eq!(hcv_io::read(folder.path().join("labels.tif")).unwrap().display, Default::default());

    let mut tinted = hcv_io::read(&input).unwrap();
    tinted.display.table = Some(Box::new(std::array::from_fn(|value| [value as u8, 0, 40])));
    hcv_io::write(folder.path().join("tinted.tif"), tinted).unwrap();
    assert!(nuclei(folder.path(), &["tinted.tif", "--overlay", "seen.png"]).status.success());
    let overlay = hcv_io::read(folder.path().join("seen.png")).unwrap().to_rgb8().unwrap().into_vec().unwrap();
    assert_eq!(BTreeSet::from_iter(overlay), [[0, 0, 40], [255, 0, 40], [0, 220, 0]].into());
}

#[test]
fn an_inverted_picture_is_named_as_it_shows_and_measured_as_it_is_stored() {
    let folder = tempdir().unwrap();
    let mut picture = hcv_io::read(case("imagej_hot_table.tif")).unwrap();
    picture.display = Default::default();
    picture.display.inverted = true;
    hcv_io::write(folder.path().join("negative.tif"), picture).unwrap();
    for stain in [&[][..], &["--stain", "dark"]] {
        let output =
            nuclei(folder.path(), &[&["negative.tif", "--csv", "all.csv", "--overlay", "seen.png"], stain].concat());
        assert!(String::from_utf8_lossy(&output.stdout).contains("9 nuclei in 96x96 pixels (stain dark"), "{output:?}");
        assert!(rows(&folder.path().join("all.csv")).iter().all(|row| &row[7] == "200.0"));
        let overlay = hcv_io::read(folder.path().join("seen.png")).unwrap().to_rgb8().unwrap();
        assert_eq!(overlay.pixels().unwrap()[0], [255; 3]);
    }
}

#[test]
fn a_picture_is_chosen_and_named_by_series_time_and_channel() {
    let (folder, input) = (tempdir().unwrap(), case("ome_two_positions.ome.tif"));
    let said = |flags: &[&str]| {
        let output = nuclei(folder.path(), &[&[input.as_str()], flags].concat());
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(said(&[]).contains("--series, --time-point or --channel"));
    assert!(said(&["--channel", "1"]).contains("series 0 (Image0), time point 0, channel 1"));
    assert!(said(&["--series", "1", "--channel", "0"]).contains("series 1 (Image1), time point 0, channel 0"));
    assert!(said(&["--channel", "2"]).contains("its channels go from 0 to 1"));

    // One word of ImageJ's description makes two slices two time points.
    let path = folder.path().join("times.tif");
    let is_lit = |x: usize, y: usize| x.abs_diff(20).pow(2) + y.abs_diff(20).pow(2) <= 64;
    let frames = Image::from_fn([40, 40, 2], |x, y, time| if is_lit(x, y) { 100 + 50 * time as u8 } else { 10 });
    hcv_io::write(&path, frames).unwrap();
    let mut content = fs::read(&path).unwrap();
    let word = content.windows(7).position(|word| word == b"slices=").unwrap();
    content[word..][..7].copy_from_slice(b"frames=");
    fs::write(&path, content).unwrap();
    assert!(nuclei(folder.path(), &["times.tif", "--time-point", "1", "--csv", "all.csv"]).status.success());
    let table = fs::read_to_string(folder.path().join("all.csv")).unwrap();
    let [header, row] = Vec::from_iter(table.lines())[..] else { panic!("{table}") };
    assert!(header.ends_with(",area_um2,series,time_point,channel,series_name,channel_name"), "{table}");
    assert!(row.contains(",150.0,150.0,150.0,") && row.ends_with(",0,1,0,,"), "{table}");
}

#[test]
fn a_folder_goes_on_past_a_bad_file_and_keeps_names_as_text() {
    let folder = with_sample();
    let path = |name: &str| folder.path().join(name);
    fs::copy(path("cells.tif"), path("=1+1,\"a\".tif")).unwrap();
    fs::write(path("broken.png"), "not a picture").unwrap();
    fs::write(path("notes.txt"), "not meant as one").unwrap();
    let output = nuclei(folder.path(), &[".", "--csv", "all.csv"]);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(errors.contains("broken.png") && errors.contains("1 of 3 images failed"), "{errors}");
    assert_eq!(names(&path("labels")), ["=1+1,\"a\".tif.labels.tif", "cells.tif.labels.tif"]);
    let files: Vec<_> = rows(&path("all.csv")).iter().map(|row| row[0].to_owned()).collect();
    assert_eq!(files, [["./=1+1,\"a\".tif"; 3], ["cells.tif"; 3]].concat());
}

#[test]
fn a_refusal_names_its_cause_and_leaves_nothing() {
    let folder = with_sample();
    hcv_io::write(folder.path().join("stack.tif"), Image::from_fn([4, 4, 3], |x, _, _| x as u8)).unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    let before = names(folder.path());
    for (args, cause) in [
        (&["absent.png", "--csv", "all.csv"][..], "absent.png"),
        (&["stack.tif"], "volume of 4x4x3"),
        (&["empty"], "empty: it is a folder with no image"),
        (&["cells.tif", "-o", "./cells.tif"], "also an input"),
        (&["cells.tif", "-o", "out.png", "--overlay", "out.png"], "also another output"),
        (&["cells.tif", "-o", "out.jpg"], "JPEG would change"),
        // Before the input is even read.
        (&["absent.png", "-o", "out.pfm"], ".pfm file cannot hold labels"),
        (&["absent.png", "-o", "out.PPM"], ".ppm file cannot hold labels"),
        (&["absent.png", "--overlay", "out.pfm"], ".pfm file cannot hold the overlay"),
        (&["absent.png", "--overlay", "out.pgm"], ".pgm file cannot hold the overlay"),
        (&["cells.tif", "--overlay", "absent/out.png"], "absent/out.png"),
        (&["cells.tif", "--channel", "1"], "from 0 to 0"),
        (&["cells.tif", "--diameter", "nan"], "from 3 to 500"),
        (&["cells.tif", "--tile", "0"], "from 32"),
    ] {
        let output = nuclei(folder.path(), args);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
        assert_eq!(names(folder.path()), before, "{args:?}");
    }
}

#[cfg(target_os = "linux")]
fn write_plate(folder: &Path) {
    fs::create_dir_all(folder.join("plate")).unwrap();
    for (name, size) in [("plate/a.png", 36), ("plate/b.png", 20)] {
        let disc =
            |x: usize, y: usize, _| if x.abs_diff(20).pow(2) + y.abs_diff(12).pow(2) < size { 200 } else { x as u8 };
        hcv_io::write(folder.join(name), Image::from_fn([40, 24], disc)).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_fails_appends_nothing() {
    let folder = tempdir().unwrap();
    std::os::unix::fs::symlink("/proc/self/fd/1", folder.path().join("out")).unwrap();
    let output = nuclei(folder.path(), &["absent.png", "--csv", "out"]);
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
}

#[cfg(target_os = "linux")]
app_checks::check!(
    a_folder,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_nuclei"),
        arguments: "plate --csv all.csv --overlay seen --diameter 12",
        prepare: write_plate,
        inputs: &["plate/a.png", "plate/b.png"],
        outputs: &["all.csv", "labels/a.png.labels.tif", "seen/b.png.overlay.png"],
    }
);
