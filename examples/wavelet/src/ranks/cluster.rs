//! The ranks of an MPI job.

use crate::Result;
use hcv::{Cluster, Evaluate, Share};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Ranks(Cluster);

impl Ranks {
    pub fn join() -> Result<Ranks> {
        Ok(Ranks(Cluster::join()?))
    }

    pub fn is_root(&self) -> bool {
        self.0.rank() == 0
    }

    /// Tells the root whether every rank has this value.
    pub fn agree<T: PartialEq + Serialize + DeserializeOwned>(&mut self, value: T) -> Result<bool> {
        Ok(self.0.gather(value)?.windows(2).all(|pair| pair[0] == pair[1]))
    }

    pub fn stream<
        T: Serialize + DeserializeOwned,
        R: Evaluate,
        F: FnOnce(R) -> Result<U>,
        U: Serialize + DeserializeOwned,
    >(
        &mut self,
        jobs: impl IntoIterator<Item = Result<T>>,
        process: impl FnMut(T) -> Result<(R, F)> + Send + 'static,
    ) -> impl Iterator<Item = Result<U>> {
        self.0.try_stream(jobs, process).map(|result| Ok(result?))
    }

    pub fn shares(&self) -> Vec<Share> {
        self.0.shares()
    }
}
