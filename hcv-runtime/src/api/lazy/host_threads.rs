//! The threads that host stages run on.
//!
//! Each running stage has a rayon pool to itself. In a shared one, a thread that waits inside a parallel loop takes on
//! other jobs, and one of those may be long, or wait for this very stage. The first pool has all of the runtime's
//! threads, and each further one half as many as the one before, down to one that stands in for its waiting caller.

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::float_mode::in_default_float_mode;
use crate::base::pool::Pool;
use crate::base::sync::lock;
use rayon::ThreadPool;
use std::collections::BTreeSet;
use std::sync::Mutex;

pub(crate) struct HostThreads {
    count: usize,
    /// For each running stage, how often its number of threads was halved.
    ranks: Mutex<BTreeSet<u32>>,
    idle: Pool<ThreadPool>,
}

/// The pool of one stage.
pub(crate) struct Lease<'a> {
    owner: &'a HostThreads,
    rank: u32,
    pool: Option<ThreadPool>,
}

impl HostThreads {
    pub fn new(count: usize) -> HostThreads {
        HostThreads { count, ranks: Mutex::default(), idle: Pool::default() }
    }

    pub fn lease(&self) -> Result<Lease<'_>> {
        let mut ranks = lock(&self.ranks);
        let rank = (0..).find(|&rank| ranks.insert(rank)).expect("some rank is free");
        drop(ranks);
        let mut lease = Lease { owner: self, rank, pool: None };
        let count = self.count.unbounded_shr(rank).max(1);
        let idle = self.idle.take(|pool| pool.current_num_threads() == count);
        lease.pool = Some(idle.map_or_else(|| crate::base::threads::rayon_pool("hcv-host", count), Ok)?);
        Ok(lease)
    }
}

impl Lease<'_> {
    /// The caller sleeps meanwhile. rayon's own ways to wait would have it take on the jobs of the user's pool.
    ///
    /// The job must not panic.
    pub fn run<T: Send + 'static>(self, job: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, receiver) = std::sync::mpsc::channel();
        let pool = self.pool.as_ref().expect("it is there until the drop");
        let context = Context::current();
        pool.spawn(move || _ = sender.send(context.during(|| in_default_float_mode(job))));
        receiver.recv().expect("the job runs to its end")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.take().into_iter().for_each(|pool| self.owner.idle.put(pool, 0));
        lock(&self.owner.ranks).remove(&self.rank);
    }
}
