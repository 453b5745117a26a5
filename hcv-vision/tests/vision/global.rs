use crate::support::*;
use hcv::prelude::*;
use hcv_vision::*;

#[test]
fn a_histogram_has_a_bin_for_each_value_from_the_least() {
    let image = noise::<u8>([37, 5, 2], 1);
    let mut expected = [0; 256];
    image.pixels().unwrap().iter().for_each(|&v| expected[v as usize] += 1);
    assert_eq!(histogram(&image).pixels().unwrap(), expected);

    let signed = histogram(&row(&[i16::MIN, 0, 0, i16::MAX])).to_vec().unwrap();
    assert_eq!([signed.len() as u32, signed[0], signed[32768], signed[65535]], [65536, 1, 2, 1]);
}

#[test]
fn a_histogram_between_bounds_holds_both_and_nothing_else() {
    let values = row(&[-0.1f32, 0.0, 0.9, 1.0, 2.5, 3.0, 3.1, f32::NAN, f32::INFINITY]);
    assert_eq!(histogram_between(&values, 3, 0.0..=3.0).pixels().unwrap(), [2, 1, 2]);
    assert_eq!(histogram_between(&row(&[1e307, 6e307]), 4, 0.0..=1.6e308).pixels().unwrap(), [1, 1, 0, 0]);
    assert_refused(&histogram_between(&values, 0, 0.0..=3.0), "bins, but has 0");
    assert_refused(&histogram_between(&values, 3, 1.0..=1.0), "rising range");
    assert_refused(&histogram_between(&values, 3, 0.0..=f64::NAN), "rising range");
}

#[test]
fn otsu_leaves_the_least_variance_within_the_two_classes() {
    let image = noise::<u8>([23, 3], 2);
    let scatter = |level: u8, above: bool| {
        let class: Vec<_> =
            image.pixels().unwrap().iter().filter(|&&v| (v > level) == above).map(|&v| v as f64).collect();
        let mean = class.iter().sum::<f64>() / class.len() as f64;
        class.iter().map(|v| (v - mean).powi(2)).sum::<f64>()
    };
    let within = |level| scatter(level, false) + scatter(level, true);
    assert_eq!(otsu(&image).get().ok(), (0..=255).min_by(|&a, &b| within(a).total_cmp(&within(b))));
}

#[test]
fn otsu_takes_any_type_and_a_blank_image() {
    assert_eq!(otsu(&row(&[-900i16, -800, 500, 600])).get().unwrap(), -800);
    assert_eq!(otsu(&row(&[0i32, 3, 3, 9, 10])).get().unwrap(), 3);
    assert_eq!(otsu(&row(&[0.0f32, 10.2, 250.0, 256.0, f32::NAN, f32::INFINITY])).get().unwrap(), 10.2);
    assert_eq!(otsu(&row(&[7u8; 3])).get().unwrap(), 7);
    assert_eq!(otsu(&row(&[7i32; 3])).get().unwrap(), 7);
    assert_eq!(otsu(&row(&[0.3f32; 3])).get().unwrap(), 0.3);
    assert_eq!(otsu(&row::<f32>(&[])).get().unwrap(), 0.0);
}

#[test]
fn otsu_parts_wide_types_as_it_parts_sixteen_bits() {
    fn mask<T: Channel>(levels: &Image<u16>, value: impl Fn(u16) -> T) -> Vec<u8> {
        let image = row(&Vec::from_iter(levels.pixels().unwrap().iter().map(|&level| value(level))));
        threshold(&image, &otsu(&image)).into_vec().unwrap()
    }
    let spot = Image::from_fn([64, 64], |x, y, _| if x < 8 && y < 8 { 4000 } else { 100 + (x + 5 * y) as u16 % 12 });
    assert_eq!(mask(&spot, f32::from).iter().filter(|&&v| v != 0).count(), 64);
    // One hot pixel must not put both classes into one bin.
    let hot = Image::from_fn([300, 300], |x, y, _| if x + y == 0 { 20_000 } else { (x % 9 + y % 2 * 150) as u16 });
    let mut random = fastrand::Rng::with_seed(1);
    for levels in [spot, hot, Image::from_fn([50, 50], |_, _, _| random.u16(..))] {
        let expected = mask(&levels, |level| level);
        assert!(mask(&levels, f32::from) == expected);
        assert!(mask(&levels, |level| f32::from(level) * 2f32.powi(100)) == expected);
        assert!(mask(&levels, |level| (f64::from(level) - 32768.0) * 2f64.powi(1008)) == expected);
        assert!(mask(&levels, |level| i32::from(level) - 999) == expected);
        assert!(mask(&levels, |level| u64::MAX - 65535 + u64::from(level)) == expected);
        assert!(mask(&levels, |level| (i64::from(level) - 32768) << 48) == expected);
    }
    assert_eq!(otsu(&row(&[1.0, 1f32.next_up()])).get().unwrap(), 1.0);
    assert_eq!(otsu(&row(&[0.0, 0.0, f32::MAX])).get().unwrap(), 0.0);
}

#[test]
fn equalising_spreads_ranks_over_the_type() {
    assert_eq!(equalize(&row(&[9u8, 9, 12, 10, 200, 12, 12])).pixels().unwrap(), [0, 0, 204, 51, 255, 204, 204]);
    assert_eq!(equalize(&row(&[5i8, -3, 6, 7])).pixels().unwrap(), [-43, -128, 42, 127]);
    assert_eq!(equalize(&row(&[9u8; 2])).pixels().unwrap(), [9; 2]);
    assert!(equalize(&row::<u8>(&[])).pixels().unwrap().is_empty());
}

fn weave(shape: [usize; 3]) -> Image<u8> {
    Image::from_fn(shape, |x, y, z| ((x * x + 7 * y + z) % 23 * 3 + 10 * x) as u8)
}

#[test]
fn clahe_gives_what_opencv_gives() {
    // The first is tiled exactly, and the second is mirrored on both axes.
    assert_eq!(
        clahe(&weave([6, 4, 1]), [3, 2], 40.0).pixels().unwrap(),
        [
            64, 128, 128, 191, 255, 128, 191, 255, 192, 255, 64, 191, 160, 192, 223, 64, 160, 255, 191, 255, 32, 191,
            223, 64
        ]
    );
    assert_eq!(
        clahe(&weave([7, 4, 1]), [2, 2], 40.0).pixels().unwrap(),
        [
            21, 42, 106, 175, 212, 96, 212, 64, 128, 170, 223, 85, 154, 234, 142, 188, 230, 66, 145, 210, 106, 202,
            234, 53, 117, 197, 72, 180
        ]
    );
}

#[test]
fn clahe_deals_what_it_clips_to_all_bins() {
    // Nearly all is clipped from three values, so the curve is nearly the identity.
    fn check<T: Level>(side: usize, values: [T; 3], tolerance: f64) {
        let image = Image::from_fn([side, side], |x, _, _| values[x % 3]);
        let expected = convert::<f64, _>(&image);
        assert_near(clahe(&image, [1, 1], 2.0).pixels().unwrap(), expected.pixels().unwrap(), tolerance);
    }
    [64, 160, 220, 330].into_iter().for_each(|side| check(side, [1000u16, 50000, 65000], 40.0));
    check(220, [-30000i16, 17000, 32000], 40.0);
    [12, 14, 20].into_iter().for_each(|side| check(side, [10u8, 190, 250], 5.0));
}

#[test]
fn clahe_goes_slice_by_slice_and_refuses_bad_settings() {
    let volume = weave([7, 4, 2]);
    let slice = |z| clahe(&volume.crop([0, 0, z], [7, 4]), [2, 3], 2.0).to_vec().unwrap();
    assert_eq!(clahe(&volume, [2, 3], 2.0).pixels().unwrap(), [slice(0), slice(1)].concat());
    assert_eq!(clahe(&row(&[3u8, 1, 2, 0]), [1, 1], f32::INFINITY).pixels().unwrap(), [255, 128, 191, 64]);
    assert_eq!(clahe(&row(&[3u8]), [4, 4], 2.0).pixels().unwrap(), [255]);
    assert_refused(&clahe(&volume, [0, 8], 2.0), "0x8");
    assert_refused(&clahe(&volume, [usize::MAX, 8], 2.0), "262144 tiles");
    assert_refused(&clahe(&volume, [8, 8], f32::NAN), "clip limit");
}

#[test]
fn statistics_keep_a_small_spread_around_a_large_mean() {
    let found = statistics(&row(&[2, 4, 4, 4, 5, 5, 7, 9].map(|v| v + 4_000_000_000u32)));
    assert_eq!([found.min.get().unwrap(), found.max.get().unwrap()], [4_000_000_002, 4_000_000_009]);
    let moments = [found.sum, found.mean, found.deviation].map(|value| value.get().unwrap());
    assert_eq!(moments, [32_000_000_040.0, 4_000_000_005.0, 2.0]);
    let empty = statistics(&row::<u32>(&[]));
    assert!(empty.mean.get().unwrap().is_nan() && empty.deviation.get().unwrap().is_nan());
}

#[test]
fn an_integral_sums_the_box_from_the_origin() {
    for shape in [[5, 19, 1], [2, 9, 3]] {
        let image = noise::<u8>(shape, 3);
        let expected = Image::from_fn(shape, |x, y, z| {
            let part = image.crop([0, 0, 0], [x + 1, y + 1, z + 1]);
            part.pixels().unwrap().iter().map(|&v| v as u32).sum::<u32>()
        });
        let sums = integral::<u32, _>(&image);
        assert_eq!(sums.pixels().unwrap(), expected.pixels().unwrap());
        assert_eq!(sums.table().unwrap().at(-1, 2), 0);
    }
}

#[test]
fn projections_leave_one_on_their_axis() {
    let volume = Image::from_vec([3, 2, 2], vec![1u8, 9, 3, 4, 5, 200, 7, 2, 9, 10, 11, 100]).unwrap();
    assert_eq!(project_max(&volume, Axis::Z).pixels().unwrap(), [7, 9, 9, 10, 11, 200]);
    assert_eq!(project_min(&volume, Axis::X).pixels().unwrap(), [1, 4, 2, 10]);
    assert_eq!(project_sum::<u32, _>(&volume, Axis::Z).pixels().unwrap(), [8, 11, 12, 14, 16, 300]);
    let mean = project_mean(&volume, Axis::Y);
    assert_eq!(mean.pixels().unwrap(), [2.5, 7.0, 101.5, 8.5, 6.5, 54.5]);
    assert_eq!(mean.shape(), [3, 1, 2].into());
    assert_eq!(project_max(&row(&[[1u8, 8], [5, 2]]), Axis::X).pixels().unwrap(), [[5, 8]]);
}

#[test]
fn the_extremes_of_many_slices_skip_nan_and_order_zeros() {
    let columns = |z: usize| [if z == 18 { 7.0 } else { -(z as f32) }, [0.0, -0.0][z % 2], [-0.0, 0.0][z % 2], -0.0];
    let pixel = |x: usize, _, z: usize| if z == 8 { f32::NAN } else { columns(z)[x] };
    let volume = Image::from_fn([4, 1, 19], pixel).with_border(Border::Constant(99.0));
    let text = |image: Image<f32>| format!("{:?} {:?}", image.pixels().unwrap(), image.border());
    assert_eq!(text(project_max(&volume, Axis::Z)), "[7.0, 0.0, 0.0, -0.0] Constant(99.0)");
    assert_eq!(text(project_min(&volume, Axis::Z)), "[-17.0, -0.0, -0.0, -0.0] Constant(99.0)");
}

#[test]
fn statistics_count_every_band_of_rows() {
    let found = statistics(&Image::from_fn([2, 75, 2], |_, y, _| y as u8));
    let moments = [found.sum, found.mean, found.deviation].map(|value| value.get().unwrap());
    assert_near(&moments, &[11100.0, 37.0, (5624.0f64 / 12.0).sqrt()], 1e-12);
}

#[test]
fn clahe_gives_one_result_wherever_it_counts() {
    // One slice has too few tiles for the host to count them, and two have enough.
    let volume = weave([7, 4, 2]);
    let slice = |z| clahe(&volume.crop([0, 0, z], [7, 4]), [3, 1], 40.0).to_vec().unwrap();
    assert_eq!(clahe(&volume, [3, 1], 40.0).pixels().unwrap(), [slice(0), slice(1)].concat());
}

#[test]
fn global_operators_agree_on_opencl() {
    assert_same_on_opencl("global", || integral::<u32, _>(&clahe(&noise::<u8>([21, 9], 4), [3, 3], 20.0)));
}
