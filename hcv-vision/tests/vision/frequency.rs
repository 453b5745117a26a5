use crate::support::*;
use hcv::prelude::*;
use hcv_vision::Axis::{X, Y, Z};
use hcv_vision::*;
use std::f64::consts::TAU;

fn positions(Shape { width, height, depth }: Shape) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / width / height])
}

fn complex_noise<T: Channel>(shape: [usize; 3]) -> Image<[T; 2]> {
    Channels::merge(|part| noise(shape, part as u64))
}

/// The definition, along one axis.
fn plain_transform(image: &Image<[f64; 2]>, axis: Axis) -> Image<[f64; 2]> {
    let shape = image.shape();
    let table = image.table().unwrap();
    let (axis, length) = [(0, shape.width), (1, shape.height), (2, shape.depth)][axis as usize];
    let roots = Vec::from_iter((0..length).map(|turn| (-TAU * turn as f64 / length as f64).sin_cos()));
    Image::from_fn(shape, |x, y, z| {
        let mut at = [x, y, z];
        let frequency = at[axis];
        (0..length).fold([0.0; 2], |sum, index| {
            at[axis] = index;
            let [re, im] = table.at3(at[0] as i32, at[1] as i32, at[2] as i32);
            let (sin, cos) = roots[index * frequency % length];
            [sum[0] + re * cos - im * sin, sum[1] + re * sin + im * cos]
        })
    })
}

#[track_caller]
fn assert_spectrum<R: Channel>(found: &Image<[R; 2]>, image: &Image<[f64; 2]>, axes: &[Axis], precision: f64) {
    let expected = axes.iter().fold(image.clone(), |image, &axis| plain_transform(&image, axis));
    let expected = expected.pixels().unwrap().as_flattened();
    let largest = expected.iter().fold(0.0, |largest, v| v.abs().max(largest));
    assert_near(found.pixels().unwrap().as_flattened(), expected, precision * largest);
}

#[test]
fn a_transform_of_any_length_is_the_plain_sum() {
    // 127 is the largest factor that has a pass, and 131 goes through chirps.
    let lengths = (1..=20).chain([48, 64, 105, 127, 131, 262]);
    let lines = lengths.flat_map(|n| [([n, 1, 1], &[X][..]), ([n, 2, 1], &[Y, X]), ([2, 1, n], &[Z])]);
    let others: [(_, &[Axis]); 8] = [
        // These take two passes of whole butterflies, and one of each kind.
        ([16, 270, 1], &[Y]),
        ([16, 252, 1], &[Y]),
        ([17, 48, 1], &[Y]),
        ([16, 131, 1], &[X, Y]),
        ([60, 18, 1], &[X]),
        ([1, 90, 2], &[Y]),
        ([20, 36, 2], &[X, Y]),
        ([5, 8, 12], &[X, Y, Z]),
    ];
    for (shape, axes) in lines.chain(others) {
        let image = complex_noise::<f32>(shape);
        let spectrum = fft(&image, axes);
        assert_spectrum(&spectrum, &complex_noise(shape), axes, 5e-7);
        let restored = inverse_fft(&spectrum, axes);
        assert_near(
            restored.pixels().unwrap().as_flattened(),
            complex_noise(shape).pixels().unwrap().as_flattened(),
            1e-3,
        );
    }
}

#[test]
fn a_very_long_line_has_the_same_transform_on_every_axis() {
    let length = 66_000;
    let wave = |x: usize, y: usize, z: usize| (TAU * 7.0 * (x + y + z) as f64 / length as f64).cos() as f32;
    let peaks = Vec::from_iter((0..length).flat_map(|k| [if k == 7 || k == length - 7 { 33_000.0 } else { 0.0 }, 0.0]));
    for (shape, axis) in [([1, length, 1], Y), ([1, 1, length], Z)] {
        assert_near(fft(&Image::from_fn(shape, wave), &[axis]).pixels().unwrap().as_flattened(), &peaks, 0.02);
    }
}

#[test]
fn real_pixels_are_transformed_in_their_own_precision() {
    for (shape, axes) in
        [([37, 20, 2], &[X, Y][..]), ([36, 17, 3], &[X, Y, Z]), ([131, 3, 1], &[X]), ([33, 50, 1], &[X, Y])]
    {
        let image =
            Channels::merge(|part| if part == 0 { noise(shape, 1) } else { Image::from_fn(shape, |_, _, _| 0.0) });
        assert_spectrum::<f32>(&fft(&noise::<u8>(shape, 1), axes), &image, axes, 5e-7);
        assert_spectrum::<f64>(&fft(&noise::<f64>(shape, 1), axes), &image, axes, 1e-14);
    }
}

fn mean_mask(shape: [usize; 3]) -> Image<f32> {
    rescale::<f32, _>(&noise::<u8>(shape, 2), 1.0 / 256.0 / shape.iter().product::<usize>() as f32, 0.0)
}

fn plain_convolution<T: Scalar>(image: &Image<T>, mask: &Image<f32>) -> Vec<f64> {
    let Shape { width, height, depth } = mask.shape();
    let taps = Vec::from_iter(positions(mask.shape()).zip(mask.pixels().unwrap()));
    let offset = |side: usize, at: usize| (side / 2) as i32 - at as i32;
    by_window(image, |w| {
        let read = |[x, y, z]: [usize; 3]| w.at3(offset(width, x), offset(height, y), offset(depth, z)).cast::<f64>();
        taps.iter().map(|&(at, &weight)| read(at) * f64::from(weight)).sum()
    })
}

#[test]
fn convolution_through_transforms_follows_every_border() {
    // The last two are too tall for a segment, and the one before needs several.
    let cases = [
        ([21, 6, 2], [5, 4, 3]),
        ([3, 2, 1], [8, 7, 1]),
        ([2, 150, 1], [1, 400, 1]),
        ([2, 3, 2], [3, 514, 2]),
        ([3, 5, 1], [1, 600, 1]),
    ];
    for (border, (shape, mask)) in BORDERS.into_iter().flat_map(|border| cases.map(|case| (border, case))) {
        let (image, mask) = (noise::<u8>(shape, 1).with_border(border), mean_mask(mask));
        let filtered = fft_convolve(&image, &mask);
        assert_near(filtered.pixels().unwrap(), &plain_convolution(&image, &mask), 0.501);
        assert_eq!(filtered.border(), border);
    }
    let (image, mask) = (noise::<f64>([5, 270], 1), mean_mask([3, 6, 1]));
    assert_near(fft_convolve(&image, &mask).pixels().unwrap(), &plain_convolution(&image, &mask), 1e-12);
}

#[test]
fn a_missing_pixel_spoils_only_the_sums_that_cover_it() {
    let pixels = noise::<f64>([9, 8], 1).into_vec().unwrap();
    let with = |wild: f64| Image::from_fn([9, 8], |x, y, _| if (x, y) == (4, 3) { wild } else { pixels[9 * y + x] });
    for (wild, border) in
        [(f64::NAN, Border::Clamp), (f64::INFINITY, Border::Constant(f64::NAN)), (-3e38, Border::Wrap)]
    {
        let mask = mean_mask([4, 3, 1]);
        let expected = plain_convolution(&with(f64::NAN).with_border(border), &mask);
        for (found, expected) in
            fft_convolve(&with(wild).with_border(border), &mask).pixels().unwrap().iter().zip(expected)
        {
            assert!(
                if expected.is_nan() { found.is_nan() } else { (found - expected).abs() < 1e-12 },
                "{found} for {expected}"
            );
        }
        let template = noise::<f64>([2, 3], 3);
        let scores = match_template(&with(wild), &template);
        for ([x, y, _], score) in positions(scores.shape()).zip(scores.pixels().unwrap()) {
            assert_eq!(score.is_nan(), (3..=4).contains(&x) && (1..=3).contains(&y), "{x}, {y}");
        }
    }
}

/// Pearson's correlation, from each window's deviations.
fn plain_scores<P: Channels>(image: &Image<P>, template: &Image<P>, places: Shape) -> Vec<f64> {
    let deviations = |source: &Image<P>, [left, top, front]: [usize; 3]| {
        let table = source.table().unwrap();
        let pixels = positions(template.shape())
            .map(|[x, y, z]| table.at3((left + x) as i32, (top + y) as i32, (front + z) as i32));
        let pixels = Vec::from_iter(pixels);
        let channels = (0..pixels[0].channels().len()).flat_map(|channel| {
            let value = |pixel: &P| pixel.channels()[channel].cast::<f64>();
            let steps = Vec::from_iter(pixels.iter().map(|pixel| value(pixel) - value(&pixels[0])));
            let mean = steps.iter().sum::<f64>() / steps.len() as f64;
            steps.into_iter().map(move |step| step - mean)
        });
        Vec::from_iter(channels)
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let pattern = deviations(template, [0; 3]);
    let score = |window: Vec<f64>| match dot(&window, &window) * dot(&pattern, &pattern) {
        0.0 => 0.0,
        squares => dot(&window, &pattern) / squares.sqrt(),
    };
    positions(places).map(|at| score(deviations(image, at))).collect()
}

#[track_caller]
fn assert_scores<P: Channels>(image: &Image<P>, template: &Image<P>, tolerance: f64) {
    let scores = match_template(image, template);
    assert_near(scores.pixels().unwrap(), &plain_scores(image, template, scores.shape()), tolerance);
    assert!(scores.pixels().unwrap().iter().all(|score| score.abs() <= 1.0));
}

#[test]
fn a_score_is_the_correlation_of_window_and_template() {
    let image = noise::<u8>([70, 34], 1);
    let part = image.crop([3, 2, 0], [60, 30]);
    assert_eq!(match_template(&image, &part).shape(), [11, 5].into());
    assert_scores(&image, &part, 1e-5);
    assert_scores(&image, &Image::from_fn([3, 3], |_, _, _| 9), 0.0);
    assert_scores(&noise::<u8>([9, 7, 4], 1), &noise([4, 3, 2], 2), 1e-5);
    assert_scores(&complex_noise::<u8>([9, 7, 1]), &complex_noise([4, 3, 1]), 1e-5);
    // Too many for sums of 32 bits.
    let stripes = Image::from_fn([440, 301], |x, y, _| if (x + 3 * y) % 50 == 0 { 255u8 } else { 0 });
    assert_scores(&stripes, &stripes.crop([1, 0, 0], [439, 301]), 1e-6);
}

#[test]
fn a_faint_pattern_is_found_beside_bright_and_dark_flat_regions() {
    fn check<T: Channel>(dark: T, bright: T, step: T, tolerance: f64) {
        let image = Image::from_fn([40, 30], |x, y, _| match x {
            ..10 => dark,
            25.. if x * y % 31 == 1 => bright - step,
            _ => bright,
        });
        let template = image.crop([27, 9, 0], [9, 8]);
        assert_scores(&image, &template, tolerance);
        let scores = match_template(&image, &template).into_vec().unwrap();
        assert!(scores[0] == 0.0 && scores[12] == 0.0 && scores[9 * 32 + 27] > 0.999);
    }
    check(0u8, 255, 1, 1e-3);
    check(0.1, 60_000.3, 1.0, 1e-4);
    check(1e12, 1e12 + 100.0, 0.01, 1e-4);
}

#[test]
fn the_far_tails_of_a_spot_do_not_match_it() {
    let spot = |x: usize, y: usize, _| (-((x.abs_diff(10).pow(2) + y.abs_diff(50).pow(2)) as f32) / 18.0).exp();
    let image = Image::from_fn([21, 100], spot);
    let scores = match_template(&image, &image.crop([6, 46, 0], [9, 9])).into_vec().unwrap();
    let matches = Vec::from_iter((0..scores.len()).filter(|&at| scores[at].abs() > 0.99));
    assert_eq!(matches, [46 * 13 + 6]);
}

#[test]
fn bad_transforms_are_refused() {
    let image = noise::<u8>([4, 4], 0);
    assert_refused(&fft(&image, &[]), "`fft` needs one to three different axes");
    assert_refused(&inverse_fft(&image, &[X, X]), "`inverse_fft` needs one to three different axes");
    assert_refused(&fft(&row(&[[0u8; 3]]), &[X]), "one channel or two");
    assert_refused(&fft_convolve(&image, &row(&[])), "`fft_convolve` needs a mask");
    assert_refused(&fft_convolve(&image, &row(&[f32::NAN])), "finite");
    assert_refused(&fft_convolve(&image, &row(&[1e30])), "below 2^64");
    assert_refused(&match_template(&image, &noise([5, 1], 0)), "a template that fits in 4x4");
    assert_refused(&match_template(&image, &row(&[])), "a template that fits");
    assert_refused(&match_template(&row(&[1.0, 2.0]), &row(&[f64::NAN])), "finite");
    let empty = noise::<u8>([0, 3], 0);
    assert!(fft(&empty, &[X, Y]).pixels().unwrap().is_empty());
    assert!(fft_convolve(&empty, &row(&[1.0])).pixels().unwrap().is_empty());
}

#[test]
fn transforms_agree_on_opencl() {
    assert_same_on_opencl("fft", || fft(&complex_noise::<f32>([12, 20, 1]), &[Y]));
    assert_same_on_opencl("fft_convolve", || fft_convolve(&noise::<u8>([20, 9], 1), &mean_mask([4, 5, 1])));
}
