//! The cost of transfers.

/// The way between the host and a device.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link {
    /// Seconds for a transfer, and for each of its bytes by its class of size: small, pinned and staged ones differ.
    pub latency: f64,
    pub up: [f64; Link::CLASSES],
    pub down: [f64; Link::CLASSES],
    /// How much of the CPU a transfer through staging memory takes.
    pub host_share: f64,
}

impl Link {
    pub const CLASSES: usize = 16;

    /// The class of a transfer's size. Class 0 ends at 32 KiB, and each later one at twice the size of the one before.
    pub fn class(bytes: f64) -> usize {
        ((bytes / 32768.0).log2().ceil() as usize).min(Link::CLASSES - 1)
    }

    pub fn upload(&self, bytes: f64) -> f64 {
        if bytes == 0.0 { 0.0 } else { self.latency + self.up[Link::class(bytes)] * bytes }
    }

    pub fn download(&self, bytes: f64) -> f64 {
        if bytes == 0.0 { 0.0 } else { self.latency + self.down[Link::class(bytes)] * bytes }
    }
}
