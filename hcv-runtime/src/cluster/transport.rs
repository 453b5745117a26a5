//! Starts and ends MPI, on a thread of its own.

use super::message::Message;
use super::poller::Poller;
use super::silence;
use crate::base::error::{Result, error};
use mpi::traits::Communicator;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// Takes a rank and the bytes for it.
pub(super) type Outbox = Sender<(usize, Vec<u8>)>;

/// Dropping it bids the other ranks farewell, waits for theirs, and ends MPI.
pub(super) struct Transport {
    pub rank: usize,
    pub ranks: usize,
    pub inbox: Receiver<Message>,
    pub outbox: Outbox,
    /// After `outbox`, whose drop ends the thread.
    _ending: Ending,
}

/// Waits for its thread when it is dropped.
pub(super) struct Joined(Option<JoinHandle<()>>);

impl Joined {
    pub fn spawn(name: &str, job: impl FnOnce() + Send + 'static) -> Result<Joined> {
        Ok(Joined(Some(crate::base::threads::spawn(name, job)?)))
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// The end of MPI is a barrier with no heartbeats, so the wait for it has a limit.
struct Ending {
    thread: Joined,
    /// It gets a message when all ranks have left, and is disconnected when MPI has ended.
    steps: Receiver<()>,
    timeout: Duration,
}

impl Drop for Ending {
    fn drop(&mut self) {
        let _ = self.steps.recv();
        if self.steps.recv_timeout(self.timeout) == Err(RecvTimeoutError::Timeout) {
            self.thread.0 = None;
        }
    }
}

impl Transport {
    pub fn open() -> Result<Transport> {
        let timeout = silence::timeout()?;
        let (outbox, outgoing) = channel();
        let (incoming, inbox) = channel();
        let (tell_place, place) = channel();
        let (tell_step, steps) = channel();
        let thread = Joined::spawn("hcv-mpi", move || {
            let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else { return };
            let world = universe.world();
            let _ = tell_place.send((world.rank() as usize, world.size() as usize));
            let is_complete = Poller::new(world, timeout, incoming).work(&outgoing);
            let _ = tell_step.send(());
            // A lost rank would never reach the barrier. The launcher takes an exit without it for a failure.
            if is_complete { drop(universe) } else { std::mem::forget(universe) }
        })?;
        let (rank, ranks) =
            place.recv().map_err(|_| error!(Setting, "MPI was started before: a process joins a cluster only once"))?;
        Ok(Transport { rank, ranks, inbox, outbox, _ending: Ending { thread, steps, timeout } })
    }
}
