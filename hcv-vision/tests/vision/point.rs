use crate::support::*;
use hcv_vision::*;

#[test]
fn conversion_rounds_ties_to_even_and_saturates() {
    let floats = row(&[-1.0f32, 0.5, 1.5, 2.5, 254.6, 1e9, f32::NAN]);
    assert_eq!(convert::<u8, _>(&floats).pixels().unwrap(), [0, 0, 2, 2, 255, 255, 0]);
    assert_eq!(convert::<i64, _>(&row(&[-2.5f64, 1e12 + 0.75])).pixels().unwrap(), [-2, 1_000_000_000_001]);
    assert_eq!(convert::<i8, _>(&row(&[[7u64, u64::MAX]])).pixels().unwrap(), [[7, 127]]);
    assert_eq!(convert::<u16, _>(&row(&[-5i32, 9, 70000])).pixels().unwrap(), [0, 9, 65535]);
}

#[test]
fn rescaling_is_linear_and_refuses_nan() {
    assert_eq!(rescale::<u8, _>(&row(&[0u16, 100, 900]), 0.5, 3.0).pixels().unwrap(), [3, 53, 255]);
    assert_refused(&rescale::<u8, _>(&row(&[0u16]), f32::NAN, 0.0), "too large");
}

#[test]
fn point_operators_agree_on_opencl() {
    assert_same_on_opencl("point", || convert::<i8, _>(&rescale::<f32, _>(&noise::<u8>([70, 3], 1), 1.5, -200.0)));
}
