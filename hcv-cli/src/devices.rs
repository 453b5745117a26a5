//! `hcv devices`

use crate::{Result, output};
use hcv::__private::learning::{Description, Kind, host, opencl_devices};
use serde::Serialize;

#[derive(Serialize)]
struct Device {
    name: String,
    kind: &'static str,
    /// Threads, or compute units.
    cores: usize,
    memory_bytes: Option<usize>,
    used_by_auto: bool,
    version: String,
}

pub fn run(json: bool) -> Result {
    let others = opencl_devices().into_iter().map(|(device, memory)| (device, Some(memory)));
    let describe = |(Description { name, kind, cores, version, .. }, memory_bytes)| Device {
        name,
        kind: match kind {
            Kind::Cpu => "cpu",
            Kind::Gpu => "opencl-gpu",
            Kind::Other => "opencl-other",
        },
        cores,
        memory_bytes,
        used_by_auto: kind != Kind::Other,
        version,
    };
    let devices = Vec::from_iter([(host()?, None)].into_iter().chain(others).map(describe));
    output::print(&devices, json, ["device", "kind", "cores", "memory", "auto", "version"], |device| {
        [
            device.name.clone(),
            device.kind.into(),
            device.cores.to_string(),
            device.memory_bytes.map_or("-".into(), |bytes| format!("{:.1} GB", bytes as f64 / 1e9)),
            if device.used_by_auto { "yes" } else { "no" }.into(),
            device.version.clone(),
        ]
    })
}
