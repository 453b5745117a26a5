//! The library, on its simulated volume.

use hcv::{Devices, Runtime};
use vessels::{Settings, sample, vesselness};

#[test]
fn the_samples_vessels_are_found_and_its_ball_and_sheet_are_not() {
    const SHAPE: [usize; 3] = [40, 56, 8];
    let volume = sample::draw(SHAPE);
    let settings = Settings { steps: 2, sigmas: vec![0.9], ..Settings::new(volume.shape(), sample::SPACING) };
    let response = vesselness(&volume, &settings).into_vec().unwrap();
    let at = |place: [f32; 3]| {
        let [x, y, z] = [0, 1, 2].map(|axis| (place[axis] * SHAPE[axis] as f32).round() as usize);
        response[(z * SHAPE[1] + y) * SHAPE[0] + x]
    };
    let on_vessels = [0, 1, 2].map(|vessel| sample::course(vessel, 0.5)).map(|[y, z]| at([0.5, y, z]));
    let elsewhere = [sample::BALL, [0.75, sample::SHEET, 0.5], [0.75, 0.8, 0.5]].map(at);
    assert!(on_vessels.iter().all(|&v| v > 0.15) && elsewhere.iter().all(|&v| v < 0.1), "{on_vessels:?} {elsewhere:?}");
}

#[test]
fn opencl_gives_the_same_bits() {
    let Some(opencl) = hcv_tests::opencl("vessels", Runtime::builder()) else { return };
    let volume = sample::draw([9, 14, 4]);
    let settings = Settings { steps: 1, sigmas: vec![0.5], ..Settings::new(volume.shape(), sample::SPACING) };
    let [on_cpu, on_opencl] = [Runtime::builder().devices(Devices::Cpu).build().unwrap(), opencl].map(|runtime| {
        let response = vesselness(&volume, &settings);
        runtime.eval(&response).unwrap();
        Vec::from_iter(response.pixels().unwrap().iter().map(|value| value.to_bits()))
    });
    assert!(on_cpu == on_opencl && on_cpu.iter().any(|&bits| f32::from_bits(bits) > 0.1));
}

#[test]
fn a_pixel_with_no_data_does_not_dim_a_vessel_far_from_it() {
    let on_vessel = |hole: f32| {
        let value = |x, y| if (x, y) == (1, 1) { hole } else { 1000.0 - 9.0 * f32::from(x == 30) };
        let gray = hcv::Image::from_fn([40, 6], |x, y, _| value(x, y));
        let colour = hcv::Image::from_fn([40, 6], |x, y, _| [value(x, y); 3]);
        let settings = Settings { steps: 1, sigmas: vec![1.0], ..Settings::new(gray.shape(), [1.0; 3]) };
        let responses = [vesselness(&gray, &settings), vessels::fundus_vesselness(&colour, &settings)];
        responses.map(|response| response.pixels().unwrap()[3 * 40 + 30])
    };
    let clean = on_vessel(1000.0);
    assert!(clean.iter().all(|&response| response > 0.9), "{clean:?}");
    for hole in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 1e20] {
        let found = on_vessel(hole);
        assert!(found.iter().zip(clean).all(|(found, clean)| (found - clean).abs() < 1e-3), "{hole}: {found:?}");
    }
}
