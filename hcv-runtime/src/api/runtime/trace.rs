//! A timeline of the units that ran, in the JSON trace format that Perfetto opens. Each device is a process in it.

use crate::base::error::{Result, error};
use crate::base::sync::lock;
use crate::plan::Report;
use hcv_output::{Destination, Draft, Stream};
use serde_json::{Value, json};
use std::ffi::c_int;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

/// The global runtime is never dropped, so a file is closed with this after every event.
const END: &str = "\n]\n";

/// A stream cannot take its end back, and gets it when its runtime or the process ends.
static STREAMS: Mutex<Vec<Weak<Mutex<Timeline>>>> = Mutex::new(Vec::new());

pub(crate) struct Trace {
    timeline: Arc<Mutex<Timeline>>,
    origin: Instant,
}

struct Timeline {
    sink: Sink,
    /// Each device's planner, as an address, with the end of the last event on each of its tracks.
    devices: Vec<(usize, Vec<Instant>)>,
}

enum Sink {
    File(File),
    Stream(Stream),
    Ended,
}

fn process(number: usize, name: &str) -> Value {
    json!({ "name": "process_name", "ph": "M", "pid": number, "args": { "name": name } })
}

impl Trace {
    pub fn create(path: &Path) -> Result<Trace> {
        let sink = Sink::create(path, &format!("[\n{}", process(0, "hcv")));
        let sink = sink.map_err(|cause| error!(Setting, "HCV_TRACE: cannot write {}: {cause}", path.display()))?;
        let is_stream = matches!(sink, Sink::Stream(_));
        let timeline = Arc::new(Mutex::new(Timeline { sink, devices: Vec::new() }));
        if is_stream {
            end_at_exit(&timeline);
        }
        Ok(Trace { timeline, origin: Instant::now() })
    }

    pub fn record(&self, report: &Report) {
        let Range { start, end } = report.span;
        let name = report.planner.backend.name();
        let address = std::ptr::from_ref(report.planner).addr();
        let Timeline { sink, devices } = &mut *lock(&self.timeline);
        let mut text = String::new();
        let device = devices.iter().position(|(own, _)| *own == address).unwrap_or_else(|| {
            devices.push((address, Vec::new()));
            text = format!(",\n{}", process(devices.len(), name));
            devices.len() - 1
        });
        // Events on one track must not overlap.
        let tracks = &mut devices[device].1;
        let track = tracks.iter().position(|&free| free <= start).unwrap_or(tracks.len());
        tracks.splice(track..tracks.len().min(track + 1), [end]);
        let event = json!({
            "name": report.unit.names().join(" + "),
            "ph": "X",
            "pid": device + 1,
            "tid": track + 1,
            "ts": start.duration_since(self.origin).as_secs_f64() * 1e6,
            "dur": end.duration_since(start).as_secs_f64() * 1e6,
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
        let _ = sink.add(&format!("{text},\n{event}"));
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        self.sink.end();
    }
}

impl Sink {
    fn create(path: &Path, start: &str) -> std::io::Result<Sink> {
        match Destination::of(path)? {
            Destination::File(target) => {
                let mut draft = Draft::create(target)?;
                write!(draft, "{start}{END}")?;
                draft.commit().map(Sink::File)
            }
            Destination::Stream(mut stream) => stream.write_all(start.as_bytes()).map(|()| Sink::Stream(stream)),
        }
    }

    fn add(&mut self, events: &str) -> std::io::Result<()> {
        match self {
            Sink::File(file) => append(file, events),
            Sink::Stream(stream) => stream.write_all(events.as_bytes()).and_then(|()| stream.flush()),
            Sink::Ended => Ok(()),
        }
    }

    fn end(&mut self) {
        if matches!(self, Sink::Stream(_)) {
            let _ = self.add(END);
            *self = Sink::Ended;
        }
    }
}

fn end_at_exit(timeline: &Arc<Mutex<Timeline>>) {
    static REGISTERED: Once = Once::new();
    // SAFETY: this is the function of standard C, which takes any function of this type.
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> c_int;
    }
    extern "C" fn end_streams() {
        lock(&STREAMS).iter().filter_map(Weak::upgrade).for_each(|timeline| lock(&timeline).sink.end());
    }
    REGISTERED.call_once(|| _ = atexit(end_streams));
    lock(&STREAMS).push(Arc::downgrade(timeline));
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
