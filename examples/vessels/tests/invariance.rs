//! What must not change the response: a surround, a crop and a tilted gantry.

use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_vision::Ridges;
use vessels::{Settings, fundus_vesselness, vesselness};

fn bell(distance: f32, radius: f32) -> f32 {
    (-0.5 * (distance / radius).powi(2)).exp()
}

/// Light that falls off to the left, and a faint vessel in every 24 columns.
fn light(x: usize) -> f32 {
    (60.0 + x as f32) * (1.0 - 0.1 * bell((x % 24) as f32 - 12.0, 1.5))
}

fn usual(image: &Image<f32>) -> Settings {
    Settings::new(image.shape(), [1.0; 3])
}

#[test]
fn a_part_of_a_photograph_responds_as_within_the_whole() {
    let whole = Image::from_fn([160, 2], |x, _, _| if x < 96 { light(x) } else { (x % 2) as f32 });
    let expected = vesselness(&whole, &usual(&whole)).into_vec().unwrap();
    assert!((0.2..0.8).contains(&expected[36]) && expected[48] < 0.01, "{expected:?}");
    for first in [0, 24] {
        let part = whole.crop([first, 0, 0], [48, 2]);
        let found = vesselness(&part, &usual(&part)).pixels().unwrap()[36];
        assert!((found - expected[first + 36]).abs() < 0.01, "{found} in {expected:?}");
    }
}

#[test]
fn a_black_surround_does_not_dim_bright_vessels() {
    for depth in [1, 9] {
        let on_vessel = |width: usize| {
            let image = Image::from_fn([width, 2, depth], |x, _, z| {
                let distance = (x as f32 - 12.0).hypot(z as f32 - (depth / 2) as f32);
                if x < 40 { 100.0 + x as f32 + 6.0 * bell(distance, 1.5) } else { 0.0 }
            });
            let settings = Settings { ridges: Ridges::Bright, gamma: Some(0.1), sigmas: vec![1.5], ..usual(&image) };
            vesselness(&image, &settings).pixels().unwrap()[depth / 2 * 2 * width + 12]
        };
        let [alone, surrounded] = [40, 80].map(on_vessel);
        assert!((0.1..0.8).contains(&alone) && (surrounded - alone).abs() < 0.01, "{alone}, {surrounded}");
    }
}

const SHAPE: [usize; 3] = [15, 15, 13];

/// A tube through the middle voxel, on a grid whose slices are 1 apart and each displaced by `lean` in x and y.
fn tube(direction: [f32; 3], lean: [f32; 2]) -> (Image<f32>, Settings) {
    let volume = Image::from_fn(SHAPE, |x, y, z| {
        let z = z as f32 - 6.0;
        let place = [x as f32 - 7.0 + lean[0] * z, y as f32 - 7.0 + lean[1] * z, z];
        let along: f32 = (0..3).map(|axis| place[axis] * direction[axis]).sum();
        let distance = (0..3).map(|axis| (place[axis] - along * direction[axis]).powi(2)).sum::<f32>().sqrt();
        100.0 * bell(distance, 1.5)
    });
    let step = lean[0].hypot(lean[1]).hypot(1.0);
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [lean[0] / step, lean[1] / step, 1.0 / step]];
    let usual = Settings::with_axes(volume.shape(), [1.0, 1.0, step], axes);
    (volume, Settings { sigmas: vec![1.5], steps: 1, gamma: Some(0.5), ..usual })
}

#[test]
fn a_tube_responds_in_a_sheared_grid_as_in_a_square_one() {
    let middle = |(volume, settings): (Image<f32>, Settings)| {
        let response = vesselness(&volume, &settings);
        assert_eq!(response.shape(), volume.shape());
        response.pixels().unwrap()[(6 * 15 + 7) * 15 + 7]
    };
    for (direction, lean) in
        [([1.0, 0.0, 0.0], [0.0, 0.58]), ([0.0, 0.0, 1.0], [0.0, -0.4]), ([0.0, 1.0, 0.0], [0.6, 0.3])]
    {
        let [square, sheared] = [[0.0; 2], lean].map(|lean| middle(tube(direction, lean)));
        assert!(square > 0.8 && (sheared - square).abs() < 0.02, "{square}, {sheared} along {direction:?}");
    }
    let (volume, settings) = tube([1.0, 0.0, 0.0], [0.0, 0.58]);
    let as_if_square = Settings { axes: usual(&volume).axes, ..settings };
    assert!(middle((volume, as_if_square)) < 0.7);
}

#[test]
fn axes_in_one_plane_are_refused() {
    let (volume, settings) = tube([1.0, 0.0, 0.0], [0.0, 100.0]);
    assert!(vesselness(&volume, &settings).pixels().unwrap_err().to_string().contains("lean too far"));
}

#[test]
fn opencl_gives_the_same_bits_for_a_sheared_photograph() {
    let Some(opencl) = hcv_tests::opencl("vessels", Runtime::builder()) else { return };
    let flat = Image::from_fn([30, 4], |x, _, _| if x < 2 { 0.0 } else { light(x) });
    let leaning = Settings::with_axes(flat.shape(), [1.0; 3], [[1.0, 0.0, 0.0], [0.28, 0.96, 0.0], [0.0, 0.0, 1.0]]);
    let settings = Settings { steps: 0, sigmas: vec![1.0], ..leaning };
    let [on_cpu, on_opencl] = [Runtime::builder().devices(Devices::Cpu).build().unwrap(), opencl].map(|runtime| {
        let response = vesselness(&flat, &settings);
        runtime.eval(&response).unwrap();
        Vec::from_iter(response.pixels().unwrap().iter().map(|value| value.to_bits()))
    });
    assert!(on_cpu == on_opencl && on_cpu.iter().any(|&bits| f32::from_bits(bits) > 0.1));
}

#[test]
fn regions_of_the_public_retina_are_marked_alike_when_cropped_first() {
    let Some(data) = hcv_tests::public_data("the public retina") else { return };
    let photo = hcv_io::read(data.join("medical/retina.jpg")).unwrap().to_rgb_f32().unwrap();
    let respond = |photo: &Image<[f32; 3]>| fundus_vesselness(photo, &Settings::new(photo.shape(), [1.0; 3]));
    let marked = |response: Image<f32>| response.pixels().unwrap().iter().filter(|&&v| v > 0.5).count() as f32 / 25e4;
    let whole = respond(&photo);
    whole.pixels().unwrap();
    for first in [[455, 455, 0], [100, 100, 0], [820, 450, 0]] {
        let [within, alone] = [whole.crop(first, [500, 500]), respond(&photo.crop(first, [500, 500]))].map(marked);
        assert!((0.05..0.15).contains(&within) && (alone / within - 1.0).abs() < 0.05, "{within}, {alone}");
    }
}
