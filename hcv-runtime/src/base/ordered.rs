//! Makes items on several threads, and takes them in order on the caller's.

use super::error::Error;
use super::sync::lock;
use super::threads::spawn_scoped;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};

/// At most twice as many items as threads are made and not yet taken. The error is that of the first item with one.
pub fn make_in_order<R: Send, E: From<Error> + Send>(
    name: &str,
    threads: usize,
    count: usize,
    make: impl Fn(usize) -> Result<R, E> + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    if count == 1 {
        return take(make(0)?);
    }
    let (jobs, queue) = channel::<(usize, Sender<Result<R, E>>)>();
    let (queue, has_ended) = (Mutex::new(queue), AtomicBool::new(false));
    let work = || {
        while let Ok((index, answer)) = { lock(&queue).recv() }
            && !has_ended.load(Relaxed)
        {
            _ = answer.send(make(index));
        }
    };
    std::thread::scope(|scope| {
        // The threads end once this is dropped, also by a panic.
        let jobs = jobs;
        let workers = (0..threads.min(count)).map(|_| spawn_scoped(scope, name, 0, work));
        let workers = workers.collect::<Result<Vec<_>, _>>()?;
        let mut answers = VecDeque::new();
        let mut outcome = Ok(());
        for index in 0..count {
            for later in index + answers.len()..count.min(index + 2 * threads) {
                let (answer, awaited) = channel();
                jobs.send((later, answer)).expect("the queue outlives the scope");
                answers.push_back(awaited);
            }
            // Only a thread that has panicked gives no answer.
            let Some(Ok(item)) = answers.pop_front().map(|awaited| awaited.recv()) else { break };
            outcome = item.and_then(&mut take);
            if outcome.is_err() {
                break;
            }
        }
        has_ended.store(true, Relaxed);
        drop(jobs);
        let panic = workers.into_iter().find_map(|worker| worker.join().err());
        panic.map_or(outcome, |panic| std::panic::resume_unwind(panic))
    })
}
