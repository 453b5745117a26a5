//! The `HCV_` variables.

use crate::{Case, contents, succeed};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The device of each unit in a trace.
fn devices(trace: &[u8]) -> Vec<String> {
    let events: Vec<Value> = serde_json::from_slice(trace).unwrap();
    let devices = Vec::from_iter(events.iter().filter_map(|event| event["args"]["device"].as_str().map(String::from)));
    assert!(!devices.is_empty(), "the trace has no unit");
    devices
}

/// The names of the threads that were seen asleep. One that has not run yet still has its parent's name.
fn threads_of(command: &mut Command) -> Vec<String> {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let tasks = PathBuf::from(format!("/proc/{}/task", child.id()));
    let mut names = BTreeMap::new();
    while child.try_wait().unwrap().is_none() {
        for task in tasks.read_dir().into_iter().flatten().flatten() {
            let status = fs::read_to_string(task.path().join("stat")).unwrap_or_default();
            if let Some((name, _)) = status.split_once('(').and_then(|(_, rest)| rest.split_once(") S ")) {
                names.insert(task.file_name(), name.to_owned());
            }
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success());
    names.remove(std::ffi::OsStr::new(&child.id().to_string()));
    names.into_values().collect()
}

impl Case {
    pub fn it_obeys_the_threads_and_the_trace(&self) {
        let folder = self.folder();
        let variables = [("HCV_THREADS", "1"), ("HCV_TRACE", "trace.json"), ("RAYON_NUM_THREADS", "8")];
        let threads = threads_of(self.command(&folder).envs(variables));
        // The runtime names its own threads. One more may work while the main thread waits for it.
        let others = threads.iter().filter(|name| !name.starts_with("hcv")).count();
        assert!(others <= 1 && !threads.contains(&"hcv-stream".into()), "{threads:?}");
        let trace = fs::read(folder.path().join("trace.json")).unwrap();
        assert!(devices(&trace).iter().all(|device| device.ends_with(" 1 threads)")));
        let alone = self.written(&folder);

        std::os::unix::fs::symlink("/proc/self/fd/1", folder.path().join("stdout")).unwrap();
        let piped = succeed(self.command(&folder).envs([("HCV_THREADS", "3"), ("HCV_TRACE", "stdout")]));
        assert!(devices(&piped.stdout).iter().all(|device| device.ends_with(" 3 threads)")));
        assert!(self.written(&folder) == alone);
    }

    pub fn it_obeys_the_device_and_the_cache_and_gives_the_same_files(&self) {
        // A loader may cut this variable short in place, which would hide all but one platform from the child.
        let platforms = std::env::var_os("OCL_ICD_FILENAMES").map(|list| ("OCL_ICD_FILENAMES", list));
        let Some(opencl) = hcv_tests::opencl(self.arguments, hcv::Runtime::builder().no_cache()) else { return };
        let folder = self.folder();
        succeed(self.command(&folder).envs([("HCV_DEVICE", "opencl"), ("HCV_TRACE", "trace.json")]).envs(platforms));
        let trace = fs::read(folder.path().join("trace.json")).unwrap();
        assert!(devices(&trace).iter().all(|device| *device == opencl.device_name()));
        assert!(!contents(&folder.path().join("cache")).is_empty(), "no program was kept");
        assert!(self.written(&folder) == self.expected());
    }
}
