//! Weights and tables do not depend on the floating-point mode of the thread that calls an operator.

use crate::support::*;
use hcv::prelude::*;
use hcv_tests::float_mode::*;
use hcv_vision::*;

fn pending(image: &Image<f32>, mask: &Image<f32>) -> Vec<Image<f32>> {
    let bytes = convert::<u8, _>(image);
    vec![
        gaussian(image, 1.3),
        box_filter(image, 3),
        separable(image, &[1e-40, 0.0, 0.0], &[], &[]),
        correlate(image, mask),
        bilateral(image, 1, 1.7, 70.0),
        anisotropic_diffusion(image, 1, 70.0, [0.7, 1.1]),
        harris(image, 1, 0.04),
        frangi(image, &[0.7], 1.0, &Frangi::default()),
        resize(image, [23, 7], Interpolation::Linear),
        convert::<f32, _>(&rescale::<f64, _>(&convert::<f64, _>(image), 1e-40, 0.0)),
        channel(&separate_stains(&gray_to_rgb(&bytes), Stains::HED), 0),
    ]
}

#[test]
fn the_callers_mode_changes_no_result() {
    let (image, mask) = (noise([17, 9], 1).with_border(Border::Constant(0.5)), row(&[1e-40, 0.0, 0.0]));
    for mode in [FLUSHING, ROUNDING_DOWN, ROUNDING_UP] {
        set_mode(DEFAULT | mode);
        let found = pending(&image, &mask);
        set_mode(DEFAULT);
        for (index, (found, expected)) in found.iter().zip(pending(&image, &mask)).enumerate() {
            assert!(found.pixels().unwrap() == expected.pixels().unwrap(), "operator {index} in mode {mode:x}");
        }
    }
}
