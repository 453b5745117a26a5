//! Areas and means, on discs whose own are known.

use hcv::prelude::*;
use hcv_vision::{Interpolation, Region, gaussian, measure, warp_affine};
use nuclei::{Field, Signal, sample};

fn labels(image: &Image<f32>) -> Image<u32> {
    let signal = Signal::new(&image.into(), None).unwrap();
    let field = Field::new(&signal.brightness());
    signal.place(&field.segment(field.diameter().unwrap()))
}

fn nuclei(image: &Image<f32>) -> Vec<Region> {
    measure(&labels(image), image).unwrap()
}

/// A row of discs with these radii and values, on a background of 10, and their true labels.
fn discs(discs: &[(usize, f32)]) -> (Image<f32>, Image<u32>) {
    let tile = 4 * discs.iter().map(|disc| disc.0).max().unwrap() + 4;
    let is_inside = |x: usize, y: usize| {
        (x % tile).abs_diff(tile / 2).pow(2) + y.abs_diff(tile / 2).pow(2) <= discs[x / tile].0.pow(2)
    };
    let shape = [tile * discs.len(), tile];
    let image = Image::from_fn(shape, |x, y, _| if is_inside(x, y) { discs[x / tile].1 } else { 10.0 });
    (image, Image::from_fn(shape, |x, y, _| if is_inside(x, y) { (x / tile) as u32 + 1 } else { 0 }))
}

fn assert_within_3_percent(image: &Image<f32>, truth: &Image<u32>) {
    let mut found = nuclei(image);
    found.sort_by(|a, b| a.centroid[0].total_cmp(&b.centroid[0]));
    let expected = measure(truth, image).unwrap();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let ratios = [found.area as f64 / expected.area as f64, found.mean / expected.mean];
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.03), "{ratios:?} of {expected:?}");
    }
}

#[test]
fn sharp_discs_have_their_own_area_and_value() {
    let found = nuclei(&discs(&[(8, 200.0); 2]).0);
    assert_eq!(Vec::from_iter(found.iter().map(|disc| (disc.area, disc.mean))), [(197, 200.0); 2]);
    for row in [[(3, 200.0); 2], [(8, 12.0); 2], [(8, 200.0), (8, 80.0)], [(14, 4000.0), (6, 4000.0)]] {
        let (image, truth) = discs(&row);
        assert_within_3_percent(&image, &truth);
    }
}

#[test]
fn blurred_and_noisy_discs_keep_their_outlines() {
    let mut random = fastrand::Rng::with_seed(1);
    for (radius, blur, noise) in [(5, 0.7, 0.0), (8, 1.0, 10.0), (12, 1.5, 0.0)] {
        let (sharp, truth) = discs(&[(radius, 200.0), (radius, 120.0)]);
        let pixels = gaussian(&sharp, blur).into_vec().unwrap().into_iter().map(|v| v + noise * random.f32());
        assert_within_3_percent(&Image::from_vec(sharp.shape(), pixels.collect()).unwrap(), &truth);
    }
}

/// Turned about its centre onto a canvas that holds all of it.
fn turned<T: hcv_vision::Channel>(image: &Image<T>, degrees: f32, corners: f64, by: Interpolation) -> Image<T> {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let side = image.shape().width as f32;
    let canvas = (side * (sin + cos)).round();
    let [from, to] = [side, canvas].map(|length| (length - 1.0) / 2.0);
    let matrix = [[cos, sin, from - to * (cos + sin)], [-sin, cos, from - to * (cos - sin)]];
    warp_affine(&image.with_border(Border::Constant(corners)), [canvas as usize; 2], matrix, by)
}

fn total_area(nuclei: &[Region]) -> f64 {
    nuclei.iter().map(|nucleus| nucleus.area as f64).sum()
}

#[test]
fn the_corners_of_a_turned_image_are_neither_nuclei_nor_background() {
    let bright = hcv_vision::convert::<f32, _>(&sample::draw([2, 2]));
    let dark = hcv_vision::rescale::<f32, _>(&bright, -1.0, 4000.0);
    let upright = total_area(&nuclei(&bright));
    for (image, degrees, corners) in
        [(&bright, 30.0, 0.0), (&bright, 8.0, 0.0), (&bright, 45.0, 9e3), (&bright, 60.0, f64::NAN), (&dark, 30.0, 0.0)]
    {
        let found = nuclei(&turned(image, degrees, corners, Interpolation::Linear));
        assert_eq!(found.len(), sample::count([2, 2]), "{degrees} degrees, corners of {corners}");
        assert!((total_area(&found) / upright - 1.0).abs() < 0.03, "{degrees} degrees, corners of {corners}");
    }
}

#[test]
fn pixels_that_are_not_finite_are_no_level_and_no_part_of_a_nucleus() {
    let (image, truth) = discs(&[(8, 200.0); 2]);
    let is_missing = |index: usize| index.is_multiple_of(23) || index < 2 * image.shape().width - 9;
    for (missing, offset) in [(f32::NAN, 1000.0), (f32::INFINITY, -1000.0), (f32::NEG_INFINITY, 1000.0)] {
        let pixels = image.pixels().unwrap().iter().enumerate();
        let pixels = pixels.map(|(index, v)| if is_missing(index) { missing } else { v + offset });
        let found = labels(&Image::from_vec(image.shape(), pixels.collect()).unwrap());
        for (index, (&found, &truth)) in found.pixels().unwrap().iter().zip(truth.pixels().unwrap()).enumerate() {
            assert_eq!(found != 0, truth != 0 && !is_missing(index), "{missing} at {index}");
        }
        assert_eq!(found.pixels().unwrap().iter().max(), Some(&2));
    }
}

/// A nucleus is matched if its intersection over union with a true one exceeds 0.5.
fn f1_score(found: &Image<u32>, truth: &Image<u32>) -> f64 {
    let [found_regions, true_regions] = [found, truth].map(|labels| measure(labels, labels).unwrap());
    let mut shared = std::collections::HashMap::new();
    for (&a, &b) in found.pixels().unwrap().iter().zip(truth.pixels().unwrap()) {
        *shared.entry((a, b)).or_insert(0u64) += 1;
    }
    let is_matched = |a: &&Region| {
        true_regions.iter().any(|b| shared.get(&(a.label, b.label)).is_some_and(|&both| 3 * both > a.area + b.area))
    };
    2.0 * found_regions.iter().filter(is_matched).count() as f64 / (found_regions.len() + true_regions.len()) as f64
}

#[test]
fn the_public_image_keeps_its_score_when_turned() {
    let Some(data) = hcv_tests::public_data("the public nuclei") else { return };
    let read = |name: &str| hcv_io::read(data.join("medical").join(name)).unwrap().to_gray_f32().unwrap();
    let image = read("nuclei.tif");
    let truth = hcv_vision::convert::<u32, _>(&read("nuclei_labels.tif"));
    for degrees in [0.0, 30.0] {
        let found = labels(&turned(&image, degrees, 0.0, Interpolation::Linear));
        let score = f1_score(&found, &turned(&truth, degrees, 0.0, Interpolation::Nearest));
        assert!(score >= 0.87, "{score} at {degrees} degrees");
    }
}
