//! Computed pixels, wherever they are.

use super::host::HostBuffer;
use super::loan::{Loan, Reading};
use super::magnitudes::Magnitudes;
use super::ty::Ty;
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

    /// # Safety
    /// `to` is an image of this one's shape and type, which nothing else uses.
    unsafe fn download_to(&self, to: &HostBuffer) -> Result<()>;
}

/// One entry for each buffer of a graph or a unit, set for those that are computed.
///
/// The entry of a result may be set beforehand to its [destination](Storage::destination).
pub(crate) type Buffers = Vec<Option<Arc<Storage>>>;

type Slots = [OnceLock<Box<dyn Resident>>; MOST_DEVICES];

/// At least one copy is there. Others are made when they are needed, and then kept.
#[derive(Default)]
pub(crate) struct Storage {
    /// They are dropped first, since a device may read the host's memory in place.
    devices: OnceLock<Box<Slots>>,
    pub host: OnceLock<HostBuffer>,
    /// The caller's own pixels, which `host` is a copy of if it is set.
    loan: Option<Arc<Loan>>,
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

    pub fn on_loan(loan: Arc<Loan>) -> Storage {
        Storage { loan: Some(loan), ..Storage::default() }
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

    /// Whether the host can read it without a download.
    pub fn is_on_host(&self) -> bool {
        self.host.get().is_some() || self.loan.is_some()
    }

    /// Whether [`read`](Self::read) may give rows with gaps.
    pub fn is_strided(&self) -> bool {
        let is_lent_strided = || self.loan.as_ref().is_some_and(|loan| loan.is_strided());
        self.host.get().map_or_else(is_lent_strided, |host| host.strided().is_some())
    }

    /// The memory of the caller's that a result is to be written to, if this is that.
    pub fn destination(&self) -> Option<HostBuffer> {
        self.host.get()?.alias()
    }

    /// Pixels that live as long as the storage does, so borrowed ones are copied.
    ///
    /// Threads that race here each download, and all use the first copy.
    pub fn host(&self) -> Result<&HostBuffer> {
        if let Some(buffer) = self.host.get() {
            return Ok(buffer);
        }
        // A copy reaches a second device only through the host.
        let buffer = self.loan.as_ref().map_or_else(|| self.any_resident().download(), |loan| loan.copy());
        match buffer {
            Ok(buffer) => {
                self.note_fetched();
                Ok(self.host.get_or_init(|| buffer))
            }
            // A scope may have left its copy and ended since the look above.
            Err(error) => self.host.get().ok_or(error),
        }
    }

    /// The pixels on the host, where they are.
    pub fn read(&self) -> Result<Reading<'_>> {
        self.read_if(|_| true)
    }

    /// As `read`, but borrowed pixels that do not suit are copied.
    pub fn read_if(&self, suits: impl FnOnce(&HostBuffer) -> bool) -> Result<Reading<'_>> {
        let lent = self.loan.as_ref().filter(|_| self.host.get().is_none()).and_then(|loan| loan.read());
        lent.filter(|pixels| suits(pixels)).map_or_else(|| self.host().map(Reading::owned), Ok)
    }

    /// Copies or downloads the pixels, unless they were computed there.
    ///
    /// # Safety
    /// `to` is an image of this one's shape and of this type, which nothing else uses.
    pub unsafe fn write_to(&self, to: &HostBuffer, ty: &Ty) -> Result<()> {
        self.note_fetched();
        if !self.is_on_host() {
            // SAFETY: as the caller promises.
            return unsafe { self.any_resident().download_to(to) };
        }
        let pixels = self.read()?;
        if pixels.as_ptr() != to.as_ptr() {
            // SAFETY: as the caller promises.
            unsafe { to.copy_from(&pixels, ty) };
        }
        Ok(())
    }

    fn any_resident(&self) -> &dyn Resident {
        let resident = self.devices.get().and_then(|slots| slots.iter().find_map(OnceLock::get));
        &**resident.expect("storage has a copy")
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
