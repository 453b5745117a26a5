//! Computed pixels, wherever they are.

use super::host::HostBuffer;
use crate::error::Result;
use std::any::Any;
use std::sync::OnceLock;

/// A copy of an image in a device's memory.
pub(crate) trait Resident: Any + Send + Sync {
    fn download(&self) -> Result<HostBuffer>;
}

/// At least one copy is there. The other is made when it is needed, and then kept.
#[derive(Default)]
pub(crate) struct Storage {
    pub host: OnceLock<HostBuffer>,
    pub device: OnceLock<Box<dyn Resident>>,
}

impl Storage {
    pub fn on_host(buffer: HostBuffer) -> Storage {
        Storage { host: buffer.into(), device: OnceLock::new() }
    }

    pub fn on_device(resident: impl Resident) -> Storage {
        Storage { host: OnceLock::new(), device: (Box::new(resident) as Box<dyn Resident>).into() }
    }

    /// Threads that race here each download, and all use the first copy.
    pub fn host(&self) -> Result<&HostBuffer> {
        if let Some(buffer) = self.host.get() {
            return Ok(buffer);
        }
        let buffer = self.device.get().expect("storage has a copy").download()?;
        Ok(self.host.get_or_init(|| buffer))
    }
}
