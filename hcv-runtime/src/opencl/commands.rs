//! Commands in one queue, with the memory that they may still be using.

use super::driver::{Queue, Rows};
use super::memory::{Channel, DeviceBuffer, Memory, Pooled};
use crate::base::error::Result;
use crate::data::storage::Storage;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub type SharedBuffer = Arc<Pooled<DeviceBuffer>>;

/// The channel is first, so that its drop waits for the queue before any memory goes back to a pool.
pub struct Commands {
    pub channel: Pooled<Channel>,
    pub memory: Arc<Memory>,
    buffers: Vec<SharedBuffer>,
    /// Values and images on the host that are still to be read.
    values: Vec<Arc<Storage>>,
    /// A kernel that has been launched since the last wait may have set the fault flag.
    pub may_fault: bool,
}

impl Commands {
    pub fn new(memory: &Arc<Memory>, is_timed: bool) -> Result<Commands> {
        let (buffers, values) = Default::default();
        Ok(Commands {
            channel: memory.channel_for(is_timed)?,
            memory: Arc::clone(memory),
            buffers,
            values,
            may_fault: false,
        })
    }

    pub fn queue(&self) -> &Queue {
        &self.channel.queue
    }

    /// The queue runs in order, so a buffer that only earlier commands need can serve again at once.
    pub fn buffer(&mut self, bytes: usize) -> Result<SharedBuffer> {
        let spare = self.buffers.iter().find(|buffer| Arc::strong_count(buffer) == 1 && buffer.suits(bytes));
        let buffer = spare.cloned().map_or_else(|| self.memory.buffer(bytes).map(Arc::new), Ok)?;
        self.hold(&buffer);
        Ok(buffer)
    }

    pub fn hold(&mut self, buffer: &SharedBuffer) {
        if !self.buffers.iter().any(|held| Arc::ptr_eq(held, buffer)) {
            self.buffers.push(Arc::clone(buffer));
        }
    }

    pub fn hold_value(&mut self, value: &Arc<Storage>) {
        self.values.push(Arc::clone(value));
    }

    /// Keeps the channel from being used again, since its fault flag may be set.
    pub fn spoil(&self) {
        self.channel.is_spoilt.store(true, Ordering::Relaxed);
    }

    /// Waits for all commands. True if a kernel faulted.
    pub fn finish(&mut self) -> Result<bool> {
        let has_faulted = self.wait().inspect_err(|_| self.spoil())?;
        self.buffers.clear();
        self.values.clear();
        self.may_fault = false;
        Ok(has_faulted)
    }

    fn wait(&self) -> Result<bool> {
        let Channel { queue, fault_flag, mailbox, .. } = &*self.channel;
        if self.may_fault {
            // SAFETY: the mailbox lives as long as the queue.
            unsafe { queue.read(fault_flag, Rows::flat(4), mailbox.first.as_ptr()) }?;
        }
        queue.finish()?;
        // SAFETY: the flag has arrived.
        let has_faulted = self.may_fault && unsafe { mailbox.first.cast::<u32>().read() } != 0;
        if has_faulted {
            queue.fill(fault_flag, 0, 4)?;
        }
        Ok(has_faulted)
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        if self.may_fault {
            self.spoil();
        }
    }
}
