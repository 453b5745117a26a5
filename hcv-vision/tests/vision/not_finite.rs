//! A pixel that is not an ordinary number spoils only what depends on it, and the largest numbers do not overflow.

use crate::support::*;
use hcv::prelude::*;
use hcv_vision::Interpolation::{Area, Cubic, Linear, Nearest};
use hcv_vision::*;

/// Wide enough for whole blocks.
const SHAPE: [usize; 3] = [66, 9, 3];
const SPOT: [i64; 3] = [31, 4, 1];
const WILD: [f32; 4] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -3.4e38];

type Plane = Image<f32>;

struct Case {
    name: String,
    operator: Box<dyn Fn(&Plane) -> Plane>,
    /// Whether the output at a position depends on the pixel at `SPOT`.
    depends: Box<dyn Fn([i64; 3]) -> bool>,
}

fn case(
    name: impl Into<String>,
    operator: impl Fn(&Plane) -> Plane + 'static,
    depends: impl Fn([i64; 3]) -> bool + 'static,
) -> Case {
    Case { name: name.into(), operator: Box::new(operator), depends: Box::new(depends) }
}

/// From an output's position to the spot.
fn offset(at: [i64; 3]) -> [i64; 3] {
    [0, 1, 2].map(|axis| SPOT[axis] - at[axis])
}

fn within(radius: [i64; 3]) -> impl Fn([i64; 3]) -> bool {
    move |at| (0..3).all(|axis| offset(at)[axis].abs() <= radius[axis])
}

fn within_steps(steps: i64, depth: i64) -> impl Fn([i64; 3]) -> bool {
    move |at| offset(at).map(i64::abs).iter().sum::<i64>() <= steps && offset(at)[2].abs() <= depth
}

fn planted(image: &Plane, spot: [i64; 3], value: f32) -> Plane {
    let table = image.table().unwrap();
    let pixel = |x, y, z| if [x, y, z] == spot { value } else { table.at3(x as i32, y as i32, z as i32) };
    Image::from_fn(image.shape(), |x, y, z| pixel(x as i64, y as i64, z as i64))
}

fn floats<T: Channel>(image: &Image<T>) -> Plane {
    convert::<f32, _>(image)
}

fn point_cases() -> Vec<Case> {
    let other = || noise::<f32>(SHAPE, 9);
    vec![
        case("blend", move |i| blend(i, 0.5, &other(), 0.5), within([0; 3])),
        case("blend without it", move |i| blend(&blend(i, 0.0, &other(), 1.0), 1.0, i, 0.0), |_| false),
        case("rescale", |i| floats(&rescale::<u8, _>(i, 0.5, 3.0)), within([0; 3])),
        case("rescale to a constant", |i| rescale::<f32, _>(i, 0.0, 3.0), |_| false),
        case("maximum", move |i| maximum(i, &other()), within([0; 3])),
        case("gray", |i| rgb_to_gray(&gray_to_rgb(i)), within([0; 3])),
    ]
}

fn linear_cases() -> Vec<Case> {
    let mut cases = vec![
        case("gaussian", |i| gaussian(i, [1.5, 0.5, 0.25]), within([6, 2, 1])),
        case("box", |i| box_filter(i, [20, 1]), within([20, 1, 0])),
        case("box by blocks", |i| box_filter(i, [26, 13]), within([26, 13, 0])),
        case("sobel", |i| sobel(i)[0].clone(), |at| within([1, 1, 0])(at) && offset(at)[0] != 0),
        case("sobel_3d", |i| sobel_3d(i)[2].clone(), |at| within([1; 3])(at) && offset(at)[2] != 0),
        case("laplacian", laplacian, within_steps(1, 0)),
        case("laplacian_3d", laplacian_3d, within_steps(1, 1)),
        case("integral", integral::<f32, f32>, |at| offset(at).iter().all(|&offset| offset <= 0)),
    ];
    for sides in [[3, 3, 1], [5, 5, 1], [2, 2, 1], [4, 4, 1], [7, 3, 1], [3, 6, 2]] {
        for has_zeros in [false, true] {
            let weight = move |x, y, z| if has_zeros && (x + 2 * y + z) % 3 == 0 { 0.0 } else { 0.125 };
            let is_read = move |at: [i64; 3], sign: i64| {
                let tap = [0, 1, 2].map(|axis| (sign * offset(at)[axis] + sides[axis] as i64 / 2) as usize);
                (0..3).all(|axis| tap[axis] < sides[axis]) && weight(tap[0], tap[1], tap[2]) != 0.0
            };
            let name = |operator| format!("{operator} by {sides:?}, zeros: {has_zeros}");
            let mask = move || Image::from_fn(sides, weight);
            cases.push(case(name("correlate"), move |i| correlate(i, &mask()), move |at| is_read(at, 1)));
            cases.push(case(name("convolve"), move |i| convolve(i, &mask()), move |at| is_read(at, -1)));
        }
    }
    let long = [1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0];
    for taps in [vec![-1.0, 0.0, 1.0], vec![0.5, 0.5], vec![0.25; 4], vec![0.0, 1.0, 0.0], long.to_vec()] {
        let (name, read) = (format!("separable by {taps:?}"), taps.clone());
        let has_weight =
            move |offset: i64| read.get((offset + read.len() as i64 / 2) as usize).is_some_and(|&t| t != 0.0);
        let depends = move |at| has_weight(offset(at)[0]) && offset(at)[1].abs() == 1 && offset(at)[2] == 0;
        cases.push(case(name, move |i| separable(i, &taps, &[1.0, 0.0, 1.0], &[0.0, 1.0, 0.0]), depends));
    }
    cases
}

fn other_window_cases() -> Vec<Case> {
    vec![
        case("median 3x3", |i| median(i, 1), within([1, 1, 0])),
        case("median 5x5", |i| median(i, 2), within([2, 2, 0])),
        case("median 3x1x3", |i| median(i, [1, 0, 1]), within([1, 0, 1])),
        case("erode", |i| erode(i, [5, 1]), within([5, 1, 0])),
        case("dilate_with", |i| dilate_with(i, &ball(1)), within_steps(1, 0)),
        case("erode_with long chords", |i| erode_with(i, &Image::from_fn([45, 3], |_, _, _| 1)), within([22, 1, 0])),
        case("bilateral", |i| bilateral(i, 1, 2.0, 50.0), within_steps(1, 0)),
        case("diffusion", |i| anisotropic_diffusion(i, 2, 50.0, [1.0; 3]), within_steps(2, 1)),
        case("harris", |i| harris(i, 1, 0.04), within([2, 2, 0])),
        case("canny with no weak edge", |i| floats(&canny(i, 300.0, 300.0)), within([2, 2, 0])),
        case("canny with no strong edge", |i| floats(&canny(i, 10.0, 1e4)), |_| false),
        case("project_mean", |i| project_mean(i, Axis::Y), |[x, _, z]| [x, z] == [SPOT[0], SPOT[2]]),
        case("project_max", |i| project_max(i, Axis::X), |[_, y, z]| [y, z] == [SPOT[1], SPOT[2]]),
        case("distance", |i| distance_transform(i, 1.0), |_| false),
        case("label", |i| floats(&label(i, Connectivity::Four)), |_| false),
    ]
}

/// Whether a position of `numerator / denominator` gives the pixel `spot` a weight.
fn weighs(how: Interpolation, numerator: i64, denominator: i64, spot: i64) -> bool {
    let away = spot * denominator - numerator;
    match how {
        Nearest => -denominator < 2 * away && 2 * away <= denominator,
        Cubic => away.abs() < 2 * denominator && away.abs() != denominator,
        _ => away.abs() < denominator,
    }
}

fn is_resized_from(how: Interpolation, from: usize, to: usize, at: i64, spot: i64) -> bool {
    let (from, to) = (from as i64, to as i64);
    match how {
        Area => at * from < (spot + 1) * to && spot * to < (at + 1) * from,
        _ => weighs(how, (2 * at + 1) * from - to, 2 * to, spot),
    }
}

fn geometry_cases() -> Vec<Case> {
    let is_near = |away: [i64; 2], z| away.iter().all(|away| away.abs() <= 2) && z == SPOT[2];
    let mut cases = vec![
        case("pyramid_down", pyramid_down, move |[x, y, z]| is_near([2 * x - SPOT[0], 2 * y - SPOT[1]], z)),
        case(
            "pyramid_up",
            |i| pyramid_up(i, [132, 18, 3]),
            move |[x, y, z]| is_near([x - 2 * SPOT[0], y - 2 * SPOT[1]], z),
        ),
    ];
    for how in [Nearest, Linear, Cubic, Area] {
        for to in [SHAPE, [22, 3, 3], [198, 27, 3], [110, 15, 3], [44, 6, 3], [70, 9, 1]] {
            let depends = move |at: [i64; 3]| (0..3).all(|i| is_resized_from(how, SHAPE[i], to[i], at[i], SPOT[i]));
            cases.push(case(format!("resize to {to:?}, {how:?}"), move |i| resize(i, to, how), depends));
        }
    }
    for how in [Nearest, Linear, Cubic] {
        // Every other column lies between pixels.
        let depends = move |[x, y, z]: [i64; 3]| weighs(how, x + 20, 2, SPOT[0]) && y + 1 == SPOT[1] && z == SPOT[2];
        let flat = [[0.5, 0.0, 10.0], [0.0, 1.0, 1.0]];
        let deep = [[0.5, 0.0, 0.0, 10.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]];
        let x = Image::from_fn(SHAPE, |x, _, _| 0.5 * x as f32 + 10.0);
        let y = Image::from_fn(SHAPE, |_, y, _| y as f32 + 1.0);
        cases.push(case(format!("warp, {how:?}"), move |i| warp_affine(i, [66, 9], flat, how), depends));
        cases.push(case(format!("warp_3d, {how:?}"), move |i| warp_affine_3d(i, SHAPE, deep, how), depends));
        cases.push(case(format!("remap, {how:?}"), move |i| remap(i, &x, &y, how), depends));
    }
    cases
}

#[test]
fn outputs_that_do_not_depend_on_a_wild_pixel_keep_their_bits() {
    let clean = planted(&noise(SHAPE, 1), SPOT, 77.0);
    let cases = [point_cases(), linear_cases(), other_window_cases(), geometry_cases()];
    for Case { name, operator, depends } in cases.into_iter().flatten() {
        let expected = operator(&clean);
        let Shape { width, height, .. } = expected.shape();
        for wild in WILD {
            let found = operator(&planted(&clean, SPOT, wild));
            for (index, (found, expected)) in found.pixels().unwrap().iter().zip(expected.pixels().unwrap()).enumerate()
            {
                let at = [index % width, index / width % height, index / width / height].map(|at| at as i64);
                assert!(depends(at) || found.to_bits() == expected.to_bits(), "{name}: {wild} gives {found} at {at:?}");
            }
        }
    }
}

#[test]
fn a_nan_reaches_exactly_the_pixels_that_weigh_it_at_any_ratio() {
    for (from, to) in
        (1..14usize).flat_map(|from| (1..23).map(move |to| (from, to))).chain([(3003, 1287), (1287, 3003)])
    {
        // Each row has its NaN in another column. The border repeats no pixel.
        let spot = |y: usize| (y * from.div_ceil(13) % from) as i64;
        let image = Image::from_fn([from, 13], |x, y, _| if x as i64 == spot(y) { f32::NAN } else { 1.0 });
        for how in [Linear, Cubic, Area] {
            let resized = resize(&image.with_border(Border::Constant(1.0)), [to, 13], how);
            for (index, v) in resized.pixels().unwrap().iter().enumerate() {
                let depends = is_resized_from(how, from, to, (index % to) as i64, spot(index / to));
                assert_eq!(v.is_nan(), depends, "{from} to {to}, {how:?}, at {index}");
            }
        }
    }
}

fn averages<T: Channel>(image: &Image<T>) -> Vec<(String, Image<T>)> {
    let turn = [[0.8, 0.6, 0.3], [-0.6, 0.8, 0.7]];
    let mut all = vec![
        ("pyramid_down".into(), pyramid_down(image)),
        ("pyramid_up".into(), pyramid_up(image, [131, 20, 2])),
        ("warp".into(), warp_affine(image, [9, 9], turn, Linear)),
        ("box by blocks".into(), box_filter(image, 40)),
        ("separable".into(), separable(image, &[1.0 / 3.0; 3], &[0.1; 10], &[])),
    ];
    for step in 1..10 {
        let share = 0.1 * step as f32;
        let mask = Image::from_fn([step, step], |_, _, _| 1.0 / (step * step) as f32);
        all.push((format!("gaussian {share}"), gaussian(image, [3.0 * share, 2.0 * share, share])));
        all.push((format!("box {step}"), box_filter(image, step)));
        all.push((format!("correlate {step}"), correlate(image, &mask)));
        all.push((format!("blend {share}"), blend(image, share, image, 1.0 - share)));
    }
    for how in [Linear, Cubic, Area] {
        for to in [[33, 5, 2], [22, 3, 2], [70, 7, 1], [97, 23, 3]] {
            all.push((format!("resize to {to:?}, {how:?}"), resize(image, to, how)));
        }
    }
    all
}

#[test]
fn an_average_of_the_largest_floats_is_that_float() {
    fn check<T: Channel>(name: &str, mean: &Image<T>, value: T) {
        let is_near = |v: &T| (v.cast::<f64>() / value.cast::<f64>() - 1.0).abs() < 1e-5;
        assert_eq!(mean.pixels().unwrap().iter().find(|v| !is_near(v)), None, "{name}");
    }
    for value in [f32::MAX, f32::MIN] {
        let flat = Image::from_fn([66, 10, 2], |_, _, _| value);
        averages(&flat).iter().for_each(|(name, mean)| check(name, mean, value));
        check("bilateral", &bilateral(&flat, 2, 2.0, 10.0), value);
        check("diffusion", &anisotropic_diffusion(&flat, 2, 1.0, 1.0), value);
        check("gray", &rgb_to_gray(&gray_to_rgb(&flat)), value);
        check("collapse", &collapse_pyramid(&laplacian_pyramid(&flat, 1)), value);
        [Axis::X, Axis::Y, Axis::Z].into_iter().for_each(|axis| check("projection", &project_mean(&flat, axis), value));
        assert_eq!(resize(&flat, [7, 23, 2], Area).pixels().unwrap(), [value; 7 * 23 * 2]);
    }
    let flat = Image::from_fn([66, 10, 2], |_, _, _| f64::MAX);
    averages(&flat).iter().for_each(|(name, mean)| check(name, mean, f64::MAX));
}

#[test]
fn a_mean_across_the_whole_range_or_with_an_infinity_is_right() {
    assert_eq!(resize(&row(&[f32::MAX, f32::MIN]), [1, 1], Linear).pixels().unwrap(), [0.0]);
    let infinite = row(&[f32::INFINITY, 1.0, 1.0]);
    assert_eq!(resize(&infinite, [2, 1], Linear).pixels().unwrap(), [f32::INFINITY, 1.0]);
    assert_eq!(resize(&infinite, [2, 1], Area).pixels().unwrap(), [f32::INFINITY, 1.0]);
    assert_eq!(box_filter(&infinite, [1, 0]).pixels().unwrap()[..2], [f32::INFINITY; 2]);
    assert_eq!(project_mean(&infinite, Axis::X).pixels().unwrap(), [f32::INFINITY]);
    assert_eq!(project_mean(&row(&[1e-44f32; 9]), Axis::X).pixels().unwrap(), [1e-44]);
}

#[test]
fn filters_that_keep_edges_leave_a_wild_pixel_where_it_is() {
    for wild in WILD {
        let image = planted(&row(&[5.0; 9]), [4, 0, 0], wild);
        for smooth in [bilateral(&image, 2, 2.0, 10.0), anisotropic_diffusion(&image, 6, 10.0, 1.0)] {
            assert_eq!(format!("{:?}", smooth.pixels().unwrap()), format!("{:?}", image.pixels().unwrap()));
        }
    }
}

#[test]
fn morphology_skips_nan() {
    let image = row(&[1.0, f32::NAN, 3.0, 9.0, f32::NAN, 2.0]);
    for (least, greatest) in
        [(erode(&image, 1), dilate(&image, 1)), (erode_with(&image, &row(&[1; 3])), dilate_with(&image, &row(&[1; 3])))]
    {
        assert_eq!(least.pixels().unwrap(), [1.0, 1.0, 3.0, 3.0, 2.0, 2.0]);
        assert_eq!(greatest.pixels().unwrap(), [1.0, 3.0, 9.0, 9.0, 9.0, 2.0]);
    }
}

#[test]
fn a_wild_pixel_sets_no_scale() {
    // A vessel along y at x = 8, out of the spot's reach.
    let vessel = Image::from_fn([50, 9, 3], |x, _, z| if (x, z) == (8, 1) { 20.0 } else { 200.0 });
    for (spacing, normalize_scales) in [([1.0, 1.0, 0.0], false), ([1.0, 1.0, 0.0], true), ([1.0; 3], true)] {
        let mut settings = Frangi::default();
        settings.normalize_scales = normalize_scales;
        let near_vessel =
            |image| frangi(&image, &[1.0, 1.5], spacing, &settings).crop([0; 3], [18, 9, 3]).to_vec().unwrap();
        let expected = near_vessel(vessel.clone());
        assert!(expected[(9 + 4) * 18 + 8] > 0.5);
        for wild in WILD.into_iter().chain([1e20, 9.97e36]) {
            assert_eq!(near_vessel(planted(&vessel, SPOT, wild)), expected, "{wild} {spacing:?}");
        }
    }
    let image = noise::<f32>(SHAPE, 1);
    let expected = otsu(&planted(&image, SPOT, f32::NAN)).get().unwrap();
    assert!((120.0..135.0).contains(&expected));
    WILD.into_iter().for_each(|wild| assert_eq!(otsu(&planted(&image, SPOT, wild)).get().unwrap(), expected));
}

#[test]
fn wild_pixels_give_the_same_bits_on_opencl() {
    let wild = || {
        let spots = WILD.into_iter().chain([f32::MAX; 2]).zip([3, 20, 35, 50, 60, 61]);
        spots.fold(noise(SHAPE, 2), |image, (value, x)| planted(&image, [x, 4, 1], value))
    };
    assert_same_on_opencl("wild means", || {
        let resized = resize(&resize(&wild(), [64, 6, 3], Area), [96, 6, 3], Linear);
        project_mean(&separable(&box_filter(&resized, 1), &[1.0, 0.0, -1.0], &[], &[]), Axis::Z)
    });
    assert_same_on_opencl("wild windows", || {
        let smooth = anisotropic_diffusion(&bilateral(&wild(), 1, 2.0, 50.0), 1, 50.0, 1.0);
        floats(&threshold(&erode(&smooth, 1), &otsu(&smooth)))
    });
}
