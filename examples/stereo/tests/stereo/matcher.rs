//! The library.

use crate::plain::{self, Grid};
use hcv::{Border, Devices, Image, Runtime};
use stereo::{Pair, Settings, Truth, files, knobs, scene};

/// Blocks of colour with some noise. The top rows are 5 apart, and the others 70, which is in another slab.
pub fn blocks(width: usize, height: usize) -> Pair {
    let paint = |x: usize, y: usize| {
        let noise = (x * 7919 + y * 104_729).pow(2) % 1009;
        [3, 5, 7].map(|k| ((x / 9 * 53 + y / 4 * 31) * k % 200 + noise * k % 24) as u8)
    };
    let left = Image::from_fn([width, height], |x, y, _| paint(x, y));
    let right = Image::from_fn([width, height], |x, y, _| paint(x + if y < height / 2 { 5 } else { 70 }, y));
    Pair::new(left, right).unwrap()
}

fn assert_matches_plain_loops(pair: &Pair, settings: Settings) -> Vec<f32> {
    let (width, height) = (pair.shape().width as i32, pair.shape().height as i32);
    let [left, right] = pair.views().map(|view| Grid { width, height, values: view.to_vec().unwrap() });
    let disparity = pair.disparity(&settings).unwrap().to_vec().unwrap();
    assert_eq!(disparity, plain::disparity(&left, &right, &settings), "{settings:?}");
    disparity
}

#[test]
fn shifts_in_several_slabs_are_found_as_plain_loops_find_them() {
    let settings = Settings { max_disparity: 75, arm: 7, ..Settings::DEFAULT };
    let disparity = assert_matches_plain_loops(&blocks(141, 12), settings);
    assert_eq!(disparity[141 + 85..141 + 130], [5.0; 45]);
    assert_eq!(disparity[10 * 141 + 85..10 * 141 + 130], [70.0; 45]);
}

#[test]
fn every_knob_acts_as_in_plain_loops() {
    let pair = blocks(76, 10);
    for (max_disparity, step, arm, threshold, cost_limit) in [(70, 2, 2, 0, 0), (11, 5, 32, 255, 64), (0, 1, 3, 9, 7)] {
        assert_matches_plain_loops(&pair, Settings { max_disparity, step, arm, threshold, cost_limit });
    }
}

#[test]
fn views_smaller_than_the_arms_and_the_range_are_matched() {
    for (width, height) in [(1, 1), (1, 4), (9, 1), (3, 2)] {
        assert_matches_plain_loops(&blocks(width, height), Settings::DEFAULT);
    }
}

#[test]
fn the_border_of_a_view_does_not_matter() {
    let [left, right] = blocks(20, 6).views().map(|view| view.with_border(Border::Wrap));
    assert_matches_plain_loops(&Pair::new(left, right).unwrap(), Settings { arm: 3, ..Settings::DEFAULT });
}

#[test]
fn no_volume_grows_with_the_range() {
    let runtime = Runtime::builder().devices(Devices::Cpu).build().unwrap();
    let deepest = |max_disparity| {
        let disparity = blocks(400, 2).disparity(&Settings { max_disparity, ..Settings::DEFAULT }).unwrap();
        let plan = runtime.explain(&disparity).unwrap().to_string();
        plan.split(' ').filter_map(|word| word.split_once("x2x")?.1.parse::<usize>().ok()).max()
    };
    assert_eq!([deepest(31), deepest(399)], [Some(16); 2]);
}

#[test]
fn opencl_gives_the_same_bits() {
    let Some(runtime) = hcv_tests::opencl("stereo", Runtime::builder().learning(false)) else { return };
    let (pair, settings) = (blocks(70, 8), Settings { max_disparity: 7, arm: 5, ..Settings::DEFAULT });
    let [on_opencl, on_cpu] = [(); 2].map(|()| pair.disparity(&settings).unwrap());
    runtime.eval(&on_opencl).unwrap();
    Runtime::builder().devices(Devices::Cpu).build().unwrap().eval(&on_cpu).unwrap();
    assert_eq!(on_opencl.pixels().unwrap(), on_cpu.pixels().unwrap());
}

#[test]
fn the_simulated_scene_agrees_with_its_truth() {
    let (pair, truth) = scene::frame([336, 252], 7);
    let error = |max_disparity| knobs::error(&pair, &truth, &Settings { max_disparity, arm: 8, ..Settings::DEFAULT });
    let (whole_range, short_range) = (error(47).unwrap(), error(4).unwrap());
    assert!(whole_range < 5.0 && short_range > 25.0, "{whole_range}% and {short_range}%");
}

#[test]
fn only_known_and_unmasked_pixels_are_scored() {
    let stored = Image::from_vec([7, 1], vec![8.0, 8.0, 8.0, 8.0, 0.0, f32::INFINITY, 8.0]).unwrap();
    let mask = Image::from_vec([7, 1], vec![255, 255, 255, 255, 255, 255, 128]).unwrap();
    let found = Image::from_vec([7, 1], vec![1.0, 2.0, 3.0, 3.25, 9.0, 9.0, 9.0]).unwrap();
    assert_eq!(Truth::new(&stored, 4.0, Some(&mask)).error(&found).unwrap(), 25.0);
    assert_eq!(Truth::new(&stored, 4.0, None).error(&found).unwrap(), 40.0);
}

#[test]
fn middlebury_pairs_have_fewer_errors_than_with_sgbm() {
    let Some(data) = hcv_tests::public_data("the Middlebury pairs") else { return };
    for (name, scale, max_disparity, sgbm) in
        [("tsukuba", 16.0, 15, 3.59), ("venus", 8.0, 19, 0.75), ("teddy", 4.0, 59, 6.45)]
    {
        let file = |file: &str| data.join("stereo").join(name).join(file);
        let pair = files::read_pair(&file("left.png"), &file("right.png")).unwrap();
        let truth = files::read_truth(&file("truth.png"), scale, Some(&file("nonocc.png")), pair.shape()).unwrap();
        let error = knobs::error(&pair, &truth, &Settings { max_disparity, ..Settings::DEFAULT }).unwrap();
        assert!(error < sgbm, "{name}: {error}%");
    }
}
