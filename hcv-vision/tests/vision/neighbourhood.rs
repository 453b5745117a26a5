use crate::support::*;
use hcv::prelude::*;
use hcv_vision::*;

/// Wide enough for whole blocks, and with fewer rows than some windows.
const SHAPE: [usize; 3] = [66, 3, 2];

fn each_border(check: impl Fn(&Image<u8>)) {
    BORDERS.into_iter().for_each(|border| check(&noise(SHAPE, 1).with_border(border)));
}

/// Each pixel of a mask, with its offset from pixel `side / 2`.
fn taps<T: Pixel>(mask: &Image<T>) -> Vec<([i32; 3], T)> {
    let Shape { width, height, depth } = mask.shape();
    let offset = |i: usize| {
        [(i, width), (i / width, height), (i / width / height, depth)]
            .map(|(at, side)| (at % side) as i32 - side as i32 / 2)
    };
    mask.pixels().unwrap().iter().enumerate().map(|(i, &v)| (offset(i), v)).collect()
}

fn weighted<T: Scalar>(image: &Image<T>, mask: &Image<f32>, sign: i32) -> Vec<f64> {
    let taps = taps(mask);
    by_window(image, |w| {
        taps.iter().map(|&([x, y, z], k)| w.at3(sign * x, sign * y, sign * z).cast::<f64>() * f64::from(k)).sum()
    })
}

fn cuboid(radius: [usize; 3]) -> Image<u8> {
    Image::from_fn(radius.map(|radius| 2 * radius + 1), |_, _, _| 1)
}

/// The sorted pixels under an element, at each position.
fn ranked<T: Scalar>(image: &Image<T>, element: &Image<u8>, sign: i32, rank: impl Fn(usize) -> usize) -> Vec<T> {
    let taps = taps(element);
    by_window(image, |w| {
        let inside = taps.iter().filter(|(_, v)| *v != 0);
        let mut values = Vec::from_iter(inside.map(|&([x, y, z], _)| w.at3(sign * x, sign * y, sign * z)));
        values.sort_by(|a, b| a.partial_cmp(b).unwrap());
        values[rank(values.len())]
    })
}

#[test]
fn masks_of_any_size_match_the_plain_sum() {
    each_border(|image| {
        for shape in [[1, 1, 1], [3, 3, 1], [5, 4, 1], [2, 11, 1], [7, 1, 3]] {
            let mask =
                rescale::<f32, _>(&noise::<u8>(shape, 2), 1.0 / 256.0 / shape.iter().product::<usize>() as f32, 0.0);
            assert_near(correlate(image, &mask).pixels().unwrap(), &weighted(image, &mask, 1), 0.501);
            assert_near(convolve(image, &mask).pixels().unwrap(), &weighted(image, &mask, -1), 0.501);
        }
    });
}

#[test]
fn a_nan_reaches_no_further_than_the_mask() {
    let column = Image::from_fn([1, 8], |_, y, _| if y == 3 { f32::NAN } else { 1.0 });
    let sums = correlate(&column, &Image::from_fn([1, 3], |_, _, _| 1.0)).into_vec().unwrap();
    assert_eq!(Vec::from_iter((0..8).filter(|&y| sums[y].is_nan())), [2, 3, 4]);
}

#[test]
fn separate_passes_equal_the_product_mask_under_every_border() {
    each_border(|image| {
        for lengths in [[3, 5, 1], [5, 2, 3], [7, 9, 1], [9, 7, 1], [12, 1, 2], [1, 11, 1]] {
            let [x, y, z] = lengths.map(|n| Vec::from_iter((0..n).map(|i| (i + 1) as f32 / (n * n) as f32)));
            let (filtered, mask) =
                (separable(image, &x, &y, &z), Image::from_fn(lengths, |i, j, k| x[i] * y[j] * z[k]));
            assert_near(filtered.pixels().unwrap(), &weighted(image, &mask, 1), 0.501);
            assert_eq!(filtered.border(), image.border());
        }
    });
}

#[test]
fn box_and_gaussian_have_their_weights_on_each_axis() {
    let image = noise::<f32>([9, 7, 5], 3);
    let mean = Image::from_fn([5, 1, 3], |_, _, _| 1.0 / 15.0);
    assert_near(box_filter(&image, [2, 0, 1]).pixels().unwrap(), &weighted(&image, &mean, 1), 1e-4);

    let bell = |at: usize, reach: usize, sigma: f32| (-0.5 * (at.abs_diff(reach) as f32 / sigma).powi(2)).exp();
    let mask = Image::from_fn([13, 1, 5], |x, _, z| bell(x, 6, 1.5) * bell(z, 2, 0.6));
    let total: f32 = mask.pixels().unwrap().iter().sum();
    let expected = Vec::from_iter(weighted(&image, &mask, 1).iter().map(|sum| sum / f64::from(total)));
    assert_near(gaussian(&image, [1.5, 0.0, 0.6]).pixels().unwrap(), &expected, 1e-3);
    assert_eq!(gaussian(&image, 0.0).pixels().unwrap(), image.pixels().unwrap());
}

#[test]
fn a_box_of_integers_is_rounded_from_its_exact_sum() {
    fn check<T: Channel>(image: &Image<T>, radius: [usize; 3]) {
        let ones = convert::<f32, _>(&cuboid(radius));
        let count = ones.pixels().unwrap().len() as f64;
        let expected = Vec::from_iter(weighted(image, &ones, 1).iter().map(|sum| (sum / count).round()));
        assert_near(box_filter(image, radius).pixels().unwrap(), &expected, 0.0);
    }
    // Small boxes go tap by tap, long ones by blocks, and tall ones as running sums.
    let radii = [[2, 1, 1], [5, 5, 0], [70, 1, 0], [1, 60, 0]];
    each_border(|image| radii.into_iter().for_each(|radius| check(image, radius)));
    let mut random = fastrand::Rng::with_seed(3);
    let deep = Image::from_fn([30, 19], |_, _, _| random.i16(..-30_000)).with_border(Border::Constant(7.0));
    [[1, 2, 0], [9, 8, 0]].into_iter().for_each(|radius| check(&deep, radius));
    check(&noise::<u8>([2, 40], 2), [0, 260, 1]);
    check(&noise::<u8>([3, 70, 2], 2), [1, 7, 1]);
    check(&Image::from_fn([4, 9], |x, y, _| if (x + y / 2) % 2 == 0 { i8::MIN } else { i8::MAX }), [70, 6, 0]);
    check(&noise::<u8>([40, 2, 5], 2).with_border(Border::Mirror), [30, 0, 1]);
}

#[test]
fn a_long_box_of_floats_is_the_mean_of_its_window() {
    // The longest have blocks of blocks.
    for (shape, radius) in
        [([70, 2, 1], [27, 0, 0]), ([19, 1, 1], [250, 1, 0]), ([2, 21, 1], [1, 130, 0]), ([2, 2, 11], [0, 1, 14])]
    {
        for border in BORDERS {
            let image = noise::<f32>(shape, 1).with_border(border);
            let ones = convert::<f32, _>(&cuboid(radius));
            let count = ones.pixels().unwrap().len() as f64;
            let expected = Vec::from_iter(weighted(&image, &ones, 1).iter().map(|sum| sum / count));
            assert_near(box_filter(&image, radius).pixels().unwrap(), &expected, 1e-4);
        }
    }
}

#[test]
fn wide_pixels_keep_their_low_bits() {
    let image = Image::from_fn([9, 4], |x, y, _| 2_000_000_001 - (x * x + 3 * y) as i32);
    let mask = Image::from_fn([3, 3], |x, y, _| (x * y) as f32 - 1.0);
    assert_near(correlate(&image, &mask).pixels().unwrap(), &weighted(&image, &mask, 1), 0.0);
    let flat = row(&[1e9 + 0.125f64; 3]);
    assert_near(gaussian(&flat, 1.0).pixels().unwrap(), flat.pixels().unwrap(), 1e-6);
}

#[test]
fn colour_is_filtered_channel_by_channel() {
    let planes = [1, 2, 3].map(|seed| noise::<u8>([9, 4], seed).with_border(Border::Wrap));
    let blurred: Image<[u8; 3]> = gaussian(&Channels::merge(|channel| planes[channel].clone()), 1.0);
    for (index, plane) in planes.iter().enumerate() {
        assert_eq!(channel(&blurred, index).pixels().unwrap(), gaussian(plane, 1.0).pixels().unwrap());
    }
}

#[test]
fn derivatives_match_their_masks() {
    each_border(|image| {
        let check = |found: &Image<i16>, shape, weight: &dyn Fn([usize; 3]) -> f32| {
            let mask = Image::from_fn(shape, |x, y, z| weight([x, y, z]));
            assert_near(found.pixels().unwrap(), &weighted(image, &mask, 1), 0.0);
        };
        for (shape, slopes, bends) in
            [([3, 3, 1], &sobel(image)[..], laplacian(image)), ([3, 3, 3], &sobel_3d(image)[..], laplacian_3d(image))]
        {
            let axes = 0..slopes.len();
            for axis in axes.clone() {
                let factors = |own| if own == axis { [-1.0, 0.0, 1.0] } else { [1.0, 2.0, 1.0] };
                check(&slopes[axis], shape, &|at| axes.clone().map(|own| factors(own)[at[own]]).product());
            }
            let by_steps = [-2.0 * axes.len() as f32, 1.0, 0.0, 0.0];
            check(&bends, shape, &|at| by_steps[axes.clone().filter(|&axis| at[axis] != 1).count()]);
        }
    });
}

#[test]
fn morphology_in_a_box_takes_the_extreme() {
    each_border(|image| {
        for radius in [[1, 1, 0], [2, 0, 1], [9, 0, 0], [0, 5, 0]] {
            assert_eq!(erode(image, radius).pixels().unwrap(), ranked(image, &cuboid(radius), 1, |_| 0));
            assert_eq!(dilate(image, radius).pixels().unwrap(), ranked(image, &cuboid(radius), 1, |n| n - 1));
        }
    });
    assert_eq!(open(&row(&[0u8, 9, 0, 5, 6, 7, 0]), 1).pixels().unwrap(), [0, 0, 0, 5, 5, 5, 0]);
    assert_eq!(close(&row(&[9u8, 0, 9, 5, 6, 7, 9]), 1).pixels().unwrap(), [9, 9, 9, 7, 7, 7, 9]);
}

#[test]
fn morphology_follows_any_element() {
    assert_eq!(ball([2, 1]).pixels().unwrap(), [[0, 0, 255, 0, 0], [255; 5], [0, 0, 255, 0, 0]].as_flattened());
    each_border(|image| {
        for element in [ball(2), threshold(&noise::<u8>([4, 3, 2], 5), 100), row(&[1, 0, 0])] {
            assert_eq!(erode_with(image, &element).pixels().unwrap(), ranked(image, &element, 1, |_| 0));
            assert_eq!(dilate_with(image, &element).pixels().unwrap(), ranked(image, &element, -1, |n| n - 1));
        }
    });
}

#[test]
fn morphology_with_long_chords_takes_the_same_pixels() {
    // Off the middle, so that whole chords lie beyond the border.
    let ragged = Image::from_fn([75, 4, 2], |x, y, z| u8::from(x >= 70 * y / 3 && x != 9 * z + 69 && x + y > 0));
    for border in BORDERS {
        let image = Image::from_fn([40, 3, 2], |x, y, z| (x * x / 7 + 31 * y + 9 * z) as u8).with_border(border);
        for element in [&ball([30, 2]), &ragged] {
            assert_eq!(erode_with(&image, element).pixels().unwrap(), ranked(&image, element, 1, |_| 0));
            assert_eq!(dilate_with(&image, element).pixels().unwrap(), ranked(&image, element, -1, |n| n - 1));
        }
    }
}

#[test]
fn a_median_from_histograms_is_the_middle_of_the_sorted_window() {
    fn check<T: Channel>(image: &Image<T>, radius: [usize; 3]) {
        assert_eq!(median(image, radius).pixels().unwrap(), ranked(image, &cuboid(radius), 1, |n| n / 2));
    }
    let mut random = fastrand::Rng::with_seed(1);
    for border in BORDERS {
        check(&noise::<u8>([34, 3, 2], 1).with_border(border), [2, 14, 1]);
        check(&Image::from_fn([3, 4, 2], |_, _, _| random.i16(..)).with_border(border), [1, 40, 1]);
        check(&Image::from_fn([3, 4, 2], |_, _, _| random.i16(..)).with_border(border), [8, 7, 1]);
    }
    // These have several runs, and medians from one end of the type to the other.
    let ramp = |y: usize, noise: f32| 1.4 * y as f32 / 300.0 - 0.7 + 0.2 * noise;
    check(&Image::from_fn([2, 300], |_, y, _| (255.0 * ramp(y, random.f32())) as i8), [1, 30, 0]);
    check(&Image::from_fn([2, 300], |_, y, _| (65535.0 * ramp(y, random.f32())) as i16), [1, 60, 0]);
    // The median's upper byte stays for some rows, and then changes.
    check(&Image::from_fn([2, 270], |x, y, _| (20 * y + 100 * x) as u16 + random.u16(..600)), [9, 9, 0]);
}

#[test]
fn the_median_is_the_middle_of_the_sorted_window() {
    fn check<T: Channel>(image: &Image<T>, radius: [usize; 3]) {
        assert_eq!(median(image, radius).pixels().unwrap(), ranked(image, &cuboid(radius), 1, |n| n / 2));
    }
    each_border(|image| [[1, 1, 0], [2, 2, 0], [2, 0, 1]].into_iter().for_each(|radius| check(image, radius)));
    check(&noise::<u8>([90, 60], 4), [2, 2, 0]);
    check(&noise::<i8>([9, 5], 4), [3, 1, 0]);
    let floats = [f32::NEG_INFINITY, f32::NEG_INFINITY, -2.5, 1e-40, -1e-3, 7.0, 0.0, f32::INFINITY, f32::INFINITY];
    check(&row(&floats), [1, 0, 0]);
    check(&row(&floats.map(f64::from)), [1, 0, 0]);
}

#[test]
fn the_bilateral_filter_weighs_by_place_and_by_all_channels() {
    let image: Image<[f32; 2]> = Channels::merge(|seed| noise(SHAPE, seed as u64).with_border(Border::Mirror));
    let taps = taps(&ball([2, 2, 1]));
    let expected = by_window(&image, |w| {
        let (mut sums, mut total) = ([0.0; 2], 0.0);
        for &([x, y, z], _) in taps.iter().filter(|(_, inside)| *inside != 0) {
            let (v, center) = (w.at3(x, y, z).map(f64::from), w.center().map(f64::from));
            let step = (v[0] - center[0]).abs() + (v[1] - center[1]).abs();
            let weight = (-f64::from(x * x + y * y + z * z) / 8.0 - step * step / 7200.0).exp();
            (sums, total) = ([sums[0] + weight * v[0], sums[1] + weight * v[1]], total + weight);
        }
        sums.map(|sum| sum / total)
    });
    assert_near(
        bilateral(&image, [2, 2, 1], 2.0, 60.0).pixels().unwrap().as_flattened(),
        expected.as_flattened(),
        1e-3,
    );
}

#[test]
fn harris_is_positive_at_a_corner_and_negative_on_an_edge() {
    let quadrant = Image::from_fn([12, 12], |x, y, _| if x >= 6 && y >= 6 { 4u8 } else { 0 });
    let response = harris(&quadrant, 1, 0.04).to_vec().unwrap();
    // On the edge, six of nine pixels have a slope of 4. At the corner the sums are 52, 52 and 16.
    let (edge, corner) = (-0.04 * (96.0f64 / 9.0).powi(2), (52.0 * 52.0 - 256.0 - 0.04 * 104.0 * 104.0) / 81.0);
    assert_near(&[response[0], response[6 * 12 + 10], response[6 * 12 + 6]], &[0.0, edge, corner], 1e-4);
}

#[test]
fn canny_keeps_a_weak_edge_only_where_it_joins_a_strong_one() {
    // Two upright steps of 10 in each slice. In the first slice, the left one grows to 13 towards the bottom.
    let image = Image::from_fn([12, 8, 2], |x, y, z| match x {
        0..3 => 0u8,
        3..9 if z == 0 && x < 6 => 10 + y as u8 / 2,
        3..9 => 10,
        _ => 20,
    });
    let edges = canny(&image, 30.0, 48.0).into_vec().unwrap();
    for (index, row) in edges.chunks(12).enumerate() {
        let marked = Vec::from_iter((0..12).filter(|&x| row[x] == 255));
        assert!(if index < 8 { marked == [2] || marked == [3] } else { marked.is_empty() }, "{index}: {row:?}");
    }
    assert_eq!(canny(&image, 30.0, 39.0).pixels().unwrap().iter().filter(|&&v| v == 255).count(), 32);
    assert_refused(&canny(&image, 2.0, 1.0), "low <= high");
    assert!(canny(&noise::<u8>([0, 3], 0), 1.0, 2.0).pixels().unwrap().is_empty());
}

#[test]
fn bad_windows_are_refused_at_once() {
    let image = noise::<u8>([4, 4], 0);
    for sigma in [-1.0, f32::NAN, 1e30] {
        assert_refused(&gaussian(&image, sigma), "`gaussian` needs a sigma");
    }
    assert_refused(&box_filter(&image, usize::MAX), "`box_filter` takes a radius");
    assert_refused(&separable(&image, &[f32::NAN], &[], &[]), "finite");
    assert_refused(&convolve(&image, &row(&[])), "`convolve` needs a mask");
    assert_refused(&erode(&image, usize::MAX), "radius up to");
    assert_refused(&erode_with(&image, &row(&[0, 0])), "not 0");
    assert_refused(&dilate_with(&image, &ball(usize::MAX)), "`ball` spans");
    assert_refused(&median(&image, [100, 100, 100]), "`median` takes");
    let image = noise::<f32>([4, 4], 0);
    assert_refused(&bilateral(&image, 1, 0.0, 1.0), "sigmas above 0");
    assert_eq!(bilateral(&image, 0, 1.0, 1.0).pixels().unwrap(), image.pixels().unwrap());
    let empty = noise::<u8>([0, 3], 0);
    for filtered in [
        median(&empty, 20),
        erode_with(&empty, &ball(20)),
        box_filter(&empty, 90),
        gaussian(&empty, 2.0),
        box_filter(&empty, 40),
        correlate(&empty, &row(&[1.0; 7])),
    ] {
        assert!(filtered.pixels().unwrap().is_empty());
    }
}

#[test]
fn windows_agree_on_opencl() {
    assert_same_on_opencl("neighbourhood", || {
        let image = noise::<u8>([66, 9], 6).with_border(Border::Mirror);
        harris(&erode_with(&median(&gaussian(&image, [1.5, 0.5]), [3, 0]), &ball(1)), 1, 0.04)
    });
    assert_same_on_opencl("large windows", || {
        let image = median(&noise::<u8>([40, 9], 6).with_border(Border::Mirror), [2, 20]);
        box_filter(&convert::<f32, _>(&image), [30, 0])
    });
}

#[test]
fn an_operator_that_is_called_under_a_cancelled_token_stays_pending() {
    let image = Image::from_fn([9, 7], |x, y, _| (x * y) as u8);
    let dilated = || hcv_vision::dilate_with(&image, &image.crop([1, 1, 0], [3, 3]));
    let token = hcv::CancelToken::new();
    token.cancel();
    assert_eq!(token.run(dilated).pixels().unwrap(), dilated().pixels().unwrap());
}
