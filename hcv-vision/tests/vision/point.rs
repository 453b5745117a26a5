mod yuv;

use crate::support::*;
use hcv::prelude::*;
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
    assert_eq!(rescale::<u32, _>(&row(&[4_000_000_001u32]), 1.0, 2.0).pixels().unwrap(), [4_000_000_003]);
    assert_refused(&rescale::<u8, _>(&row(&[0u16]), f32::NAN, 0.0), "finite gain");
}

#[test]
fn sums_and_differences_saturate_for_every_pair_of_bytes() {
    macro_rules! check {
        ($($ty:ty)+) => {$(
            let (a, b) = (Image::from_fn([256, 86], |x, _, _| x as $ty), Image::from_fn([256, 86], |_, y, _| (3 * y) as $ty));
            let plain = |f: fn($ty, $ty) -> $ty| {
                Vec::from_iter(a.pixels().unwrap().iter().zip(b.pixels().unwrap()).map(|(&a, &b)| f(a, b)))
            };
            assert!(add(&a, &b).to_vec().unwrap() == plain(<$ty>::saturating_add));
            assert!(subtract(&a, &b).to_vec().unwrap() == plain(<$ty>::saturating_sub));
            assert!(abs_diff(&a, &b).to_vec().unwrap() == plain(|a, b| a.abs_diff(b).min(<$ty>::MAX as u8) as $ty));
        )+};
    }
    check!(u8 i8);
    assert_eq!(add(&row(&[f32::MAX, 1.0]), &row(&[f32::MAX, -3.0])).pixels().unwrap(), [f32::INFINITY, -2.0]);
}

#[test]
fn other_arithmetic_goes_channel_by_channel() {
    let (a, b) = (row(&[[10u8, 200], [7, 0]]), row(&[[3, 100], [0, 9]]));
    assert_eq!(minimum(&a, &b).pixels().unwrap(), [[3, 100], [0, 0]]);
    assert_eq!(maximum(&a, &b).pixels().unwrap(), [[10, 200], [7, 9]]);
    assert_eq!(minimum(&row(&[f32::NAN, 1.0]), &row(&[2.0, f32::NAN])).pixels().unwrap(), [2.0, 1.0]);
    assert_eq!(multiply(&a, &b, 0.5).pixels().unwrap(), [[15, 255], [0, 0]]);
    assert_eq!(divide(&a, &b, 2.0).pixels().unwrap(), [[7, 4], [0, 0]]);
    assert_eq!(blend(&a, 1.5, &b, -1.0).pixels().unwrap(), [[12, 200], [10, 0]]);
    assert_eq!(multiply(&row(&[40_001i32]), &row(&[-40_001]), 1.0).pixels().unwrap(), [-1_600_080_001]);
    assert_eq!(channel(&a, 1).pixels().unwrap(), [200, 0]);
    assert_refused(&channel(&a, 2), "an index below 2");
    assert_refused(&add(&a, &row(&[[1, 2]])), "2x1 and 1x1");
}

#[test]
fn masks_are_made_and_used() {
    #[mapreduce(min)]
    fn darkest(v: u8) -> u8 {
        v
    }
    let image = row(&[4u8, 5, 6, 4]);
    assert_eq!(threshold(&image, 5).pixels().unwrap(), [0, 0, 255, 0]);
    let mask = threshold(&image, &darkest::apply(&image));
    assert_eq!(select(&mask, &image, &row(&[9; 4])).pixels().unwrap(), [9, 5, 6, 9]);
    assert_eq!(in_range(&row(&[[1u8, 5], [2, 6], [0, 5]]), [1, 0], [2, 5]).pixels().unwrap(), [255, 0, 0]);
}

#[test]
fn an_index_beyond_a_table_follows_its_border() {
    let table = row(&[10u8, 20, 30]);
    assert_eq!(lookup(&row(&[[0u8, 2], [1, 200]]), &table).pixels().unwrap(), [[10, 30], [20, 30]]);
    assert_eq!(lookup(&row(&[1i64 << 32, -(1 << 32) + 1, 1]), &table).pixels().unwrap(), [30, 10, 20]);
    let colours = row(&[[1u8, 2, 3], [4, 5, 6]]).with_border(Border::Wrap);
    assert_eq!(palette(&row(&[3u8, 4]), &colours).pixels().unwrap(), [[4, 5, 6], [1, 2, 3]]);
    assert_refused(&lookup(&table, &noise::<u8>([2, 2], 0)), "one row");
}

#[test]
fn colours_have_their_known_coordinates() {
    let colours = row(&[[255u8, 0, 0], [0, 102, 204], [51, 51, 51]]);
    assert_eq!(rgb_to_gray(&colours).pixels().unwrap(), [76, 83, 51]);
    assert_eq!(gray_to_rgb(&row(&[7u8])).pixels().unwrap(), [[7; 3]]);
    let check = |image: Image<[f32; 3]>, expected: [[f64; 3]; 3], tolerance| {
        assert_near(image.pixels().unwrap().as_flattened(), expected.as_flattened(), tolerance);
    };
    check(rgb_to_hsv(&colours), [[0.0, 1.0, 1.0], [7.0 / 12.0, 1.0, 0.8], [0.0, 0.0, 0.2]], 1e-6);
    check(rgb_to_ycbcr(&colours), [[0.299, 0.3313, 1.0], [0.326, 0.7675, 0.2675], [0.2, 0.5, 0.5]], 1e-4);
    check(rgb_to_lab(&colours), [[53.241, 80.092, 67.203], [44.031, 15.267, -59.514], [21.247, -0.001, 0.001]], 2e-3);
}

#[test]
fn colour_spaces_lead_back_to_the_same_bytes() {
    let photo = Image::from_fn([18, 18, 6], |x, y, z| [15 * x as u8, 15 * y as u8, 51 * z as u8]);
    let back =
        [hsv_to_rgb::<u8>(&rgb_to_hsv(&photo)), ycbcr_to_rgb(&rgb_to_ycbcr(&photo)), lab_to_rgb(&rgb_to_lab(&photo))];
    for image in back {
        assert!(image.pixels().unwrap() == photo.pixels().unwrap());
    }
}

#[test]
fn stains_are_recovered_from_their_mixture() {
    let (first, second) = ([0.6f32, 0.7, 0.3], [0.2f32, 0.6, 0.8]);
    let light = [0, 1, 2].map(|c| 1e-6f32.powf(0.05 * first[c] + 0.2 * second[c]));
    let amounts = separate_stains(&row(&[light, [1.0; 3]]), Stains::pair(first, second));
    assert_near(amounts.pixels().unwrap().as_flattened(), &[0.05, 0.2, 0.0, 0.0, 0.0, 0.0], 1e-5);
    assert_refused(&separate_stains(&row(&[light]), Stains::new(first, second, [0.8, 1.3, 1.1])), "mixture");
}

#[test]
fn point_operators_agree_on_opencl() {
    assert_same_on_opencl("point", || {
        let photo = Channels::merge(|seed| noise::<u8>([70, 3], seed as u64));
        let other = lab_to_rgb::<u8>(&rgb_to_lab(&hsv_to_rgb::<u8>(&rgb_to_hsv(&photo))));
        separate_stains(&add(&photo, &other), Stains::HED)
    });
}
