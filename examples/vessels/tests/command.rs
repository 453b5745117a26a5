//! The binary, as a user runs it.

use hcv::prelude::*;
use hcv_io::{Orientation, Picture, Pixels};
use std::path::Path;
use std::process::{Command, Output};
use tempfile::tempdir;

fn vessels(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_vessels")).args(args).current_dir(folder).output().unwrap()
}

/// Voxels of 0.5 x 0.5 x 1 mm, with a tube along x, a ball, and a corner of NaN.
fn angiogram() -> Picture {
    let mut picture = Picture::from(Image::from_fn([12, 22, 7], |x, y, z| {
        let [x, y, z] = [0.5 * x as f32, 0.5 * y as f32, z as f32];
        let tube = (y - 2.5).powi(2) + (z - 3.0).powi(2);
        let ball = (x - 3.0).powi(2) + (y - 8.0).powi(2) + (z - 3.0).powi(2);
        if x + y + z == 0.0 { f32::NAN } else { 900.0 * (-0.5 * tube.min(ball)).exp() }
    }));
    picture.spacing = Some([0.5, 0.5, 1.0]);
    picture.orientation = Some(Orientation::new([1.0, 2.0, 3.0], [[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]));
    picture
}

#[test]
fn a_volume_keeps_its_place_and_its_tube_outshines_its_ball() {
    let (folder, input) = (tempdir().unwrap(), angiogram());
    hcv_io::write(folder.path().join("scan.nii"), &input).unwrap();
    let output = vessels(folder.path(), &["scan.nii", "-o", "out.v1.nii.gz", "--sigmas", "1", "--explain"]);
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("diffuse_3d") && report.contains("bright vessels in 12x22x7"), "{output:?}");

    let saved = hcv_io::read(folder.path().join("out.v1.nii.gz")).unwrap();
    assert_eq!((saved.spacing, saved.orientation), (input.spacing, input.orientation));
    let response = saved.pixels.to_gray_f32().unwrap().into_vec().unwrap();
    let (tube, ball) = (response[(3 * 22 + 5) * 12 + 6], response[(3 * 22 + 16) * 12 + 6]);
    assert!(tube > 0.65 && ball < 0.2 && response.iter().all(|v| (0.0..=1.0).contains(v)), "{tube}, {ball}");
    assert_eq!(hcv_io::read(folder.path().join("out.v1-projection.png")).unwrap().pixels.shape().height, 244);
}

#[test]
fn tiles_give_the_files_of_the_whole_volume() {
    let (folder, mut tilted) = (tempdir().unwrap(), angiogram());
    tilted.orientation = Some(Orientation::new([0.0; 3], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.6, 0.8]]));
    for (name, input) in [("scan.nii", angiogram()), ("tilted.tif", tilted)] {
        hcv_io::write(folder.path().join(name), input).unwrap();
        let [whole, tiled] = [None, Some(("HCV_TILE_SHAPE", "8x12x4"))].map(|setting| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_vessels"));
            command.args([name, "-o", "out.nii", "--sigmas", "0.5", "--steps", "1"]).current_dir(&folder).envs(setting);
            let output = command.output().unwrap();
            assert!(output.status.success(), "{output:?}");
            ["out.nii", "out-projection.png"].map(|name| std::fs::read(folder.path().join(name)).unwrap())
        });
        assert!(whole == tiled, "{name}");
    }
}

#[test]
fn a_photograph_shows_its_vessel_and_not_its_rim() {
    let folder = tempdir().unwrap();
    let photo = Image::from_fn([48, 8], |x, _, _| match x {
        ..3 => [0u8; 3],
        29..=31 => [150, 50, 30],
        _ => [200, 90, 40],
    });
    hcv_io::write(folder.path().join("eye.png"), photo).unwrap();
    assert!(vessels(folder.path(), &["eye.png", "--sigmas", "1,1.5"]).status.success());
    let Pixels::U8(response) = hcv_io::read(folder.path().join("vessels.png")).unwrap().pixels else { panic!() };
    let row = &response.pixels().unwrap()[..48];
    assert!(row[30] > 240 && row[..15].iter().all(|&v| v == 0), "{row:?}");
}

#[test]
fn an_inverted_picture_has_its_vessels_where_they_show() {
    let folder = tempdir().unwrap();
    // The higher values show darker.
    let mut picture = Picture::from(Image::from_fn([30, 3], |x, _, _| match x {
        8 => 900u16,
        21 => 100,
        _ => 500,
    }));
    picture.display.inverted = true;
    hcv_io::write(folder.path().join("film.tif"), picture).unwrap();
    for (flags, expected) in [
        (&[][..], [true, false]),
        (&["--vessels", "bright"], [false, true]),
        (&["--window", "400,1000"], [true, false]),
        (&["--window", "0,500"], [false, false]),
    ] {
        assert!(
            vessels(folder.path(), &[&["film.tif", "-o", "out.tif", "--sigmas", "1"], flags].concat()).status.success()
        );
        let saved = hcv_io::read(folder.path().join("out.tif")).unwrap();
        assert_eq!(saved.display, Default::default());
        let response = saved.to_gray_f32().unwrap().into_vec().unwrap();
        assert_eq!([8, 21].map(|x| response[x] > 0.9), expected, "{flags:?}");
    }
}

#[test]
fn a_tilted_volume_keeps_its_grid_and_is_projected_upright() {
    let (folder, mut input) = (tempdir().unwrap(), angiogram());
    input.orientation = Some(Orientation::new([1.0, 2.0, 3.0], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.6, 0.8]]));
    hcv_io::write(folder.path().join("scan.tif"), &input).unwrap();
    assert!(
        vessels(folder.path(), &["scan.tif", "-o", "out.tif", "--sigmas", "1", "--projection", "view.tif"])
            .status
            .success()
    );
    let [scan, saved, view] =
        ["scan.tif", "out.tif", "view.tif"].map(|name| hcv_io::read(folder.path().join(name)).unwrap());
    assert_eq!(
        (saved.pixels.shape(), saved.spacing, saved.orientation),
        (scan.pixels.shape(), scan.spacing, scan.orientation)
    );
    // The 22 rows become 30 of 0.5 mm, which are 384 pixels. The 12 columns are 154, twice over.
    assert_eq!(
        (view.pixels.shape(), view.spacing, view.orientation),
        ([154 + 8 + 154 + 8 + 384, 384].into(), None, None)
    );
}

#[test]
fn the_report_names_the_picture_that_was_chosen() {
    let folder = tempdir().unwrap();
    let input = concat!(env!("CARGO_MANIFEST_DIR"), "/../../hcv-io/tests/cases/ome_two_positions.ome.tif");
    for flags in [&["--index", "3"][..], &["--series", "1", "--channel", "1"]] {
        let output = vessels(folder.path(), &[&[input, "--sigmas", "1"], flags].concat());
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("series 1 (Image1), time point 0, channel 1"),
            "{output:?}"
        );
    }
    assert_eq!(vessels(folder.path(), &[input, "--index", "1", "--channel", "1"]).status.code(), Some(2));
}

#[test]
fn a_folder_goes_on_past_a_bad_file_and_leaves_earlier_results_alone() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::write(at("a.jpg"), "not a picture").unwrap();
    std::fs::write(at("old.png.vessels.png"), "a result").unwrap();
    hcv_io::write(at("b.png"), Image::from_fn([9, 3], |x, _, _| if x == 4 { 50u8 } else { 200 })).unwrap();
    let output = vessels(folder.path(), &[".", "-o", ".", "--sigmas", "1"]);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains("a.jpg") && errors.contains("1 of 2 files"), "{errors}");
    let Pixels::U8(response) = hcv_io::read(at("b.png.vessels.png")).unwrap().pixels else { panic!() };
    assert!(response.pixels().unwrap()[4] > 240);
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}

#[test]
fn the_output_chooses_between_images_and_dicom_below_them() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("series")).unwrap();
    std::fs::write(at("series/slice.dcm"), "").unwrap();
    hcv_io::write(at("eye.png"), Image::from_fn([9, 3], |x, _, _| x as u8)).unwrap();
    let errors = |args| String::from_utf8(vessels(folder.path(), args).stderr).unwrap();
    assert!(errors(&["."]).contains("both DICOM and other images"));
    assert!(errors(&[".", "-o", "scan.nii"]).contains("slice.dcm"));
    assert!(errors(&[".", "-o", "results"]).is_empty() && at("results/eye.png.vessels.png").exists());
}

#[test]
fn the_sample_is_flat_for_a_flat_format() {
    let folder = tempdir().unwrap();
    assert!(vessels(folder.path(), &["-o", "sample.png", "--sigmas", "1", "--steps", "0"]).status.success());
    let Pixels::U8(response) = hcv_io::read(folder.path().join("sample.png")).unwrap().pixels else { panic!() };
    let y = (128.0 * vessels::sample::course(1, 0.5)[0]).round() as usize;
    assert!(response.pixels().unwrap()[y * 160 + 80] > 200);
}

#[test]
fn mistakes_are_named_and_leave_nothing() {
    let folder = tempdir().unwrap();
    hcv_io::write(folder.path().join("scan.nii"), angiogram()).unwrap();
    let cases: [(&[&str], &str); 12] = [
        (&["absent.nii"], "cannot read absent.nii"),
        (&[".", "--projection", "view.png"], "a folder of images"),
        (&["scan.nii", "-o", "./scan.nii"], "also an input"),
        (&["scan.nii", "-o", "flat.png"], "a volume of 12x22x7 needs"),
        (&["scan.nii", "--projection", "absent/view.png"], "absent/view.png"),
        (&["scan.nii", "--index", "1"], "from 0 to 0"),
        (&["scan.nii", "--sigmas", "1,0"], "above 0"),
        (&["scan.nii", "--sigmas", "1e6"], "sigmas"),
        // Before the work, which these sigmas would stop.
        (&["--sigmas", "1e6", "-o", "out.ppm"], ".ppm file cannot hold vesselness"),
        (&["scan.nii", "--sigmas", "1e6", "--projection", "view.PPM"], ".ppm file cannot hold the projection"),
        (&["scan.nii", "--sigmas", "1e6", "--projection", "view.pfm"], ".pfm file cannot hold the projection"),
        (&["scan.nii", "--window", "5,-5"], "the lower first"),
    ];
    for (args, words) in cases {
        let output = vessels(folder.path(), args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)) && message.contains(words), "{args:?}: {message}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{args:?}");
    }
}

#[cfg(target_os = "linux")]
fn write_photos(folder: &Path) {
    for (name, place) in [("eyes/a.png", 4), ("eyes/b.png", 6)] {
        hcv_io::write(folder.join(name), Image::from_fn([12, 5], |x, _, _| if x == place { 50u8 } else { 200 }))
            .unwrap();
    }
}

#[cfg(target_os = "linux")]
app_checks::check!(
    a_folder,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_vessels"),
        arguments: "eyes --sigmas 1 --steps 1",
        prepare: write_photos,
        inputs: &["eyes/a.png", "eyes/b.png"],
        outputs: &["vessels/a.png.vessels.png", "vessels/b.png.vessels.png"],
    }
);

#[cfg(target_os = "linux")]
app_checks::check!(
    one_picture,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_vessels"),
        arguments: "eyes/a.png --sigmas 1 --steps 1 -o out.tif --projection view.png",
        prepare: write_photos,
        inputs: &["eyes/a.png"],
        outputs: &["out.tif", "view.png"],
    }
);
