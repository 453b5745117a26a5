use crate::support::*;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_vision::Connectivity::{Eight, Four, Six, TwentySix};
use hcv_vision::*;

/// Each with a share of foreground, in 256ths, at which components are many and winding.
const CONNECTIVITIES: [(Connectivity, u8); 4] = [(Four, 145), (Eight, 100), (Six, 80), (TwentySix, 30)];

fn speckle(shape: [usize; 3], density: u8) -> Image<u8> {
    let mut random = fastrand::Rng::with_seed(density.into());
    Image::from_fn(shape, |_, _, _| if random.u8(..) < density { random.u8(1..) } else { 0 })
}

/// Rows of digits, with spaces between them.
fn drawn<T: Scalar>(rows: &str) -> Image<T> {
    let rows: Vec<_> = rows.split(' ').map(str::as_bytes).collect();
    Image::from_fn([rows[0].len(), rows.len()], |x, y, _| (rows[y][x] - b'0').cast())
}

fn positions([width, height, depth]: [usize; 3]) -> Vec<[usize; 3]> {
    (0..width * height * depth).map(|i| [i % width, i / width % height, i / width / height]).collect()
}

fn neighbours(shape: [usize; 3], connectivity: Connectivity) -> Vec<Vec<usize>> {
    let all = positions(shape);
    let touch = |a: [usize; 3], b: [usize; 3]| {
        let (x, y, z) = (a[0].abs_diff(b[0]), a[1].abs_diff(b[1]), a[2].abs_diff(b[2]));
        let near = if matches!(connectivity, Four | Six) { x + y + z == 1 } else { x.max(y).max(z) == 1 };
        near && (z == 0 || matches!(connectivity, Six | TwentySix))
    };
    all.iter().map(|&a| (0..all.len()).filter(|&b| touch(a, all[b])).collect()).collect()
}

fn labels_by_filling(mask: &[u8], neighbours: &[Vec<usize>]) -> Vec<u32> {
    let (mut labels, mut count) = (vec![0; mask.len()], 0);
    for first in 0..mask.len() {
        count += u32::from(mask[first] != 0 && labels[first] == 0);
        let mut stack = vec![first];
        while let Some(at) = stack.pop() {
            if mask[at] != 0 && labels[at] == 0 {
                labels[at] = count;
                stack.extend(&neighbours[at]);
            }
        }
    }
    labels
}

#[test]
fn both_forms_number_components_in_raster_order() {
    let runtime = Runtime::builder().devices(Devices::Cpu).build().unwrap();
    for shape in [[17, 13, 1], [7, 6, 5], [64, 3, 1], [131, 2, 1], [1, 5, 4], [1, 1, 1], [0, 3, 1]] {
        for (connectivity, density) in CONNECTIVITIES {
            let mask = speckle(shape, density);
            let expected = labels_by_filling(mask.pixels().unwrap(), &neighbours(shape, connectivity));
            assert_eq!(label(&mask, connectivity).pixels().unwrap(), expected, "{shape:?} {connectivity:?}");
            let iterated = label_iteratively(&runtime, &mask, connectivity).unwrap();
            assert_eq!(iterated.pixels().unwrap(), expected, "{shape:?} {connectivity:?}");
        }
    }
}

#[test]
fn labels_go_past_sixteen_bits() {
    let board = Image::from_fn([512, 260], |x, y, _| ((x + y) % 2) as u8);
    let labels = label(&board, Four);
    assert!(labels.pixels().unwrap().iter().copied().filter(|&label| label != 0).eq(1..=66560));
}

#[test]
fn too_many_pixels_are_refused_at_once() {
    #[map]
    fn full() -> u8 {
        1
    }
    let (mask, runtime) = (full::apply([1 << 16, 1 << 16]), Runtime::builder().build().unwrap());
    assert_refused(&label(&mask, Four), "2^32 pixels");
    assert_refused(&histogram(&mask), "2^32 pixels");
    assert!(label_iteratively(&runtime, &mask, Four).unwrap_err().to_string().contains("31 bits"));
}

#[test]
fn a_hole_has_no_path_to_the_edge() {
    let mask = drawn::<u8>("0110111 1010101 1110101");
    let filled = |mask, connectivity| fill_holes(mask, connectivity).to_vec().unwrap();
    let full = |rows| drawn::<u8>(rows).pixels().unwrap().iter().map(|v| v * 255).collect::<Vec<_>>();
    assert_eq!(filled(&mask, Four), full("0110111 1110101 1110101"));
    assert_eq!(filled(&mask, Six), filled(&mask, Four));
    assert_eq!(filled(&mask, Eight), full("0110111 1010101 1110101"));

    // A closed cavity, and a shaft that is open to the first slice.
    let block = Image::from_fn([5, 3, 3], |x, y, z| u8::from(![[1, 1, 1], [3, 1, 0], [3, 1, 1]].contains(&[x, y, z])));
    let empty = |connectivity| filled(&block, connectivity).iter().filter(|&&v| v == 0).count();
    assert_eq!([empty(Six), empty(Four)], [2, 0]);
}

#[test]
fn distances_are_those_of_a_search_of_every_pixel() {
    for (shape, density) in
        [([19, 14, 1], 250), ([9, 7, 5], 250), ([12, 9, 2], 150), ([120, 2, 1], 252), ([1, 9, 1], 200), ([0, 2, 2], 9)]
    {
        for spacing in [[1.0, 1.0, 0.0], [1.0; 3], [0.7, 1.3, 2.5f32]] {
            let (mask, all) = (speckle(shape, density), positions(shape));
            let zeros: Vec<_> =
                all.iter().zip(mask.pixels().unwrap()).filter(|(_, v)| **v == 0).map(|(at, _)| at).collect();
            let nearest = |a: &[usize; 3]| {
                let reachable = zeros.iter().filter(|b| spacing[2] > 0.0 || a[2] == b[2]);
                let square = |b: &[usize; 3], i: usize| (a[i].abs_diff(b[i]) as f64 * spacing[i] as f64).powi(2);
                reachable.map(|b| square(b, 0) + square(b, 1) + square(b, 2)).fold(f64::INFINITY, f64::min).sqrt()
                    as f32
            };
            let expected: Vec<_> = all.iter().map(nearest).collect();
            assert_eq!(distance_transform(&mask, spacing).pixels().unwrap(), expected, "{shape:?} {spacing:?}");
        }
    }
    assert_eq!(distance_transform(&row(&[1u8, 1]), 1.0).pixels().unwrap(), [f32::INFINITY; 2]);
    assert_refused(&distance_transform(&row(&[1u8]), [1.0, 0.0]), "spacing");
}

#[test]
fn a_watershed_spreads_by_height_and_then_by_arrival() {
    for ((connectivity, density), shape) in
        CONNECTIVITIES.into_iter().zip([[17, 13, 1], [9, 8, 2], [7, 6, 5], [7, 6, 5]])
    {
        let mut random = fastrand::Rng::with_seed(5);
        let relief = Image::from_fn(shape, |_, _, _| random.i16(-3..3));
        let markers = Image::from_fn(shape, |_, _, _| random.u32(..60).saturating_sub(54));
        for mask in [None, Some(speckle(shape, density + 20))] {
            let is_open = |at: usize| mask.as_ref().is_none_or(|mask| mask.pixels().unwrap()[at] != 0);
            let (heights, neighbours) = (relief.pixels().unwrap(), neighbours(shape, connectivity));
            let mut labels: Vec<_> =
                (0..heights.len()).map(|at| markers.pixels().unwrap()[at] * is_open(at) as u32).collect();
            let mut front: Vec<_> =
                (0..labels.len()).filter(|&at| labels[at] != 0).map(|at| (heights[at], at)).collect();
            while let Some(lowest) = (0..front.len()).min_by_key(|&index| front[index].0) {
                let (water, at) = front.remove(lowest);
                for &next in &neighbours[at] {
                    if is_open(next) && labels[next] == 0 {
                        labels[next] = labels[at];
                        front.push((heights[next].max(water), next));
                    }
                }
            }
            let flooded = watershed(&relief, &markers, mask.as_ref(), connectivity);
            assert_eq!(flooded.pixels().unwrap(), labels, "{connectivity:?}");
        }
    }
}

#[test]
fn a_watershed_crosses_nan_last_and_needs_one_shape() {
    let (relief, markers) = (row(&[0.0, f32::NAN, 9.0, 8.0, 7.0]), row(&[1, 0, 0, 0, u32::MAX]));
    assert_eq!(watershed(&relief, &markers, None, Four).pixels().unwrap(), [1, 1, u32::MAX, u32::MAX, u32::MAX]);
    assert_refused(&watershed(&relief, &row(&[1]), None, Four), "5x1");
}

#[test]
fn a_watershed_tells_all_heights_apart() {
    fn check<T: Channel>(height: impl Fn(u8) -> T) {
        let (relief, markers) = (row(&[0, 1, 2, 3, 9, 4, 0].map(height)), row(&[1, 0, 0, 0, 0, 0, u32::MAX]));
        for mask in [None, Some(&row(&[1; 7]))] {
            assert_eq!(watershed(&relief, &markers, mask, Four).pixels().unwrap()[..6], [1, 1, 1, 1, 1, u32::MAX]);
        }
    }
    check(|step| i32::MIN + i32::from(step));
    check(|step| u64::MAX - 9 + u64::from(step));
    check(|step| -1.0 + 1e-12 * f64::from(step));
}

#[test]
fn many_scattered_labels_are_each_measured() {
    let labels = Image::from_fn([400, 350], |x, y, _| ((x / 2 + 200 * (y % 175)) * 7919 % 35_000) as u32 * 3);
    let values = Image::from_fn([400, 350], |x, y, _| (x + y) as f32);
    let regions = measure(&labels, &values).unwrap();
    assert!(regions.iter().map(|region| region.label).eq((1..35_000).map(|number| 3 * number)));
    for Region { label, area, origin: [x, y, _], shape, mean, .. } in regions {
        assert_eq!((label, area, shape), (labels.pixels().unwrap()[400 * y + x], 4, [2, 176].into()));
        assert_eq!(mean, (x + y + 88) as f64);
    }
    assert_eq!(measure(&row(&[]), &row::<u8>(&[])).unwrap(), []);
}

#[test]
fn measures_are_those_of_each_label_s_pixels() {
    // Wide enough for two strips.
    let shape = [300, 120, 2];
    let labels =
        Image::from_fn(shape, |x, y, z| [0, 7, 0, u32::MAX][(x / 9 + y + z) % 4] * u32::from(x > 270 && y > 80));
    let values = noise::<u8>(shape, 6);
    let regions = measure(&labels, &values).unwrap();
    assert_eq!(regions.iter().map(|region| region.label).collect::<Vec<_>>(), [7, u32::MAX]);
    for region in regions {
        let all = positions(shape).into_iter().zip(values.pixels().unwrap()).zip(labels.pixels().unwrap());
        let own: Vec<_> =
            all.filter(|&(_, &label)| label == region.label).map(|((at, &v), _)| (at, v as f64)).collect();
        let mean =
            |of: &dyn Fn([usize; 3], f64) -> f64| own.iter().map(|&(at, v)| of(at, v)).sum::<f64>() / own.len() as f64;
        assert_eq!((region.area, region.origin, region.shape), (own.len() as u64, [271, 81, 0], [29, 39, 2].into()));
        assert_eq!(region.mean, mean(&|_, v| v));
        assert_eq!(
            [region.min, region.max],
            own.iter().fold([255.0, 0.0], |[min, max], (_, v)| [v.min(min), v.max(max)])
        );
        assert_eq!(region.centroid, [0, 1, 2].map(|axis| mean(&|at, _| at[axis] as f64)));
        for [a, b, _] in positions([3, 3, 1]) {
            let expected = mean(&|at, _| (at[a] as f64 - region.centroid[a]) * (at[b] as f64 - region.centroid[b]));
            assert!((region.covariance[a][b] - expected).abs() < 1e-9);
        }
    }
    assert!(measure(&labels, &row(&[1u8])).unwrap_err().to_string().contains("one shape"));
}

#[test]
fn each_channel_is_measured_by_itself() {
    let labels = Image::from_fn([9, 4], |x, y, _| (x + y) as u32 % 3);
    let planes = [1, 2, 3].map(|seed| noise::<u8>([9, 4], seed));
    let regions = measure(&labels, &<[u8; 3]>::merge(|channel| planes[channel].clone())).unwrap();
    assert_eq!(regions.len(), 2);
    for (channel, plane) in planes.iter().enumerate() {
        for (all, one) in regions.iter().zip(measure(&labels, plane).unwrap()) {
            assert_eq!([all.min, all.max, all.mean].map(|v| v[channel]), [one.min, one.max, one.mean]);
        }
    }
}

#[test]
fn a_perimeter_goes_through_the_outermost_centres() {
    let perimeters =
        |labels: &Image<u32>| Vec::from_iter(measure(labels, labels).unwrap().iter().map(|region| region.perimeter));
    let diagonal = 2f64.sqrt();
    // Two rectangles that touch each other and the image's edge, a diamond, and a lone pixel.
    assert_eq!(perimeters(&drawn("1112222 1112222 1112222")), [8.0, 10.0]);
    assert_eq!(perimeters(&drawn("00102 01110 11111 01110 00100")), [8.0 * diagonal, 0.0]);
    // A corner is cut off, and a hole has an outline too.
    assert_eq!(perimeters(&drawn("0111 1111 1111 1111")), [10.0 + diagonal]);
    let holed = Image::from_fn([9, 9, 2], |x, y, _| u32::from((x, y) != (4, 4)));
    assert_eq!(perimeters(&holed), [2.0 * (32.0 + 4.0 * diagonal)]);
}

#[test]
fn a_diagonal_has_a_major_axis_only() {
    let labels = drawn::<u32>("10 01");
    assert_eq!(measure(&labels, &labels).unwrap()[0].ellipse_axes(), [8f64.sqrt(), 0.0]);
}

#[test]
fn the_iterative_form_gives_the_same_labels_on_opencl() {
    let Some(runtime) = hcv_tests::opencl("labelling", Runtime::builder()) else { return };
    let mask = speckle([19, 11, 3], 80);
    let labels = label_iteratively(&runtime, &mask, Six).unwrap();
    runtime.eval(&labels).unwrap();
    assert_eq!(labels.pixels().unwrap(), label(&mask, Six).pixels().unwrap());
}
