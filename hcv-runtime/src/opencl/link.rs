//! How fast images reach a device and come back.

use crate::base::median::RunningMedian;
use crate::base::overlap::{Overlap, Use};
use crate::base::sync::lock;
use crate::device::link::Link;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How long a measurement counts. A slow one keeps work off the link, so no later transfer would correct it.
const EXPIRY: Duration = Duration::from_secs(30);

/// A fast link, fed by this many threads. It errs on the fast side, so that the link gets used and measured.
pub fn expected(threads: usize) -> Link {
    let [up, down] = [(8e9 * threads as f64).min(45e9), 50e9].map(|speed| [1.0 / speed; Link::CLASSES]);
    Link { latency: 10e-6, up, down, host_share: 0.5 }
}

/// The transfers in one direction.
#[derive(Default)]
pub struct Direction {
    overlap: Overlap,
    /// By class of size: seconds, per byte, and when they were last measured.
    gauges: Mutex<[Option<(RunningMedian, Instant)>; Link::CLASSES]>,
}

pub struct Transfer<'a> {
    direction: &'a Direction,
    link: Use<'a>,
    start: Instant,
}

impl Direction {
    pub fn start(&self) -> Transfer<'_> {
        Transfer { direction: self, link: self.overlap.start(), start: Instant::now() }
    }

    /// Puts what has been measured in the place of what was expected.
    pub fn correct(&self, seconds_per_byte: &mut [f64; Link::CLASSES]) {
        let now = Instant::now();
        for (seconds, measured) in seconds_per_byte.iter_mut().zip(&mut *lock(&self.gauges)) {
            measured.take_if(|(_, latest)| now.duration_since(*latest) > EXPIRY);
            // The first transfers of a size also allocate, and a verdict from those would keep a stream off the link.
            let settled = measured.as_ref().filter(|(gauge, _)| gauge.is_full());
            *seconds = settled.and_then(|(gauge, _)| gauge.value()).unwrap_or(*seconds);
        }
    }
}

impl Transfer<'_> {
    /// For a whole image. A slab's time depends on what the CPU is doing meanwhile.
    pub fn record(self, bytes: usize) {
        if bytes > 0 && self.link.is_alone() {
            let now = Instant::now();
            let class = Link::class(bytes as f64);
            let seconds = (now.duration_since(self.start).as_secs_f64() - expected(1).latency).max(0.0);
            let mut gauges = lock(&self.direction.gauges);
            let (gauge, latest) = gauges[class].get_or_insert((RunningMedian::default(), now));
            gauge.record(seconds / bytes as f64);
            *latest = now;
        }
    }
}
