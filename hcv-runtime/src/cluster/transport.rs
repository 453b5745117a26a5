//! The one thread that calls MPI. Every blocking call of MPI spins, so this makes none, and sleeps between its tests.

use super::ROOT;
use super::message::Message;
use crate::base::error::{Result, error};
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The thread sleeps for a quarter of the time since the last message, within these bounds.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);
/// A large message moves only while both ends call MPI.
const LONGEST_SLEEP_IN_A_TRANSFER: Duration = Duration::from_micros(100);

/// Takes a rank and the bytes for it.
pub(super) type Outbox = Sender<(usize, Vec<u8>)>;

/// Dropping it bids the other ranks farewell, waits for theirs, and ends MPI.
pub(super) struct Transport {
    pub rank: usize,
    pub ranks: usize,
    pub inbox: Receiver<Message>,
    pub outbox: Outbox,
    /// After `outbox`, whose drop ends the thread.
    _thread: Joined,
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

impl Transport {
    pub fn open() -> Result<Transport> {
        let (outbox, outgoing) = channel();
        let (incoming, inbox) = channel();
        let (tell_place, place) = channel();
        let thread = Joined::spawn("hcv-mpi", move || {
            let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else { return };
            let world = universe.world();
            let _ = tell_place.send((world.rank() as usize, world.size() as usize));
            Poller { world, sending: Vec::new(), receiving: VecDeque::new(), incoming, farewells: 0 }.work(&outgoing);
        })?;
        let (rank, ranks) =
            place.recv().map_err(|_| error!(Setting, "MPI was started before: a process joins a cluster only once"))?;
        Ok(Transport { rank, ranks, inbox, outbox, _thread: thread })
    }
}

/// A request that owns its buffer.
struct Transfer {
    /// None once it is complete.
    request: Option<Request<'static, [u8], StaticScope>>,
    buffer: NonNull<[u8]>,
}

impl Transfer {
    fn start(bytes: Vec<u8>, start: impl FnOnce(&'static mut [u8]) -> Request<'static, [u8]>) -> Transfer {
        let mut buffer = NonNull::from(Box::leak(bytes.into_boxed_slice()));
        // SAFETY: the buffer is leaked until `into_bytes`, and only the request uses it meanwhile.
        Transfer { request: Some(start(unsafe { buffer.as_mut() })), buffer }
    }

    fn is_complete(&mut self) -> bool {
        self.request = self.request.take().and_then(|request| request.test().err());
        self.request.is_none()
    }

    fn into_bytes(self) -> Vec<u8> {
        assert!(self.request.is_none());
        // SAFETY: it came from a box, and the request that borrowed it is gone.
        unsafe { Box::from_raw(self.buffer.as_ptr()) }.into_vec()
    }
}

struct Poller {
    world: SimpleCommunicator,
    sending: Vec<Transfer>,
    /// With their senders, in the order in which they were matched.
    receiving: VecDeque<(usize, Transfer)>,
    incoming: Sender<Message>,
    farewells: usize,
}

impl Poller {
    fn work(&mut self, outgoing: &Receiver<(usize, Vec<u8>)>) {
        let mut last_message = Instant::now();
        loop {
            match outgoing.recv_timeout(self.poll(&mut last_message)) {
                Ok((to, bytes)) => self.send(to, bytes),
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            last_message = Instant::now();
        }
        // A farewell is the last message between two ranks, so after these MPI has nothing left to deliver.
        let peers =
            if self.world.rank() as usize == ROOT { ROOT + 1..self.world.size() as usize } else { ROOT..ROOT + 1 };
        peers.clone().for_each(|peer| self.send(peer, Vec::new()));
        while self.farewells < peers.len() || !self.sending.is_empty() {
            std::thread::sleep(self.poll(&mut last_message));
        }
    }

    fn send(&mut self, to: usize, bytes: Vec<u8>) {
        if to == self.world.rank() as usize {
            return self.deliver(Message::new(to, bytes));
        }
        let process = self.world.process_at_rank(to as i32);
        self.sending.push(Transfer::start(bytes, |bytes| process.immediate_send(StaticScope, &*bytes)));
    }

    fn deliver(&mut self, message: Message) {
        self.farewells += usize::from(message.is_farewell());
        // No one reads the inbox of a cluster that is being dropped.
        let _ = self.incoming.send(message);
    }

    /// Moves every transfer on, and gives the time until it should do so again.
    fn poll(&mut self, last_message: &mut Instant) -> Duration {
        // A probe that finds nothing takes in what has arrived, for the next probe to find.
        let probe = || self.world.any_process().immediate_matched_probe();
        while let Some((message, status)) = probe().or_else(probe) {
            let room = vec![0; status.count(u8::equivalent_datatype()) as usize];
            let transfer = Transfer::start(room, |room| message.immediate_matched_receive_into(StaticScope, room));
            self.receiving.push_back((status.source_rank() as usize, transfer));
        }
        while let Some((from, transfer)) = self.receiving.pop_front_if(|(_, transfer)| transfer.is_complete()) {
            self.deliver(Message::new(from, transfer.into_bytes()));
            *last_message = Instant::now();
        }
        self.sending.extract_if(.., Transfer::is_complete).for_each(|sent| drop(sent.into_bytes()));
        let is_transferring = !self.sending.is_empty() || !self.receiving.is_empty();
        let longest = if is_transferring { LONGEST_SLEEP_IN_A_TRANSFER } else { LONGEST_SLEEP };
        (last_message.elapsed() / 4).clamp(SHORTEST_SLEEP, longest)
    }
}
