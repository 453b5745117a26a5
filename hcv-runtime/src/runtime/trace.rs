//! A timeline of the units that ran, in the JSON trace format that Perfetto opens. Each device is a process in it.

use crate::error::{Result, error};
use crate::plan::Report;
use crate::sync::lock;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

/// The global runtime is never dropped, so the file is closed with this after every event.
const END: &str = "\n]\n";

pub(crate) struct Trace {
    timeline: Mutex<Timeline>,
    origin: Instant,
}

struct Timeline {
    file: File,
    /// Each device's planner, as an address, with the end of the last event on each of its tracks.
    devices: Vec<(usize, Vec<Instant>)>,
}

fn process(number: usize, name: &str) -> Value {
    json!({ "name": "process_name", "ph": "M", "pid": number, "args": { "name": name } })
}

impl Trace {
    pub fn create(path: &Path) -> Result<Trace> {
        let file = File::create(path).and_then(|mut file| write!(file, "[\n{}{END}", process(0, "hcv")).map(|()| file));
        let file = file.map_err(|cause| error!(Setting, "HCV_TRACE: cannot write {}: {cause}", path.display()))?;
        Ok(Trace { timeline: Mutex::new(Timeline { file, devices: Vec::new() }), origin: Instant::now() })
    }

    pub fn record(&self, report: &Report) {
        let (end, name, address) =
            (Instant::now(), report.planner.backend.name(), std::ptr::from_ref(report.planner).addr());
        let (Timeline { file, devices }, mut text) = (&mut *lock(&self.timeline), String::new());
        let device = devices.iter().position(|(own, _)| *own == address).unwrap_or_else(|| {
            devices.push((address, Vec::new()));
            text = format!(",\n{}", process(devices.len(), name));
            devices.len() - 1
        });
        // Events on one track must not overlap.
        let tracks = &mut devices[device].1;
        let track = tracks.iter().position(|&free| free <= report.start).unwrap_or(tracks.len());
        tracks.splice(track..tracks.len().min(track + 1), [end]);
        let event = json!({
            "name": report.unit.names().join(" + "),
            "ph": "X",
            "pid": device + 1,
            "tid": track + 1,
            "ts": report.start.duration_since(self.origin).as_secs_f64() * 1e6,
            "dur": end.duration_since(report.start).as_secs_f64() * 1e6,
            "args": {
                "device": name,
                "shape": report.unit.domain.to_string(),
                "piece": report.piece.as_ref().map(|piece| format!("{piece:?}")),
                "tuning": report.tuning.to_string(),
                "predicted_ms": report.predicted * 1e3,
                "measured_ms": report.time.as_secs_f64() * 1e3,
            },
        });
        // A full disk must not fail the evaluation that is being traced.
        let _ = append(file, &format!("{text},\n{event}"));
    }
}

/// What does not fit whole is taken out again.
fn append(file: &mut File, events: &str) -> std::io::Result<()> {
    let start = file.seek(SeekFrom::End(-(END.len() as i64)))?;
    file.write_all([events, END].concat().as_bytes()).or_else(|_| {
        file.seek(SeekFrom::Start(start))?;
        file.write_all(END.as_bytes())?;
        file.set_len(start + END.len() as u64)
    })
}
