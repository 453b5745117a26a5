//! How fast images reach a device and come back.

use crate::backend::Link;
use crate::error::lock;
use crate::learn::gauge::Gauge;
use crate::overlap::{Overlap, Turn};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

const LATENCY: f64 = 20e-6;
/// A smaller transfer is mostly latency.
const SMALLEST_TIMED: usize = 1 << 20;

/// A fast link, fed by this many threads. It errs on the fast side, so that the link gets used and measured.
pub fn expected(threads: usize) -> Link {
    Link { latency: LATENCY, up: 1.0 / (8e9 * threads as f64).min(45e9), down: 1.0 / 50e9, host_share: 0.5 }
}

/// The transfers in one direction.
#[derive(Default)]
pub struct Direction {
    pub count: AtomicU64,
    overlap: Overlap,
    seconds_per_byte: Mutex<Gauge>,
}

pub struct Transfer<'a> {
    direction: &'a Direction,
    turn: Turn<'a>,
    bytes: usize,
    start: Instant,
}

impl Direction {
    pub fn start(&self, bytes: usize) -> Transfer<'_> {
        self.count.fetch_add(1, Ordering::Relaxed);
        Transfer { direction: self, turn: self.overlap.beside_others(), bytes, start: Instant::now() }
    }

    pub fn seconds_per_byte(&self) -> Option<f64> {
        lock(&self.seconds_per_byte).value()
    }
}

impl Transfer<'_> {
    pub fn end(self) {
        if self.bytes >= SMALLEST_TIMED && self.turn.is_alone() {
            let seconds = (self.start.elapsed().as_secs_f64() - LATENCY).max(0.0);
            lock(&self.direction.seconds_per_byte).record(seconds / self.bytes as f64);
        }
    }
}
