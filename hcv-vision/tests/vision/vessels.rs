//! Anisotropic diffusion and Frangi's vesselness.

use crate::support::*;
use hcv::prelude::*;
use hcv_vision::{Frangi, Ridges, anisotropic_diffusion, frangi};

const OFFSETS: [[i32; 3]; 3] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];

#[test]
fn a_diffusion_step_is_the_sum_of_its_flows() {
    for (border, spacing) in BORDERS.into_iter().zip([[1.0f32, 1.0, 0.0], [0.5, 0.75, 2.0]].into_iter().cycle()) {
        let image = noise::<f32>([7, 5, 3], 1).with_border(border);
        let axes = || OFFSETS.into_iter().zip(spacing.map(f64::from)).filter(|&(_, side)| side > 0.0);
        let time = 0.4 / axes().map(|(_, side)| side.powi(-2)).sum::<f64>();
        let expected = by_window(&image, |w| {
            let flow = |([x, y, z], side): ([i32; 3], f64), way: i32| {
                let slope = f64::from(w.at3(way * x, way * y, way * z) - w.center()) / side;
                slope / (1.0 + (slope / 60.0).powi(2)) / side
            };
            f64::from(w.center()) + time * axes().map(|axis| flow(axis, 1) + flow(axis, -1)).sum::<f64>()
        });
        assert_near(anisotropic_diffusion(&image, 1, 60.0, spacing).pixels().unwrap(), &expected, 1e-4);
    }
}

#[test]
fn diffusion_keeps_the_total_and_makes_no_new_extreme() {
    let image = noise::<f32>([9, 6, 4], 2);
    let smooth = anisotropic_diffusion(&image, 12, 1e3, [1.0, 0.3, 2.0]);
    let total = |image: &Image<f32>| image.pixels().unwrap().iter().map(|&v| f64::from(v)).sum::<f64>();
    assert!((total(&smooth) - total(&image)).abs() < 0.01);
    assert!(smooth.pixels().unwrap().iter().all(|v| (40.0..215.0).contains(v)));
}

fn settings(ridges: Ridges, gamma: f32) -> Frangi {
    let mut settings = Frangi::default();
    (settings.ridges, settings.gamma) = (ridges, Some(gamma));
    settings
}

/// The response at the centre of a quadric whose Hessian has these eigenvalues, along oblique axes.
fn of_quadric(eigenvalues: [f32; 3], spacing: [f32; 3], settings: &Frangi) -> f64 {
    let flat = [[0.6, 0.8, 0.0], [-0.8, 0.6, 0.0], [0.0; 3]];
    let solid = [[1.0, 2.0, 2.0], [2.0, 1.0, -2.0], [2.0, -2.0, 1.0]].map(|axis| axis.map(|part: f32| part / 3.0));
    let (axes, depth) = if spacing[2] == 0.0 { (flat, 1) } else { (solid, 9) };
    let image = Image::from_fn([15, 13, depth], |x, y, z| {
        let place = [x as f32 - 7.0, y as f32 - 6.0, z as f32 - 4.0];
        let along = |axis: [f32; 3]| (0..3).map(|i| axis[i] * place[i] * spacing[i]).sum::<f32>();
        (0..3).map(|i| 0.5 * eigenvalues[i] * along(axes[i]).powi(2)).sum::<f32>()
    });
    let response = frangi(&image, &[0.9], spacing, settings);
    response.pixels().unwrap()[15 * 13 * depth / 2].into()
}

#[test]
fn a_quadric_gives_frangis_formula_at_any_spacing() {
    let bell = |ratio: f64, width: f64| (-ratio * ratio / (2.0 * width * width)).exp();
    let dark = settings(Ridges::Dark, 3.0);
    let line = bell(1.0 / 4.0, 0.5) * (1.0 - bell(17f64.sqrt(), 3.0));
    assert_near(&[of_quadric([-1.0, 4.0, 0.0], [0.8, 1.5, 0.0], &dark)], &[line], 2e-3);
    assert_eq!(of_quadric([1.0, -4.0, 0.0], [0.8, 1.5, 0.0], &dark), 0.0);

    let (spacing, bright) = ([0.8, 1.0, 3.0], settings(Ridges::Bright, 3.0));
    for [a, b, c] in [[0.0, 3.0, 3.0], [-1.0, 2.0, 5.0], [2.0, 2.0, 2.0], [0.1, 0.2, 4.0]] {
        let tube = (1.0 - bell(b / c, 0.5))
            * bell(a / (b * c).sqrt(), 0.5)
            * (1.0 - bell((a * a + b * b + c * c).sqrt(), 3.0));
        assert_near(&[of_quadric([-a as f32, -b as f32, -c as f32], spacing, &bright)], &[tube], 2e-3);
    }
    assert_eq!(of_quadric([0.5, -2.0, 3.0], spacing, &dark), 0.0);
}

#[test]
fn normalised_scales_answer_thin_and_wide_vessels_alike() {
    let vessel = |x: usize, centre: f32, width: f32| (-0.5 * ((x as f32 - centre) / width).powi(2)).exp();
    let image = Image::from_fn([70, 2], |x, _, _| 1.0 - vessel(x, 12.0, 1.5) - vessel(x, 48.0, 4.5));
    let centres = |settings: &Frangi| {
        let response = frangi(&image, &[4.5, 1.5], 1.0, settings).into_vec().unwrap();
        [response[12], response[48]]
    };
    // The strongest has a norm of twice gamma.
    let (mut settings, strongest) = (Frangi::default(), 1.0 - (-2f64).exp());
    assert_near(&centres(&settings), &[strongest, 0.13], 0.02);
    settings.normalize_scales = true;
    assert_near(&centres(&settings), &[strongest; 2], 1e-3);
}

#[test]
fn the_default_gamma_comes_from_whichever_scale_is_strongest() {
    let sigmas = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
    let mut settings = Frangi::default();
    settings.normalize_scales = true;
    for width in [0.8, 1.5, 4.0] {
        let image = Image::from_fn([61, 1], |x, _, _| -(-0.5 * ((x as f32 - 30.0) / width).powi(2)).exp());
        assert_near(&frangi(&image, &sigmas, 1.0, &settings).pixels().unwrap()[30..31], &[1.0 - (-2f64).exp()], 1e-4);
    }
}

#[test]
fn a_flat_image_has_no_vessels() {
    for (value, ridges) in [(0.0, Ridges::Dark), (77.7, Ridges::Dark), (77.7, Ridges::Bright)] {
        let (image, mut settings) = (Image::<f32>::from_fn([6, 5, 3], |_, _, _| value), Frangi::default());
        settings.ridges = ridges;
        for spacing in [[1.0, 1.0, 0.0], [1.0; 3]] {
            assert_eq!(frangi(&image, &[1.3], spacing, &settings).pixels().unwrap(), [0.0; 90]);
        }
    }
}

#[test]
fn unusable_arguments_are_named() {
    let (image, usual) = (noise::<f32>([4, 4], 3), Frangi::default());
    assert_refused(&anisotropic_diffusion(&image, 1, f32::NAN, 1.0), "kappa");
    assert_refused(&anisotropic_diffusion(&image, 1, 1.0, [1.0, 0.0]), "spacing");
    assert_refused(&anisotropic_diffusion(&image, usize::MAX, 1.0, 1.0), "steps");
    assert_refused(&frangi(&image, &[], 1.0, &usual), "sigmas");
    assert_refused(&frangi(&image, &[1.0, 1e9], 1.0, &usual), "sigmas");
    assert_refused(&frangi(&image, &[1.0], -1.0, &usual), "spacing");
    assert_refused(&frangi(&image, &[1.0], 1.0, &settings(Ridges::Dark, 0.0)), "gamma");
}

#[test]
fn opencl_gives_the_same_bits() {
    assert_same_on_opencl("vessels", || {
        let smooth = anisotropic_diffusion(&noise::<f32>([9, 7], 4), 1, 50.0, 1.0);
        frangi(&smooth, &[0.5], 1.0, &Frangi::default())
    });
}
