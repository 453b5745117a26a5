//! Evaluates a sequence of frames, several at a time, so that uploads, kernels and the caller's own work overlap.

use super::{Runtime, Target};
use crate::api::Evaluate;
use crate::api::lazy::collect::Evaluation;
use crate::base::cancel::CancelToken;
use crate::base::context::Context;
use crate::base::error::{Error, error};
use crate::base::sync::lock;
use crate::plan::frames::FrameOrder;
use crate::plan::{Planner, frames};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

/// With three frames on a device, one can upload and one can run while the third waits for its turn.
const EVALUATORS_PER_DEVICE: usize = 3;

/// [`Runtime::stream`] on the global runtime.
///
/// ```
/// use hcv::prelude::*;
///
/// #[mapreduce(sum)]
/// fn total(v: u8) -> u32 {
///     v as u32
/// }
///
/// let frames = (1..=3).map(|level| Image::from_fn([4, 4], |_, _, _| level));
/// for (sum, expected) in hcv::stream(frames, |frame| total::apply(&frame)).zip([16, 32, 48]) {
///     assert_eq!(sum?.get()?, expected);
/// }
/// # Ok::<(), hcv::Error>(())
/// ```
pub fn stream<I: IntoIterator, R: Evaluate>(
    frames: I,
    mut process: impl FnMut(I::Item) -> R,
) -> impl Iterator<Item = Result<R, Error>> {
    try_stream(frames, move |frame| Ok(process(frame)))
}

/// [`Runtime::try_stream`] on the global runtime.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let frames = [vec![0, 1], vec![2], vec![3, 4]];
/// let results = hcv::try_stream(frames, |pixels| Image::from_vec([2, 1], pixels).map(|frame| invert::apply(&frame)));
/// assert_eq!(Vec::from_iter(results.map(|result| result.is_ok())), [true, false, true]);
/// ```
pub fn try_stream<I: IntoIterator, R: Evaluate, E: From<Error>>(
    frames: I,
    process: impl FnMut(I::Item) -> Result<R, E>,
) -> impl Iterator<Item = Result<R, E>> {
    Stream::new(Runtime::global().cloned(), until_cancelled(frames.into_iter().map(process)))
}

impl Runtime {
    /// Calls `process` once for each frame, in order, on the caller's thread, and yields what it returns, evaluated.
    ///
    /// A bounded number of frames is in flight. A frame that fails gives an error in its place, and the stream goes on.
    ///
    /// A stream that is made inside [`CancelToken::run`] obeys that token. Once it is cancelled, the stream takes no more
    /// frames, and ends with an error after those in flight.
    pub fn stream<I: IntoIterator, R: Evaluate, F: FnMut(I::Item) -> R>(
        &self,
        frames: I,
        mut process: F,
    ) -> impl Iterator<Item = Result<R, Error>> + use<I, R, F> {
        self.try_stream(frames, move |frame| Ok(process(frame)))
    }

    /// As [`stream`](Self::stream), for a `process` that can fail.
    pub fn try_stream<I: IntoIterator, R: Evaluate, E: From<Error>, F: FnMut(I::Item) -> Result<R, E>>(
        &self,
        frames: I,
        process: F,
    ) -> impl Iterator<Item = Result<R, E>> + use<I, R, E, F> {
        self.unfused_stream(until_cancelled(frames.into_iter().map(process)))
    }

    /// While frames are in flight, a None from `pending` means only that the next is not there yet.
    pub(crate) fn unfused_stream<P: Iterator<Item = Result<R, E>>, R: Evaluate, E: From<Error>>(
        &self,
        pending: P,
    ) -> impl Iterator<Item = Result<R, E>> + use<P, R, E> {
        Stream::new(Ok(self.clone()), pending)
    }

    pub(crate) fn most_in_flight(&self) -> usize {
        // Each further device needs room for frames that finish while an earlier one is still on a slower device.
        4 + (self.planners().len() - 1) * EVALUATORS_PER_DEVICE * 3
    }
}

/// Once this thread's token is cancelled, an error takes the place of all further frames, which may never end.
fn until_cancelled<R, E: From<Error>>(
    pending: impl Iterator<Item = Result<R, E>>,
) -> impl Iterator<Item = Result<R, E>> {
    let token = CancelToken::current();
    let mut pending = Some(pending);
    std::iter::from_fn(move || {
        let mut rest = pending.take()?;
        if let Err(cancelled) = token.check() {
            return Some(Err(cancelled.into()));
        }
        rest.next().inspect(|_| pending = Some(rest))
    })
}

type Done = Result<(), Error>;

struct Job {
    evaluation: Evaluation,
    number: u64,
    /// Its results will be read on the host.
    wants_host: bool,
    done: Sender<Done>,
}

/// Threads that evaluate frames. Dropping them waits for the frames in flight.
struct Evaluators {
    runtime: Runtime,
    /// It has the token of the thread that made the stream.
    context: Context,
    jobs: Option<Sender<Job>>,
    queue: Arc<Mutex<Receiver<Job>>>,
    threads: Vec<JoinHandle<()>>,
    order: Arc<FrameOrder>,
    submitted: u64,
    /// The device's count when the stream began.
    downloads: u64,
}

impl Evaluators {
    fn new(runtime: Runtime) -> Evaluators {
        crate::base::exit::prepare_this_thread();
        let (jobs, queue) = channel::<Job>();
        Evaluators {
            downloads: runtime.planner().backend.activity().downloads,
            context: Context::current().with_budget(&runtime.0.budget),
            runtime,
            jobs: Some(jobs),
            queue: Arc::new(Mutex::new(queue)),
            threads: Vec::new(),
            order: Arc::default(),
            submitted: 0,
        }
    }

    /// How many threads there should be. It grows when a GPU is opened. Threads that evaluate on the CPU do the
    /// computing themselves, so the runtime's `threads` bounds them.
    fn wanted(&self) -> usize {
        let most =
            |planner: &Planner| if planner.backend.traits().runs_rust { self.runtime.threads() } else { usize::MAX };
        self.runtime.planners().into_iter().map(|planner| EVALUATORS_PER_DEVICE.min(most(planner))).sum()
    }

    fn submit(&mut self, evaluation: Evaluation, done: Sender<Done>) -> Result<(), Error> {
        while self.threads.len() < self.wanted() {
            let runtime = self.runtime.clone();
            let queue = Arc::clone(&self.queue);
            let order = Arc::clone(&self.order);
            let context = self.context.clone();
            self.threads.push(crate::base::threads::spawn("hcv-stream", move || {
                while let Ok(Job { evaluation, number, wants_host, done }) = { lock(&queue).recv() } {
                    let frame = Some(frames::Frame { order: &order, number });
                    // The run drops its references first, so the consumer can take the pixels without a copy.
                    let run = || context.clone().during(|| runtime.run(evaluation, wants_host, frame));
                    let outcome = catch_unwind(AssertUnwindSafe(run));
                    // After a panic the frame gets no answer, and this thread lives on for the next.
                    let _ = outcome.map(|outcome| done.send(outcome));
                }
            })?);
        }
        // Once the consumer has read a result, the next ones are fetched ahead of it. `Auto` counts on that from the start.
        let is_read = self.runtime.planner().backend.activity().downloads > self.downloads;
        let wants_host = is_read || matches!(self.runtime.0.target, Target::Any(_));
        self.submitted += 1;
        let job = Job { evaluation, number: self.submitted, wants_host, done };
        self.jobs.as_ref().expect("it is there until the drop").send(job).expect("this holds the receiver");
        Ok(())
    }
}

impl Drop for Evaluators {
    fn drop(&mut self) {
        self.jobs = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

struct Frame<R, E> {
    result: Result<R, E>,
    done: Option<Receiver<Done>>,
}

impl<R, E: From<Error>> Frame<R, E> {
    fn wait(&mut self) {
        let outcome = self
            .done
            .take()
            .map(|done| done.recv().unwrap_or_else(|_| Err(error!(Device, "a stream's thread panicked"))));
        if let Some(Err(error)) = outcome {
            self.result = Err(error.into());
        }
    }
}

struct Stream<P, R, E> {
    pending: P,
    in_flight: VecDeque<Frame<R, E>>,
    evaluators: Result<Evaluators, Error>,
}

impl<P: Iterator<Item = Result<R, E>>, R: Evaluate, E: From<Error>> Stream<P, R, E> {
    fn new(runtime: Result<Runtime, Error>, pending: P) -> Stream<P, R, E> {
        let evaluators = runtime.map(Evaluators::new);
        Stream { pending, in_flight: VecDeque::new(), evaluators }
    }

    fn submit(&mut self, result: &R) -> Result<Receiver<Done>, Error> {
        let mut evaluation = Evaluation::collect(&result.hcv_cells())?;
        if evaluation.revisits() {
            // This frame needs work of an earlier one. Waiting for that frame saves computing the work twice.
            self.in_flight.iter_mut().for_each(Frame::wait);
            evaluation = Evaluation::collect(&result.hcv_cells())?;
        }
        evaluation.mark_visited();
        let (done, receiver) = channel();
        self.evaluators.as_mut().map_err(|error| error.clone())?.submit(evaluation, done)?;
        Ok(receiver)
    }
}

impl<P: Iterator<Item = Result<R, E>>, R: Evaluate, E: From<Error>> Iterator for Stream<P, R, E> {
    type Item = Result<R, E>;

    fn next(&mut self) -> Option<Result<R, E>> {
        let most = self.evaluators.as_ref().map_or(1, |evaluators| evaluators.runtime.most_in_flight());
        while self.in_flight.len() < most
            && let Some(result) = self.pending.next()
        {
            let frame = match result.as_ref().ok().map(|result| self.submit(result)).transpose() {
                Ok(done) => Frame { result, done },
                Err(error) => Frame { result: Err(error.into()), done: None },
            };
            self.in_flight.push_back(frame);
        }
        let mut frame = self.in_flight.pop_front()?;
        frame.wait();
        Some(frame.result)
    }
}
