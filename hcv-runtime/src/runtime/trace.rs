//! A timeline of the units that ran, in the JSON trace format that Perfetto opens.

use crate::backend::Backend;
use crate::error::{Result, error, lock};
use crate::plan::Report;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// The global runtime is never dropped, so the file is closed with this after every event.
const END: &str = "\n]\n";

pub(super) struct Trace {
    file: Mutex<File>,
    origin: Instant,
}

impl Trace {
    pub fn create(path: &Path) -> Result<Trace> {
        let process = serde_json::json!({ "name": "process_name", "ph": "M", "pid": 1, "args": { "name": "hcv" } });
        let file = File::create(path).and_then(|mut file| write!(file, "[\n{process}{END}").map(|()| file));
        let file = file.map_err(|cause| error!(Setting, "HCV_TRACE: cannot write {}: {cause}", path.display()))?;
        Ok(Trace { file: Mutex::new(file), origin: Instant::now() })
    }

    pub fn record(&self, backend: &dyn Backend, report: &Report) {
        static THREADS: AtomicU64 = AtomicU64::new(1);
        thread_local!(static THREAD: u64 = THREADS.fetch_add(1, Ordering::Relaxed));
        let event = serde_json::json!({
            "name": report.unit.names().join(" + "),
            "ph": "X",
            "pid": 1,
            "tid": THREAD.with(|thread| *thread),
            "ts": report.start.duration_since(self.origin).as_secs_f64() * 1e6,
            "dur": report.start.elapsed().as_secs_f64() * 1e6,
            "args": {
                "device": backend.name(),
                "shape": report.unit.domain.to_string(),
                "tuning": report.tuning.to_string(),
                "predicted_ms": report.unit.estimate(&backend.traits()) * 1e3,
                "measured_ms": report.time.as_secs_f64() * 1e3,
            },
        });
        let mut file = lock(&self.file);
        // A full disk must not fail the evaluation that is being traced.
        let _ = file
            .seek(SeekFrom::End(-(END.len() as i64)))
            .and_then(|_| file.write_all(format!(",\n{event}{END}").as_bytes()));
    }
}
