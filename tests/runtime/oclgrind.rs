//! Every OpenCL skeleton in Oclgrind, a simulator that reports races, stray accesses and misused calls.

use super::case::Case;
use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, builder, opencl, opencl_from};
use super::driver_failures::flaky_driver;
use super::plain::BORDERS;
use super::reshaping::enlarged_then_filtered;
use super::table_copies::{POSITION, by_formulas, projected};
use super::{child, lines, pipelines::*};
use hcv::__private::testing::{activity, with_device_memory};
use hcv::prelude::*;

const LIBRARY: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

/// Runs `check` in a process that has Oclgrind as its only device, and fails if that reports anything.
fn simulate(check: impl FnOnce()) {
    if child::role().is_some() {
        assert!(opencl().unwrap().device_name().contains("Oclgrind"));
        return check();
    }
    // SAFETY: the name ends in a zero, and the loader starts no driver yet.
    let has_loader = !unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW) }.is_null();
    if !has_loader || !std::path::Path::new(LIBRARY).exists() {
        return hcv_tests::skip("a test in Oclgrind", &"it or the OpenCL loader is not installed");
    }
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    std::fs::write(folder.path().join("oclgrind.icd"), LIBRARY).unwrap();
    let variables = [
        ("OCL_ICD_VENDORS", folder.path().to_str().unwrap()),
        ("OCL_ICD_FILENAMES", ""),
        ("OPENCL_DYLIB_PATH", &flaky_driver()),
        ("XDG_CACHE_HOME", folder.path().to_str().unwrap()),
        ("OCLGRIND_LOG", log.to_str().unwrap()),
        ("OCLGRIND_DATA_RACES", "1"),
        ("OCLGRIND_CHECK_API", "1"),
        ("OCLGRIND_MAX_ERRORS", "5"),
        ("OCLGRIND_NUM_THREADS", "1"),
        // The optimiser would remove accesses, and turn others into indices that Oclgrind takes for wrong.
        // Inlining leaves marks that it does not know.
        ("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable -Dalways_inline=noinline"),
    ];
    let (errors, log) = (child::errors_of("simulated", &variables), std::fs::read_to_string(log).unwrap());
    assert!(log.is_empty() && !errors.contains("Oclgrind"), "{log}{errors}");
}

fn tiles(memory: usize, local_bins: usize) -> [(&'static str, usize); 7] {
    [
        ("memory", memory),
        ("tile_x", 2),
        ("tile_y", 2),
        ("tile_z", 1),
        ("group", 32),
        ("across", 4),
        ("local_bins", local_bins),
    ]
}

/// The first shape is smaller than any window, and the second has several work-groups and a ragged edge.
fn check(pipelines: &[fn(Shape, Border) -> Case], memories: &[usize], shapes: [[usize; 3]; 2]) {
    let runtime = opencl().unwrap();
    for (turn, pipeline) in pipelines.iter().enumerate() {
        for (&memory, shape) in memories.iter().flat_map(|memory| shapes.map(|shape| (memory, shape))) {
            let mut case = pipeline(shape.into(), BORDERS[(turn + memory) % BORDERS.len()]);
            assert!(case.check_as(&runtime, FUSED, &tiles(memory, memory % 2)) > 0);
        }
    }
}

#[test]
fn images() {
    let pipelines = [several_outputs, pyramid, colour, open_radius, enlarged_then_filtered];
    simulate(|| check(&pipelines, &[GLOBAL, REGISTERS, LOCAL], [[2, 1, 1], [19, 11, 1]]));
}

#[test]
fn volumes() {
    simulate(|| check(&[thinned_volume], &[GLOBAL, REGISTERS, LOCAL], [[1, 2, 2], [17, 9, 5]]));
}

#[test]
fn reductions() {
    let pipelines = [float_sum, tuple_combine, integer_sum, by_key];
    simulate(|| check(&pipelines, &[GLOBAL, REGISTERS], [[2, 1, 1], [19, 18, 1]]));
}

#[test]
fn scans_and_reductions_along_an_axis() {
    simulate(|| {
        let runtime = opencl().unwrap();
        for (axis, shape) in [[37, 3, 1], [3, 37, 1], [3, 1, 37]].into_iter().enumerate() {
            for (mut case, across) in lines::cases(shape, axis, Border::Mirror).into_iter().zip([4, 32, 1, 4]) {
                assert_eq!(case.check_as(&runtime, FUSED, &[("group", 32), ("across", across)]), 1);
            }
        }
    });
}

#[test]
fn copies_of_tables() {
    simulate(|| {
        let runtime = opencl().unwrap();
        assert_eq!(by_formulas([19, 18], Border::Mirror, 2).check_as(&runtime, FUSED, &POSITION), 1);
        assert_eq!(projected([9, 5], 75, 3, true).check_as(&runtime, FUSED, &POSITION), 1);
    });
}

#[test]
fn slabs() {
    simulate(|| {
        let runtime = opencl_from(with_device_memory(builder(), 8 << 10)).unwrap();
        for mut case in [float_sum([17, 70].into(), Border::Wrap), by_key([17, 70].into(), Border::Reflect)] {
            let launches = activity(&runtime).launches;
            let units = case.check_as(&runtime, FUSED, &tiles(GLOBAL, 1)) as u64;
            assert!(activity(&runtime).launches > launches + units);
        }
    });
}
