//! Volumes and views, against the reference.

use crate::reference::{Place, Scanner};
use bodyscan::geometry::{Geometry, Grid, SAMPLE};
use bodyscan::phantom::phantom;
use bodyscan::scan::{Knobs, Reflectivity, Scan};
use bodyscan::simulation::simulate;
use bodyscan::views::{Views, error_percent};
use hcv::{Devices, Image, Runtime};

const APERTURES: [&str; 2] = [
    r#"{ shape = "planar", columns = 9, rows = 7, x = [-0.15, 0.15], y = [0.14, -0.12] }"#,
    r#"{ shape = "cylindrical", columns = 9, rows = 7, radius = 0.22, degrees = [-50, 40], y = [-0.12, 0.14] }"#,
];
/// Neither is at the centre of a voxel.
const POINTS: [Place; 2] = [[-0.0187, 0.0112, 0.2093], [0.0235, -0.0121, 0.2361]];
/// Of the brightest voxel.
const TOLERANCE: f64 = 0.005;

/// 13x7x10 voxels, which is no whole number of bricks on any axis.
fn small(aperture: &str) -> String {
    format!(
        "version = 1\nsweep = {{ start_ghz = 12, stop_ghz = 24, steps = 19 }}\naperture = {aperture}\n\
         volume = {{ x = [-0.03, 0.035], y = [-0.0175, 0.0175], z = [0.195, 0.245], pitch = 0.005 }}"
    )
}

fn scan_of(geometry: &str, points: &[Place]) -> Scan {
    Scan { geometry: Geometry::parse(geometry).unwrap(), echoes: Scanner::new(geometry).echoes(points) }
}

fn finest(scan: &Scan) -> Reflectivity {
    scan.reconstruct(Knobs::finest(&scan.geometry)).unwrap()
}

fn brightest_first(volume: &Reflectivity) -> Vec<usize> {
    let voxels = volume.voxels.pixels().unwrap();
    let mut order = Vec::from_iter(0..voxels.len());
    order.sort_by(|&a, &b| voxels[b].total_cmp(&voxels[a]));
    order
}

/// In voxels, on the worst axis.
fn distance(grid: &Grid, voxel: usize, point: Place) -> f64 {
    grid.centre(voxel).iter().zip(point).map(|(a, b)| (a - b).abs() / grid.pitch).fold(0.0, f64::max)
}

/// The greatest distance from a point to the brightest voxel that is nearer to it than to the others.
fn worst_miss(volume: &Reflectivity, points: &[Place]) -> f64 {
    let order = brightest_first(volume);
    let miss = |point: &Place| {
        let to = |voxel: usize, point: &Place| distance(&volume.grid, voxel, *point);
        let is_nearest = |voxel: &&usize| points.iter().all(|other| to(**voxel, point) <= to(**voxel, other));
        to(*order.iter().find(is_nearest).unwrap(), point)
    };
    points.iter().map(miss).fold(0.0, f64::max)
}

/// The largest difference from the reference at these voxels, as a share of the brightest voxel.
fn worst_error(geometry: &str, scan: &Scan, volume: &Reflectivity, voxels: impl Iterator<Item = usize>) -> f64 {
    let (scanner, found) = (Scanner::new(geometry), volume.voxels.pixels().unwrap());
    let error = |voxel| (scanner.reflectivity(&scan.echoes, volume.grid.centre(voxel)) - f64::from(found[voxel])).abs();
    voxels.map(error).max_by(f64::total_cmp).unwrap() / f64::from(found.iter().copied().fold(0.0, f32::max))
}

#[test]
fn points_are_found_within_a_voxel_and_every_voxel_agrees_with_the_reference() {
    for geometry in APERTURES.map(small) {
        let scan = scan_of(&geometry, &POINTS);
        let volume = finest(&scan);
        assert_eq!(volume.grid.size, [13, 7, 10]);
        assert!(distance(&volume.grid, 0, [-0.0275, -0.015, 0.1975]) < 1e-9);
        let (miss, error) = (worst_miss(&volume, &POINTS), worst_error(&geometry, &scan, &volume, 0..910));
        assert!(miss < 1.0 && error < TOLERANCE, "{miss} voxels, {error} of the peak: {geometry}");
    }
}

#[test]
#[ignore = "it needs an optimised build"]
fn the_samples_at_full_size() {
    let dice = &mut fastrand::Rng::with_seed(1);
    for (name, geometry) in [("planar", SAMPLE), ("cylindrical", include_str!("../../cylindrical.toml"))] {
        let parsed = Geometry::parse(geometry).unwrap();
        // One in each cell of a 3x5 grid across the volume.
        let point = |cell: u8| {
            let shares = [(cell % 3, 3.0), (cell / 3, 5.0), (0, 1.0)]
                .map(|(at, count)| (f64::from(at) + 0.1 + 0.8 * dice.f64()) / count);
            let bounds = parsed.volume.bounds();
            std::array::from_fn(|axis| bounds[axis][0] + shares[axis] * (bounds[axis][1] - bounds[axis][0]))
        };
        let points = Vec::from_iter((0..15).map(point));
        let miss = worst_miss(&finest(&scan_of(geometry, &points)), &points);
        let scan = simulate(&parsed, phantom(&parsed.volume).unwrap()).unwrap();
        let volume = finest(&scan);
        let order = brightest_first(&volume);
        let voxels = order[..200].iter().copied().chain((0..200).map(|_| dice.usize(..order.len())));
        let error = worst_error(geometry, &scan, &volume, voxels);
        println!("{name}: points within {miss:.2} voxels, the body within {:.3}% of the peak", 100.0 * error);
        assert!(miss < 1.0 && error < TOLERANCE);
    }
}

#[test]
fn the_simulation_agrees_with_the_reference() {
    let scan = scan_of(&small(APERTURES[1]), &POINTS);
    let simulated =
        simulate(&scan.geometry, POINTS.map(|[x, y, z]| [x as f32, y as f32, z as f32, 1.0]).into()).unwrap();
    assert!(simulated.geometry.simulated && simulated.echoes.len() == scan.echoes.len());
    assert!(simulated.echoes.as_flattened().iter().zip(scan.echoes.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn batches_of_antennas_add_up_to_the_same_volume() {
    let scan = scan_of(&small(APERTURES[0]), &POINTS);
    let (whole, batched) = (finest(&scan), scan.reconstruct_within(Knobs::finest(&scan.geometry), 60_000).unwrap());
    let [whole, batched] = [&whole, &batched].map(|volume| volume.voxels.pixels().unwrap());
    // Another order of addition shows that there were several.
    assert!(whole != batched && whole.iter().zip(batched).all(|(a, b)| (a - b).abs() < 1e-5));
}

#[test]
fn each_knob_costs_accuracy_and_keeps_the_point() {
    let scan = scan_of(&small(APERTURES[0]), &POINTS[..1]);
    let truth = finest(&scan);
    assert_eq!(error_percent(&truth, &truth).unwrap(), 0.0);
    assert_eq!(scan.geometry.aperture.antennas(3).len(), 21);
    for (pitch, subsample, size) in [(0.0075, 1, [9, 5, 7]), (0.005, 3, [13, 7, 10])] {
        let coarse = scan.reconstruct(Knobs { pitch, subsample }).unwrap();
        let (error, miss) = (error_percent(&coarse, &truth).unwrap(), worst_miss(&coarse, &POINTS[..1]));
        assert!(coarse.grid.size == size && miss < 1.0 && (1.0..70.0).contains(&error), "{miss} {error}");
    }
}

#[test]
fn views_show_the_strongest_voxel_and_every_crest_above_the_threshold() {
    let columns = [[0.2, 1.0, 0.3, 0.5], [0.25, 0.25, 0.0, 0.05], [0.0, 0.0, 0.05, 0.0]];
    let grid = Grid { origin: [0.0, 0.0, 2.0], pitch: 0.5, size: [3, 1, 4] };
    let views = Views::of(&Reflectivity { voxels: Image::from_fn(grid.size, |x, _, z| columns[x][z]), grid }, 20.0);
    assert_eq!(views.projection.pixels().unwrap(), [255, 127, 0]);
    assert_eq!(views.depth.pixels().unwrap(), [2.5, 2.0, f32::INFINITY]);
    assert_eq!(views.surfaces.pixels().unwrap(), [0.0, 0.25, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0]);
}

#[test]
fn opencl_gives_the_bits_of_the_cpu() {
    let Some(opencl) = hcv_tests::opencl("bodyscan", Runtime::builder()) else { return };
    let scan = scan_of(&small(APERTURES[1]), &POINTS);
    let [on_cpu, on_opencl] = [Runtime::builder().devices(Devices::Cpu).build().unwrap(), opencl].map(|runtime| {
        let volume = finest(&scan);
        runtime.eval(&volume.voxels).unwrap();
        Vec::from_iter(volume.voxels.pixels().unwrap().iter().map(|voxel| voxel.to_bits()))
    });
    assert_eq!(on_cpu, on_opencl);
}
