//! What the ranks say to each other. The root speaks first in every call, and the others only answer.

use crate::api::runtime::Tally;
use crate::base::error::{Error, Result, error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::time::Instant;

/// MPI counts in an `int`.
const MOST_BYTES: usize = i32::MAX as usize;

/// The head of a letter. An item, a result or an answer follows it.
#[derive(Serialize, Deserialize)]
pub(super) enum Note {
    Item,
    /// The stream is over, by this failure if there is one.
    End(Option<Failure>),
    Ask,
    /// What the rank's models predict for an item, and how many it can work on.
    Offer(f64, usize),
    /// The result of the rank's oldest item, and what its devices have done so far.
    Done(Vec<Tally>),
    /// The rank's oldest item failed.
    Failed(String),
    Answer,
    /// The rank cannot go on with this call.
    Broken(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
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

    pub fn out_of_step(rank: usize) -> Failure {
        Failure::new(rank, "it did not make the same calls on its cluster as the other ranks")
    }

    /// The note by which a rank tells the root of it.
    pub fn report(&self) -> Note {
        Note::Broken(self.cause.clone())
    }
}

impl From<Failure> for Error {
    fn from(Failure { rank, cause }: Failure) -> Error {
        Error::Rank { rank, message: format!("rank {rank}: {cause}") }
    }
}

/// `call` numbers the calls on the cluster, so that what is left over from one that ended early can be ignored.
pub(super) fn write(call: u64, note: &Note, body: &impl Serialize) -> Result<Vec<u8>> {
    match postcard::to_allocvec(&(call, note, body)) {
        Ok(bytes) if bytes.len() <= MOST_BYTES => Ok(bytes),
        Ok(bytes) => Err(error!(Limit, "{} bytes cannot be sent to a rank: the limit is 2 GiB", bytes.len())),
        Err(cause) => Err(error!(Limit, "a value cannot be sent to a rank: {cause}")),
    }
}

pub(super) fn write_note(call: u64, note: &Note) -> Vec<u8> {
    write(call, note, &()).expect("a note is small, and serialises")
}

pub(super) struct Letter {
    pub from: usize,
    pub arrived: Instant,
    /// A rank's last letter is empty.
    pub bytes: Vec<u8>,
}

impl Letter {
    pub fn new(from: usize, bytes: Vec<u8>) -> Letter {
        Letter { from, arrived: Instant::now(), bytes }
    }

    pub fn is_farewell(&self) -> bool {
        self.bytes.is_empty()
    }

    /// None if the letter belongs to another call.
    pub fn note(&self, call: u64) -> std::result::Result<Option<Note>, Failure> {
        let (own_call, note): (u64, Note) = self.read()?;
        Ok((own_call == call).then_some(note))
    }

    pub fn body<T: DeserializeOwned>(&self) -> std::result::Result<T, Failure> {
        self.read().map(|(_, _, body): (u64, Note, T)| body)
    }

    fn read<T: DeserializeOwned>(&self) -> std::result::Result<T, Failure> {
        postcard::from_bytes(&self.bytes).map_err(|cause| {
            Failure::new(self.from, format!("what it sent cannot be read; does it run the same program? ({cause})"))
        })
    }
}
