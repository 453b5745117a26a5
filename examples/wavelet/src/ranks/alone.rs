//! One process, in the place of a cluster.

use crate::Result;
use hcv::{Evaluate, Runtime, Share};
use std::sync::mpsc::channel;

pub struct Ranks(&'static Runtime);

impl Ranks {
    pub fn join() -> Result<Ranks> {
        Ok(Ranks(Runtime::global()?))
    }

    pub fn is_root(&self) -> bool {
        true
    }

    pub fn agree<T>(&mut self, _: T) -> Result<bool> {
        Ok(true)
    }

    /// The caller stops at the first error.
    pub fn stream<T, R: Evaluate, F: FnOnce(R) -> Result<U>, U>(
        &mut self,
        jobs: impl IntoIterator<Item = Result<T>>,
        mut process: impl FnMut(T) -> Result<(R, F)>,
    ) -> impl Iterator<Item = Result<U>> {
        let (queue, finishes) = channel();
        let results = self.0.try_stream(jobs, move |job| -> Result<R> {
            let (work, finish) = process(job?)?;
            let _ = queue.send(finish);
            Ok(work)
        });
        results.map(move |work| work.and_then(|work| finishes.recv()?(work)))
    }

    pub fn shares(&self) -> Vec<Share> {
        self.0.shares()
    }
}
