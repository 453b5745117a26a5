//! Streams over the ranks of an MPI job.

mod message;
mod pixels;
mod poller;
mod root;
mod scheduler;
mod silence;
mod transport;
mod worker;

use crate::api::runtime::DeviceTotal;
use crate::api::{Evaluate, Runtime, Share};
use crate::base::error::Error;
use message::{Failure, Header, Message};
use root::Results;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::OnceCell;
use std::convert::Infallible;
use std::fmt::{self, Display};
use std::sync::mpsc::channel;
use transport::{Joined, Transport};
use worker::Worker;

const ROOT: usize = 0;

/// This process's place in an MPI job. It needs the cargo feature `mpi`.
///
/// Every rank runs the same program, and makes the same calls to [`stream`](Self::stream), its two other forms,
/// [`gather`](Self::gather) and [`broadcast`](Self::broadcast) in the same order. Rank 0, the root, supplies the items
/// and gets the results. Dropping the cluster leaves the job, and waits for the other ranks to leave.
///
/// The ranks exchange heartbeats in the background. One that is silent for `HCV_RANK_TIMEOUT` seconds, 60 by default, is
/// lost, and no call waits for it any longer. A rank that is only busy is never silent.
///
/// Items and results are `serde` values of up to 2 GiB each. Their format does not describe itself, so untagged enums,
/// `flatten` and `serde_json::Value` are errors.
///
/// ```
/// use hcv::prelude::*;
///
/// #[mapreduce(sum)]
/// fn total(v: u8) -> u32 {
///     v as u32
/// }
///
/// let mut cluster = hcv::Cluster::join()?;
/// let frames = (1..=3).map(|level| Image::from_fn([4, 4], |_, _, _| level));
/// for (sum, expected) in cluster.stream(frames, |frame: Image<u8>| total::apply(&frame)).zip([16, 32, 48]) {
///     assert_eq!(sum?.get()?, expected); // on the root, in order
/// }
/// # Ok::<(), hcv::Error>(())
/// ```
pub struct Cluster {
    transport: Transport,
    /// None for the global one.
    runtime: Option<Runtime>,
    calls: u64,
    /// The ranks that are gone and why, in the order in which that was heard.
    departed: Vec<(usize, Failure)>,
    /// By rank, as of its last result.
    totals: Vec<Vec<DeviceTotal>>,
}

impl Cluster {
    /// Starts MPI. Without `mpirun`, this process is a cluster of one.
    ///
    /// # Errors
    /// [`Error::Setting`] if this process has started MPI before, or `HCV_RANK_TIMEOUT` is no number from 2.
    pub fn join() -> Result<Cluster, Error> {
        let transport = Transport::open()?;
        Ok(Cluster {
            totals: vec![Vec::new(); transport.ranks],
            transport,
            runtime: None,
            calls: 0,
            departed: Vec::new(),
        })
    }

    /// Runs this rank's work on `runtime`, in place of the global one.
    #[must_use]
    pub fn with_runtime(self, runtime: Runtime) -> Cluster {
        Cluster { runtime: Some(runtime), ..self }
    }

    /// This process's number. The root's is 0.
    #[must_use]
    pub fn rank(&self) -> usize {
        self.transport.rank
    }

    /// How many processes the job has.
    #[must_use]
    pub fn ranks(&self) -> usize {
        self.transport.ranks
    }

    /// Sends the root's items to all ranks, its own included, and yields what `process` makes of them, evaluated, in
    /// order.
    ///
    /// `process` is called once for each item, on whichever rank gets it, and on the root from a thread of its own.
    /// The other ranks ignore their `items`, work within this call until the root's stream ends, and yield no results.
    ///
    /// The first item that fails ends the stream: the root yields the results before it, and then every rank yields
    /// the same [`Error::Rank`]. A rank that panics, leaves the job or is lost ends it at once.
    pub fn stream<I, R, P>(
        &mut self,
        items: I,
        mut process: P,
    ) -> impl Iterator<Item = Result<R, Error>> + use<'_, I, R, P>
    where
        I: IntoIterator<Item: Serialize + DeserializeOwned>,
        R: Evaluate + Serialize + DeserializeOwned,
        P: FnMut(I::Item) -> R + Send + 'static,
    {
        self.try_stream(items, move |item| Ok::<_, Infallible>(process(item)))
    }

    /// As [`stream`](Self::stream), for a `process` that can fail. Its error arrives as the text of an [`Error::Rank`].
    pub fn try_stream<I, R, E, P>(
        &mut self,
        items: I,
        mut process: P,
    ) -> impl Iterator<Item = Result<R, Error>> + use<'_, I, R, E, P>
    where
        I: IntoIterator<Item: Serialize + DeserializeOwned>,
        R: Evaluate + Serialize + DeserializeOwned,
        P: FnMut(I::Item) -> Result<R, E> + Send + 'static,
        E: Display,
    {
        self.try_stream_then(items.into_iter().map(Ok::<_, E>), move |item| Ok((process(item)?, Ok)))
    }

    /// As [`try_stream`](Self::try_stream), for items that can fail too, and for results that are finished where they
    /// were computed.
    ///
    /// `process` gives the pending work and a function. The same rank calls that function with the work once it is
    /// evaluated, and only what it returns goes to the root. `Ok` sends the work as it is.
    pub fn try_stream_then<I, T, P, R, F, U, E>(
        &mut self,
        items: I,
        process: P,
    ) -> impl Iterator<Item = Result<U, Error>> + use<'_, I, T, P, R, F, U, E>
    where
        I: IntoIterator<Item = Result<T, E>>,
        T: Serialize + DeserializeOwned,
        P: FnMut(T) -> Result<(R, F), E> + Send + 'static,
        R: Evaluate,
        F: FnOnce(R) -> Result<U, E>,
        U: Serialize + DeserializeOwned,
        E: Display,
    {
        self.calls += 1;
        let runtime = self.runtime.clone().map_or_else(|| crate::api::Runtime::global().cloned(), Ok);
        let results = if self.rank() == ROOT {
            let call = self.calls;
            let outbox = self.transport.outbox.clone();
            let (own_share, inbox) = channel();
            let worker = move || {
                let worker = Worker { rank: ROOT, call, inbox: &inbox, outbox: &outbox, parting: &OnceCell::new() };
                drop(worker.serve(runtime, process));
            };
            Joined::spawn("hcv-rank", worker)
                .map(|thread| Some(Results::new(self, items.into_iter(), own_share, thread)))
        } else {
            self.as_worker(|worker| worker.serve(runtime, process)).map(|()| None)
        };
        let error = results.as_ref().err().cloned();
        results.into_iter().flatten().flatten().chain(error.map(Err))
    }

    /// Gives the root each rank's value, in the order of the ranks. The others get none.
    ///
    /// # Errors
    /// [`Error::Rank`] if a rank has left the job, is lost, or made another call.
    pub fn gather<T: Serialize + DeserializeOwned>(&mut self, value: T) -> Result<Vec<T>, Error> {
        self.calls += 1;
        if self.rank() != ROOT {
            return self.as_worker(|worker| worker.answer(&value)).map(|()| Vec::new());
        }
        (ROOT + 1..self.ranks()).for_each(|rank| self.send(rank, message::write_header(self.calls, &Header::Ask)));
        let mut values = Vec::from_iter((0..self.ranks()).map(|_| None));
        values[ROOT] = Some(value);
        while values.iter().any(Option::is_none) {
            if let Some((_, cause)) = self.departed.iter().find(|(rank, _)| values[*rank].is_none()) {
                return Err(cause.clone().into());
            }
            let message = self.wait()?;
            if self.open(&message)?.is_some() {
                values[message.from] = Some(message.body()?);
            }
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// Gives every rank the root's value. The others' own values are ignored, and the root does not wait for them.
    ///
    /// ```
    /// let mut cluster = hcv::Cluster::join()?;
    /// let level = (cluster.rank() == 0).then(|| 0.25);
    /// assert_eq!(cluster.broadcast(level)?, Some(0.25)); // on every rank
    /// # Ok::<(), hcv::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Rank`] if the value cannot be sent, or the root has left the job, is lost, or made another call.
    pub fn broadcast<T: Serialize + DeserializeOwned>(&mut self, value: T) -> Result<T, Error> {
        self.calls += 1;
        if self.rank() != ROOT {
            return self.as_worker(|worker| worker.listen());
        }
        let written = message::write(self.calls, &Header::Broadcast, &value).map_err(|cause| Failure::new(ROOT, cause));
        let refusal = |failure| message::write_header(self.calls, &Header::End(Some(failure)));
        (ROOT + 1..self.ranks()).for_each(|rank| self.send(rank, written.clone().unwrap_or_else(refusal)));
        Ok(written.map(|_| value)?)
    }

    /// On the root: the share of each device of each rank, in all that their runtimes had evaluated by their last
    /// results. The others get none.
    #[must_use]
    pub fn shares(&self) -> Vec<Share> {
        Share::of(&self.totals)
    }

    fn as_worker<T>(&mut self, work: impl FnOnce(Worker) -> Result<T, Failure>) -> Result<T, Error> {
        if let Some(cause) = self.departure() {
            return Err(cause.into());
        }
        let (Transport { rank, inbox, outbox, .. }, parting) = (&self.transport, OnceCell::new());
        let outcome = work(Worker { rank: *rank, call: self.calls, inbox, outbox, parting: &parting });
        self.departed.extend(parting.into_inner().map(|cause| (ROOT, cause)));
        Ok(outcome?)
    }

    /// The first, since the others may have left because of it.
    fn departure(&self) -> Option<Failure> {
        self.departed.first().map(|(_, cause)| cause.clone())
    }

    fn send(&self, rank: usize, bytes: Vec<u8>) {
        let _ = self.transport.outbox.send((rank, bytes));
    }

    fn wait(&self) -> Result<Message, Failure> {
        self.transport.inbox.recv().map_err(|_| Failure::new(self.rank(), "its thread for MPI has ended"))
    }

    /// The header in a message to the root. None for a parting, and for a message of an earlier call.
    fn open(&mut self, message: &Message) -> Result<Option<Header>, Failure> {
        if let Some(cause) = &message.parting {
            self.departed.push((message.from, cause.clone()));
            return Ok(None);
        }
        match message.header(self.calls)? {
            Some(Header::Broken(cause)) => Err(Failure::new(message.from, cause)),
            header => Ok(header),
        }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cluster(rank {} of {})", self.rank(), self.ranks())
    }
}
