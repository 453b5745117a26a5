//! The one thread that calls MPI. Every blocking call of MPI spins, so this makes none, and sleeps between its tests.
//!
//! It also sends the heartbeats, so they go on however long the rank works on an item.

use super::ROOT;
use super::message::{Failure, Message};
use super::silence::{BEAT, Silence};
use mpi::Tag;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// The thread sleeps for a quarter of the time since the last message, within these bounds.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);
/// A large message moves only while both ends call MPI.
const LONGEST_SLEEP_IN_A_TRANSFER: Duration = Duration::from_micros(100);

/// Only this tag has bytes.
const CONTENT: Tag = 0;
const HEARTBEAT: Tag = 1;
/// The rank makes no more calls.
const FAREWELL: Tag = 2;
/// The last message between two ranks. The root sends it once all have left, and they answer in kind.
const CLOSE: Tag = 3;
/// The same in a job that has lost a rank.
const ABANDON: Tag = 4;

/// A request that owns its buffer. If it is dropped before it is complete, both stay with MPI.
struct Transfer {
    peer: usize,
    tag: Tag,
    /// None once it is complete.
    request: Option<ManuallyDrop<Request<'static, [u8], StaticScope>>>,
    buffer: NonNull<[u8]>,
}

impl Transfer {
    fn start(
        peer: usize,
        tag: Tag,
        bytes: Vec<u8>,
        start: impl FnOnce(&'static mut [u8]) -> Request<'static, [u8]>,
    ) -> Transfer {
        let mut buffer = NonNull::from(Box::leak(bytes.into_boxed_slice()));
        // SAFETY: the buffer is leaked until `into_bytes`, and only the request uses it meanwhile.
        let request = start(unsafe { buffer.as_mut() });
        Transfer { peer, tag, request: Some(ManuallyDrop::new(request)), buffer }
    }

    fn is_complete(&mut self) -> bool {
        let unfinished = self.request.take().and_then(|request| ManuallyDrop::into_inner(request).test().err());
        self.request = unfinished.map(ManuallyDrop::new);
        self.request.is_none()
    }

    fn into_bytes(self) -> Vec<u8> {
        assert!(self.request.is_none());
        // SAFETY: it came from a box, and the request that borrowed it is gone.
        unsafe { Box::from_raw(self.buffer.as_ptr()) }.into_vec()
    }
}

#[derive(Default)]
struct Peer {
    silence: Silence,
    has_left: bool,
    has_closed: bool,
}

pub(super) struct Poller {
    world: SimpleCommunicator,
    timeout: Duration,
    /// The root's are all other ranks, and theirs is the root. One that is lost is taken out.
    peers: BTreeMap<usize, Peer>,
    is_abandoned: bool,
    has_closed: bool,
    sending: Vec<Transfer>,
    /// In the order in which they were matched.
    receiving: VecDeque<Transfer>,
    incoming: Sender<Message>,
    last_message: Instant,
    last_beat: Instant,
}

impl Poller {
    pub fn new(world: SimpleCommunicator, timeout: Duration, incoming: Sender<Message>) -> Poller {
        let peers = if world.rank() as usize == ROOT { ROOT + 1..world.size() as usize } else { ROOT..ROOT + 1 };
        Poller {
            world,
            timeout,
            peers: peers.map(|rank| (rank, Peer::default())).collect(),
            is_abandoned: false,
            has_closed: false,
            sending: Vec::new(),
            receiving: VecDeque::new(),
            incoming,
            last_message: Instant::now(),
            last_beat: Instant::now(),
        }
    }

    /// Works until `outgoing` ends and all ranks have left. It gives false if the job has lost a rank.
    pub fn work(mut self, outgoing: &Receiver<(usize, Vec<u8>)>) -> bool {
        let rank = self.world.rank() as usize;
        loop {
            match outgoing.recv_timeout(self.poll()) {
                Ok((to, bytes)) if to == rank => drop(self.incoming.send(Message::new(to, bytes))),
                Ok((to, bytes)) => self.send(to, CONTENT, bytes),
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.last_message = Instant::now();
        }
        self.signal(FAREWELL);
        self.wait_for(|_, peer| if rank == ROOT { peer.has_left } else { peer.has_closed });
        self.signal(if self.is_abandoned { ABANDON } else { CLOSE });
        self.has_closed = true;
        self.wait_for(|poller, peer| peer.has_closed && poller.sending.is_empty());
        !self.is_abandoned
    }

    fn wait_for(&mut self, is_ready: impl Fn(&Poller, &Peer) -> bool) {
        while !self.peers.values().all(|peer| is_ready(self, peer)) {
            std::thread::sleep(self.poll());
        }
    }

    fn signal(&mut self, tag: Tag) {
        Vec::from_iter(self.peers.keys().copied()).into_iter().for_each(|peer| self.send(peer, tag, Vec::new()));
    }

    fn send(&mut self, to: usize, tag: Tag, bytes: Vec<u8>) {
        if self.peers.contains_key(&to) {
            let process = self.world.process_at_rank(to as i32);
            let start = |bytes: &'static mut [u8]| process.immediate_send_with_tag(StaticScope, &*bytes, tag);
            self.sending.push(Transfer::start(to, tag, bytes, start));
        }
    }

    fn deliver(&mut self, transfer: Transfer) {
        let (from, tag, bytes) = (transfer.peer, transfer.tag, transfer.into_bytes());
        let Some(peer) = self.peers.get_mut(&from) else { return };
        peer.silence.end();
        // No one reads the inbox of a cluster that is being dropped.
        match tag {
            HEARTBEAT => return,
            CONTENT => drop(self.incoming.send(Message::new(from, bytes))),
            FAREWELL => {
                peer.has_left = true;
                let _ = self.incoming.send(Message::parting(from, Failure::left(from)));
            }
            _ => {
                peer.has_closed = true;
                self.is_abandoned |= tag == ABANDON;
            }
        }
        self.last_message = Instant::now();
    }

    fn beat(&mut self) {
        self.last_beat = Instant::now();
        if !self.has_closed {
            self.signal(HEARTBEAT);
        }
        let mut arriving = BTreeMap::<usize, usize>::new();
        self.receiving.iter().for_each(|transfer| *arriving.entry(transfer.peer).or_default() += transfer.buffer.len());
        let is_lost = |rank: &usize, peer: &mut Peer| {
            peer.silence.outlasts(self.timeout, arriving.get(rank).copied().unwrap_or(0))
        };
        for (rank, _) in self.peers.extract_if(.., is_lost) {
            self.is_abandoned = true;
            self.sending.retain(|transfer| transfer.peer != rank);
            self.receiving.retain(|transfer| transfer.peer != rank);
            let _ = self.incoming.send(Message::parting(rank, Failure::silent(rank, self.timeout)));
        }
    }

    /// Moves every transfer on, and gives the time until it should do so again.
    fn poll(&mut self) -> Duration {
        // A probe that finds nothing takes in what has arrived, for the next probe to find.
        let probe = || self.world.any_process().immediate_matched_probe();
        while let Some((message, status)) = probe().or_else(probe) {
            let (from, room) = (status.source_rank() as usize, status.count(u8::equivalent_datatype()) as usize);
            let start = |room| message.immediate_matched_receive_into(StaticScope, room);
            let transfer = Transfer::start(from, status.tag(), vec![0; room], start);
            // A lost rank stays lost, even if its link comes back.
            if let Some(peer) = self.peers.get_mut(&from) {
                peer.silence.end();
                self.receiving.push_back(transfer);
            }
        }
        while let Some(transfer) = self.receiving.pop_front_if(Transfer::is_complete) {
            self.deliver(transfer);
        }
        if self.last_beat.elapsed() >= BEAT {
            self.beat();
        }
        self.sending.extract_if(.., Transfer::is_complete).for_each(|sent| drop(sent.into_bytes()));
        let is_transferring = !self.sending.is_empty() || !self.receiving.is_empty();
        let longest = if is_transferring { LONGEST_SLEEP_IN_A_TRANSFER } else { LONGEST_SLEEP };
        (self.last_message.elapsed() / 4).clamp(SHORTEST_SLEEP, longest)
    }
}
