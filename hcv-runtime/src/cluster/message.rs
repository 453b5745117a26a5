//! What the ranks say to each other. The root speaks first in every call, and the others only answer.

use crate::api::runtime::DeviceTotal;
use crate::base::error::{Error, Result, error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::time::{Duration, Instant};

/// MPI counts in an `int`.
const MOST_BYTES: usize = i32::MAX as usize;

/// The start of a message. An item, a result or a value follows it.
#[derive(Serialize, Deserialize)]
pub(super) enum Header {
    Item,
    /// The stream is over, by this failure if there is one.
    End(Option<Failure>),
    Ask,
    /// What the rank's models predict for an item, and how many it can work on.
    Offer(f64, usize),
    /// The result of the rank's oldest item, and what its devices have done so far.
    Done(Vec<DeviceTotal>),
    /// The rank's oldest item failed.
    Failed(String),
    Answer,
    /// The rank cannot go on with this call.
    Broken(String),
    /// The root's value for all ranks.
    Broadcast,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Failure {
    rank: usize,
    cause: String,
}

impl Failure {
    pub fn new(rank: usize, cause: impl Display) -> Failure {
        Failure { rank, cause: cause.to_string() }
    }

    pub fn left(rank: usize) -> Failure {
        Failure::new(rank, "it left the job early")
    }

    pub fn silent(rank: usize, timeout: Duration) -> Failure {
        let seconds = timeout.as_secs();
        Failure::new(rank, format!("it has been silent for {seconds} s; its node or the link to it may be down"))
    }

    pub fn out_of_step(rank: usize) -> Failure {
        Failure::new(rank, "it did not make the same calls on its cluster as the other ranks")
    }

    /// The header by which a rank tells the root of it.
    pub fn report(&self) -> Header {
        Header::Broken(self.cause.clone())
    }
}

impl From<Failure> for Error {
    fn from(Failure { rank, cause }: Failure) -> Error {
        Error::Rank { rank, message: format!("rank {rank}: {cause}") }
    }
}

/// `call` numbers the calls on the cluster, so that what is left over from one that ended early can be ignored.
pub(super) fn write(call: u64, header: &Header, body: &impl Serialize) -> Result<Vec<u8>> {
    match postcard::to_allocvec(&(call, header, body)) {
        Ok(bytes) if bytes.len() <= MOST_BYTES => Ok(bytes),
        Ok(bytes) => Err(error!(Limit, "{} bytes cannot be sent to a rank: the limit is 2 GiB", bytes.len())),
        Err(cause) => Err(error!(Limit, "a value cannot be sent to a rank: {cause}")),
    }
}

pub(super) fn write_header(call: u64, header: &Header) -> Vec<u8> {
    write(call, header, &()).expect("a header is small, and serialises")
}

pub(super) struct Message {
    pub from: usize,
    pub arrived: Instant,
    bytes: Vec<u8>,
    /// A rank's last message has no bytes, and says why it is gone.
    pub parting: Option<Failure>,
}

impl Message {
    pub fn new(from: usize, bytes: Vec<u8>) -> Message {
        Message { from, arrived: Instant::now(), bytes, parting: None }
    }

    pub fn parting(from: usize, cause: Failure) -> Message {
        Message { parting: Some(cause), ..Message::new(from, Vec::new()) }
    }

    /// None if the message belongs to another call.
    pub fn header(&self, call: u64) -> std::result::Result<Option<Header>, Failure> {
        let (own_call, header): (u64, Header) = self.read()?;
        Ok((own_call == call).then_some(header))
    }

    pub fn body<T: DeserializeOwned>(&self) -> std::result::Result<T, Failure> {
        self.read().map(|(_, _, body): (u64, Header, T)| body)
    }

    fn read<T: DeserializeOwned>(&self) -> std::result::Result<T, Failure> {
        postcard::from_bytes(&self.bytes).map_err(|cause| {
            Failure::new(self.from, format!("what it sent cannot be read; does it run the same program? ({cause})"))
        })
    }
}
