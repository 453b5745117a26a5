//! Who does the work: the ranks of an MPI job, or this process alone.

use crate::{Error, Result};
use hcv::{Evaluate, Runtime, Share};
use std::sync::mpsc::channel;

/// What can go to another rank.
#[cfg(feature = "mpi")]
pub trait Sent: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "mpi")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Sent for T {}
#[cfg(not(feature = "mpi"))]
pub use std::marker::Sized as Sent;

pub enum Ranks {
    Alone(&'static Runtime),
    #[cfg(feature = "mpi")]
    Job(hcv::Cluster),
}

impl Ranks {
    /// MPI starts only under a launcher: by itself it would start a daemon for a job of one.
    pub fn join() -> Result<Ranks> {
        match app_support::launched_rank() {
            #[cfg(feature = "mpi")]
            Some(_) => Ok(Ranks::Job(hcv::Cluster::join()?)),
            #[cfg(not(feature = "mpi"))]
            Some(rank) if rank != "0" => Err(format!("rank {rank}: wavelet was built without `--features mpi`").into()),
            _ => Ok(Ranks::Alone(Runtime::global()?)),
        }
    }

    pub fn is_root(&self) -> bool {
        match self {
            Ranks::Alone(_) => true,
            #[cfg(feature = "mpi")]
            Ranks::Job(cluster) => cluster.rank() == 0,
        }
    }

    /// Gives the root each rank's value.
    pub fn gather<T: Sent>(&mut self, value: T) -> Result<Vec<T>> {
        match self {
            Ranks::Alone(_) => Ok(vec![value]),
            #[cfg(feature = "mpi")]
            Ranks::Job(cluster) => Ok(cluster.gather(value)?),
        }
    }

    /// A rank that cannot run fails the job at once, even one too short to give it a group.
    pub fn check_runtimes(&mut self) -> Result {
        let causes = self.gather(Runtime::global().err().map(|cause| cause.to_string()))?;
        let failure = causes.into_iter().enumerate().find_map(|(rank, cause)| Some(format!("rank {rank}: {}", cause?)));
        failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// `process` gives a job's pending work, and what finishes it. The caller stops at the first error.
    pub fn stream<'a, T: Sent + 'a, R: Evaluate + 'a, F: FnOnce(R) -> Result<U> + 'a, U: Sent + 'a>(
        &'a mut self,
        jobs: impl Iterator<Item = Result<T>> + 'a,
        mut process: impl FnMut(T) -> Result<(R, F)> + Send + 'static,
    ) -> Box<dyn Iterator<Item = Result<U>> + 'a> {
        match self {
            Ranks::Alone(_) => {
                let (queue, finishes) = channel();
                let results = app_support::try_stream(jobs, move |job| -> Result<R> {
                    let (work, finish) = process(job?)?;
                    let _ = queue.send(finish);
                    Ok(work)
                });
                Box::new(results.map(move |work| work.and_then(|work| finishes.recv()?(work))))
            }
            #[cfg(feature = "mpi")]
            Ranks::Job(cluster) => Box::new(cluster.try_stream_then(jobs, process).map(|result| Ok(result?))),
        }
    }

    pub fn shares(&self) -> Vec<Share> {
        match self {
            Ranks::Alone(runtime) => runtime.shares(),
            #[cfg(feature = "mpi")]
            Ranks::Job(cluster) => cluster.shares(),
        }
    }

    /// In a job, an error of the root's own names it too.
    pub fn with_rank(&self, error: Error) -> Error {
        let names_one = error.to_string().starts_with("rank ");
        if names_one || matches!(self, Ranks::Alone(_)) { error } else { format!("rank 0: {error}").into() }
    }
}
