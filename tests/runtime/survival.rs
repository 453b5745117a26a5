//! Trouble from outside gives the right result or a clear error.

use super::child;
use super::devices::{both, opencl};
use super::kernels::skew;
use super::pipelines::chain;
use super::plain::floats;
use hcv::Runtime;
use hcv::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn a_panic_in_a_streams_closure_reaches_the_caller_and_spares_the_runtime() {
    let input = floats([40, 30], Border::Clamp);
    for runtime in both() {
        let results = runtime.stream(0..9, |frame| if frame < 6 { skew::apply(&input) } else { panic!("on purpose") });
        let panic = catch_unwind(AssertUnwindSafe(|| results.count())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
        assert_eq!(runtime.stream(0..9, |_| skew::apply(&input)).flatten().count(), 9);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn broken_platforms_do_not_hide_a_good_one() {
    if child::role().is_some() {
        return chain([9, 9].into(), Border::Clamp).check(Runtime::global().unwrap());
    }
    let (Some(_), Ok(installed)) = (opencl(), std::fs::read_dir("/etc/OpenCL/vendors")) else { return };
    let vendors = tempfile::tempdir().unwrap();
    for entry in installed.flatten() {
        std::fs::copy(entry.path(), vendors.path().join(entry.file_name())).unwrap();
    }
    for (name, library) in [("0.icd", "libabsent.so"), ("1.icd", "libm.so.6"), ("2.icd", "")] {
        std::fs::write(vendors.path().join(name), library).unwrap();
    }
    child::run("beside", &[("OCL_ICD_VENDORS", vendors.path().to_str().unwrap()), ("HCV_DEVICE", "opencl")]);
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_the_results_right_and_the_trace_whole() {
    if child::role().is_some() {
        let mut case = chain([9, 9].into(), Border::Clamp);
        return (0..20).for_each(|_| case.check(Runtime::global().unwrap()));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    child::run_within("-f 2", &[("HCV_TRACE", path.to_str().unwrap()), ("HCV_DEVICE", "cpu")]);
    let events: Vec<serde_json::Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!((3..20).contains(&events.len()), "{} events", events.len());
}

#[test]
#[cfg(unix)]
fn a_full_disk_spares_the_operating_points_that_were_there() {
    use hcv::tradeoff::{Better, Explorer};
    if child::role().is_none() {
        return child::run_within("-f 2", &[]);
    }
    let points = |count: u8| {
        let explorer = Explorer::new("steps").knob("steps", 1..=count).budget(count.into()).random_starts(count.into());
        let explorer = explorer.portable_metric("quality", Better::Higher, |setting| Ok(setting.get("steps")?));
        explorer.run(|setting| Ok(std::time::Duration::from_secs_f64(setting.get("steps")?))).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("points.json");
    points(1).save(&path).unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(points(40).save(&path).unwrap_err().to_string().contains("points.json"));
    assert_eq!((std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (before, 1));
}

#[test]
fn eight_processes_share_one_cache() {
    if child::role().is_some() {
        return chain([9, 9].into(), Border::Clamp).check(Runtime::global().unwrap());
    }
    let Some(runtime) = opencl() else { return };
    // The driver's own cache then spares each process most of the build.
    chain([9, 9].into(), Border::Clamp).check(&runtime);
    let (cache, test) = (tempfile::tempdir().unwrap(), std::thread::current().name().unwrap().to_owned());
    let variables = [("HCV_DEVICE", "opencl"), ("HCV_CACHE_DIR", cache.path().to_str().unwrap())];
    std::thread::scope(|scope| {
        for _ in 0..8 {
            std::thread::Builder::new()
                .name(test.clone())
                .spawn_scoped(scope, || child::run("one", &variables))
                .unwrap();
        }
    });
    let files = Vec::from_iter(cache.path().join("programs").read_dir().unwrap().map(|file| file.unwrap().path()));
    assert!(!files.is_empty() && files.iter().all(|file| std::fs::read(file).unwrap().starts_with(b"hcv program 2\n")));
}
