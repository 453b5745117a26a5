//! The pipeline, on simulated images whose nuclei are known.

use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_io::Pixels;
use nuclei::{Field, Signal, Slide, Stain, sample};

const TILES: [usize; 2] = [2, 2];

fn find(pixels: impl Into<Pixels>) -> (Stain, usize) {
    let signal = Signal::new(&pixels.into(), None).unwrap();
    let field = Field::new(&signal.brightness());
    let labels = field.segment(field.diameter().unwrap());
    (signal.stain, *labels.pixels().unwrap().iter().max().unwrap() as usize)
}

/// The sample, with each value from 0 to 1 replaced.
fn recoloured<T: Pixel>(colour: impl Fn(f32) -> T) -> Image<T> {
    let sample = sample::draw(TILES);
    let pixels = sample.pixels().unwrap().iter().map(|&v| colour(v as f32 / 2700.0));
    Image::from_vec(sample.shape(), pixels.collect()).unwrap()
}

#[test]
fn each_kind_of_stain_is_detected_and_its_nuclei_parted() {
    let count = sample::count(TILES);
    assert_eq!(find(recoloured(|v| v * 1e-3 - 0.1)), (Stain::Bright, count));
    assert_eq!(find(recoloured(|v| [(250.0 - 200.0 * v) as u8; 3])), (Stain::Dark, count));
    assert_eq!(find(recoloured(|v| [0, 90, (255.0 * v) as u8])), (Stain::Blue, count));
    assert_eq!(find(recoloured(|v| [0, (4095.0 * v) as u16, 20])), (Stain::Green, count));
    let absorbed = |v: f32| [0.65f32, 0.70, 0.29].map(|density| (255.0 * (-2.0 * v * density).exp()) as u8);
    assert_eq!(find(recoloured(absorbed)), (Stain::Haematoxylin, count));
}

#[test]
fn the_diameter_follows_the_scale() {
    let sample = sample::draw(TILES);
    let values = sample.table().unwrap();
    for (side, expected) in [(56, 8.0..13.0), (168, 24.0..38.0)] {
        let at = |place: usize| (place * 112 / side) as i32;
        let scaled = Image::from_fn([side, side], |x, y, _| values.at(at(x), at(y)) as f32);
        let diameter = Field::new(&scaled).diameter().unwrap();
        assert!(expected.contains(&diameter), "{diameter}");
        assert_eq!(find(scaled).1, sample::count(TILES));
    }
}

#[test]
fn hot_pixels_do_not_hide_the_nuclei() {
    let mut pixels = sample::draw(TILES).into_vec().unwrap();
    [3, 60, 112 * 56, 112 * 110 + 55].into_iter().for_each(|index| pixels[index] = u16::MAX);
    let count = find(Image::from_vec([112, 112], pixels).unwrap()).1;
    assert!((0..=4).contains(&(count as i32 - sample::count(TILES) as i32)), "{count}");
}

#[test]
fn a_margin_of_one_value_changes_no_label() {
    let labels = |image: Image<f32>| {
        let signal = Signal::new(&image.into(), None).unwrap();
        signal.place(&Field::new(&signal.brightness()).segment(18.0))
    };
    fn framed<T: Pixel>(image: &Image<T>, left: usize, margin: T) -> Image<T> {
        let pixels = image.pixels().unwrap();
        Image::from_fn([150, 130], |x, y, _| match (x.wrapping_sub(left), y) {
            (x @ ..112, ..112) => pixels[y * 112 + x],
            _ => margin,
        })
    }
    let dark = recoloured(|v| 2.0 - v);
    let plain = labels(dark.clone());
    assert!(plain.pixels().unwrap().contains(&(sample::count(TILES) as u32)));
    for (left, margin) in [(20, 0.0), (0, f32::NAN)] {
        assert!(labels(framed(&dark, left, margin)).pixels().unwrap() == framed(&plain, left, 0).pixels().unwrap());
    }
}

#[test]
fn nuclei_on_seams_are_found_once_and_measured_whole() {
    let cells = sample::draw([3, 3]);
    let signal = Signal::new(&(&cells).into(), None).unwrap();
    let field = Field::new(&signal.brightness());
    let whole = field.segment(18.0);
    let expected = hcv_vision::measure(&whole, &cells).unwrap();
    // The seams cross in the middle nucleus.
    let slide = Slide::new(signal, field, 18.0, Some(84));
    let (mut census, mut found) = (slide.census(), Vec::new());
    for tile in 0..slide.tiles() {
        let (labels, finish) = slide.cut(tile).unwrap().segment().unwrap();
        found.extend(census.add(finish(labels).unwrap()).unwrap());
    }
    assert_eq!([slide.tiles(), found.len()], [4, sample::count([3, 3])]);
    assert!(census.finish().1.pixels().unwrap() == whole.pixels().unwrap());
    for ((label, own), region) in found.into_iter().zip(expected) {
        assert_eq!((label, own.area, own.axes()), (region.label, region.area, region.ellipse_axes()));
        assert_eq!(own.centroid(), region.centroid[..2]);
        assert_eq!([own.min, own.mean(), own.max], [region.min, region.mean, region.max].map(|v| v as f32));
    }
}

#[test]
fn a_clean_background_is_no_margin() {
    let disc = |x: usize, y: usize| (x as f32 - 30.0).hypot(y as f32 - 30.0) < 20.0;
    assert_eq!(find(Image::from_fn([70, 64], |x, y, _| if disc(x, y) { 200 + x as u16 } else { 0 })).1, 1);
}

#[test]
fn a_bright_ring_does_not_swallow_the_nucleus_within() {
    let is_lit = |distance: f32| distance < 8.0 || (26.0..32.0).contains(&distance);
    let ring = Image::from_fn([80, 80], |x, y, _| f32::from(is_lit((x as f32 - 40.0).hypot(y as f32 - 40.0))));
    let labels = Field::new(&ring).segment(16.0).into_vec().unwrap();
    let area = labels.iter().filter(|&&label| label == labels[40 * 80 + 40]).count();
    assert!((170..280).contains(&area), "{area}");
}

#[test]
fn a_blank_image_has_no_nuclei() {
    assert_eq!(find(Image::from_fn([50, 40], |_, _, _| 0.3f32)).1, 0);
    assert_eq!(find(Image::from_fn([1, 1], |_, _, _| [9u8, 0, 200])).1, 0);
    assert_eq!(find(Image::from_fn([9, 5], |_, _, _| f32::NAN)).1, 0);
    let mut random = fastrand::Rng::with_seed(1);
    assert_eq!(find(Image::from_fn([90, 80], |_, _, _| 500 + random.u16(..40) + random.u16(..40))).1, 0);
}

#[test]
fn opencl_gives_the_same_labels() {
    let Some(opencl) = hcv_tests::opencl("nuclei", Runtime::builder()) else { return };
    let brightness = recoloured(|v| v).crop([0, 0, 0], [56, 56]);
    brightness.pixels().unwrap();
    let [expected, found] = [Runtime::builder().devices(Devices::Cpu).build().unwrap(), opencl].map(|runtime| {
        let labels = Field::new(&brightness).segment(18.0);
        runtime.eval(&labels).unwrap();
        labels.into_vec().unwrap()
    });
    assert!(expected.contains(&2));
    assert_eq!(found, expected);
}
