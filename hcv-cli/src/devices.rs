//! `hcv devices`

use crate::{Result, output};
use hcv::__private::learning::{Description, Kind, OpenClDevice, host, opencl_devices};
use hcv_output::console::say;
use serde::Serialize;

#[derive(Default, Serialize)]
struct Device {
    /// What `HCV_OPENCL_DEVICE` takes.
    number: Option<usize>,
    name: String,
    kind: &'static str,
    /// Threads, or compute units.
    cores: usize,
    /// Of its own, beside the host's.
    memory_bytes: Option<usize>,
    used_by_auto: bool,
    version: String,
    lacks: Vec<String>,
}

fn described(Description { name, kind, cores, version, .. }: Description, memory_bytes: Option<usize>) -> Device {
    let kind = match kind {
        Kind::Cpu => "cpu",
        Kind::Gpu => "opencl-gpu",
        Kind::Other => "opencl-other",
    };
    Device { name, kind, cores, memory_bytes, used_by_auto: true, version, ..Device::default() }
}

fn listed(OpenClDevice { number, name, is_used_by_auto, opened, lacks }: OpenClDevice) -> Device {
    let unusable = Device { name, kind: "unusable", ..Device::default() };
    let device = opened.map_or(unusable, |(description, memory)| described(description, memory));
    Device { number: Some(number), used_by_auto: is_used_by_auto, lacks, ..device }
}

pub fn run(json: bool) -> Result {
    let devices =
        Vec::from_iter([described(host()?, None)].into_iter().chain(opencl_devices()?.into_iter().map(listed)));
    output::print(&devices, json, ["device", "number", "kind", "cores", "memory", "auto", "version"], |device| {
        [
            device.name.clone(),
            device.number.map_or("-".into(), |number| number.to_string()),
            device.kind.into(),
            device.cores.to_string(),
            device.memory_bytes.map_or("host's".into(), |bytes| format!("{:.1} GB", bytes as f64 / 1e9)),
            if device.used_by_auto { "yes" } else { "no" }.into(),
            device.version.clone(),
        ]
    })?;
    for device in devices.iter().filter(|device| !json && !device.lacks.is_empty()) {
        say(format!("\n{} lacks\n- {}", device.name, device.lacks.join("\n- ")));
    }
    Ok(())
}
