//! Computed pixels, wherever they are.

use super::host::HostBuffer;
use super::magnitudes::Magnitudes;
use super::uses::Origin;
use crate::base::error::Result;
use std::any::Any;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

/// The devices that one process can use, beside the CPU. Each has a slot.
pub(crate) const MOST_DEVICES: usize = 16;

/// A copy of an image in a device's memory.
pub(crate) trait Resident: Any + Send + Sync {
    fn download(&self) -> Result<HostBuffer>;
}

/// One entry for each buffer of a graph or a unit, set for those that are computed.
pub(crate) type Buffers = Vec<Option<Arc<Storage>>>;

type Slots = [OnceLock<Box<dyn Resident>>; MOST_DEVICES];

/// At least one copy is there. Others are made when they are needed, and then kept.
#[derive(Default)]
pub(crate) struct Storage {
    /// They are dropped first, since a device may read the host's memory in place.
    devices: OnceLock<Box<Slots>>,
    pub host: OnceLock<HostBuffer>,
    /// The same pixels without denormals, or None if they have none.
    pub flushed: OnceLock<Option<Arc<Storage>>>,
    pub magnitudes: OnceLock<Magnitudes>,
    /// How many placed evaluations have read it.
    pub reads: AtomicU32,
    /// Set for the result of a placed evaluation.
    pub origin: OnceLock<Origin>,
}

impl Storage {
    pub fn on_host(buffer: HostBuffer) -> Storage {
        Storage { host: buffer.into(), ..Storage::default() }
    }

    /// For planning work whose input is not there yet. It must not be read.
    pub fn stand_in() -> Arc<Storage> {
        Arc::new(Storage::on_host(HostBuffer::from_vec::<u8>(Vec::new())))
    }

    pub fn on_device(slot: usize, resident: impl Resident) -> Storage {
        let storage = Storage::default();
        storage.keep(slot, resident);
        storage
    }

    pub fn resident<R: Resident>(&self, slot: usize) -> Option<&R> {
        (&**self.devices.get()?[slot].get()? as &dyn Any).downcast_ref()
    }

    /// Of two copies for one slot, the first stays.
    pub fn keep(&self, slot: usize, resident: impl Resident) {
        self.devices.get_or_init(Box::default)[slot].get_or_init(|| Box::new(resident));
    }

    /// Threads that race here each download, and all use the first copy.
    pub fn host(&self) -> Result<&HostBuffer> {
        if let Some(buffer) = self.host.get() {
            return Ok(buffer);
        }
        // A copy reaches a second device only through the host.
        let resident = self.devices.get().and_then(|slots| slots.iter().find_map(OnceLock::get));
        let buffer = resident.expect("storage has a copy").download()?;
        self.note_fetched();
        Ok(self.host.get_or_init(|| buffer))
    }

    pub fn into_host(self) -> Option<HostBuffer> {
        drop(self.devices);
        self.host.into_inner()
    }

    pub fn count_read(&self) {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.origin.get().inspect(|origin| origin.note_reused());
    }

    /// Something that runs only on the host reads it.
    pub fn note_fetched(&self) {
        self.origin.get().inspect(|origin| origin.note_fetched());
    }

    /// As `Origin::steps`.
    pub fn steps(&self) -> u32 {
        self.origin.get().map_or(0, Origin::steps)
    }
}
