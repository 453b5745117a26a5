//! A stage of any Rust, from `Image::on_host`.

use super::host_threads::HostThreads;
use super::node::{Cell, Recipe, next_order, release};
use crate::api::Image;
use crate::base::cancel;
use crate::base::error::{Result, error};
use crate::base::free_memory::check_room;
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::data::loan::Reading;
use crate::data::storage::Storage;
use crate::kernel::pixel::Element;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::{Arc, Mutex};

/// Takes the input and the zeroed output.
type Function = Box<dyn FnMut(&HostBuffer, &mut HostBuffer) -> Result<()> + Send>;

pub(crate) struct HostStage {
    pub order: u64,
    pub location: &'static Location<'static>,
    /// It is there until the drop.
    pub(super) input: Option<Arc<Cell>>,
    /// Held while the function runs, so that other threads wait for its one run.
    progress: Mutex<Progress>,
}

enum Progress {
    Waiting(Function),
    Ended(Result<()>),
}

impl<T: Element> Image<T> {
    /// A pending stage of any Rust. `function` runs once, on the CPU, when a result first needs it. It gets this
    /// image's pixels and a zeroed output of `shape`, which is then kept. The result has this image's border.
    ///
    /// It runs on the runtime's threads, and rayon's parallel loops inside it use those too.
    ///
    /// If `function` panics, every evaluation that needs it is an [`Error::Fault`](crate::Error::Fault).
    ///
    /// ```
    /// use hcv::prelude::*;
    ///
    /// let row = Image::from_vec([3, 1], vec![9u8, 2, 5])?;
    /// let sorted = row.on_host(row.shape(), |input, output: &mut [u8]| {
    ///     output.copy_from_slice(input);
    ///     output.sort_unstable();
    /// });
    /// assert_eq!(sorted.pixels()?, [2, 5, 9]);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    #[must_use = "nothing runs until the result is evaluated"]
    #[track_caller]
    pub fn on_host<U: Element>(
        &self,
        shape: impl Into<Shape>,
        function: impl FnOnce(&[T], &mut [U]) + Send + 'static,
    ) -> Image<U> {
        let mut function = Some(function);
        self.try_on_host(shape, move |input, output| {
            let function = function.take().expect("only an error brings a second call");
            // It cannot run again, so evaluations inside it must not be cancelled.
            cancel::uncancelled(|| function(input, output));
            Ok(())
        })
    }

    /// As [`on_host`](Self::on_host), for a function that can fail, such as one that calls [`reserve`](crate::reserve).
    /// Its error is the evaluation's. A later evaluation calls it again, with a new zeroed output.
    ///
    /// A long function can stop when it is cancelled, by checking [`CancelToken::current`](crate::CancelToken::current).
    #[must_use = "nothing runs until the result is evaluated"]
    #[track_caller]
    pub fn try_on_host<U: Element>(
        &self,
        shape: impl Into<Shape>,
        mut function: impl FnMut(&[T], &mut [U]) -> Result<()> + Send + 'static,
    ) -> Image<U> {
        let shape = shape.into();
        let location = Location::caller();
        // SAFETY: the input's cell holds `T`s, and the output's `U`s, for which zero bytes are a value.
        let function: Function =
            Box::new(move |input, output| unsafe { function(input.as_slice(), output.as_mut_slice()) });
        let input = Some(Arc::clone(&self.cell));
        let progress = Mutex::new(Progress::Waiting(function));
        let recipe = match shape.checked() {
            Ok(_) => Recipe::Host(Arc::new(HostStage { order: next_order(), location, input, progress })),
            Err(limit) => Recipe::Failed(error!(Limit, "`on_host` at {location}: {limit}")),
        };
        Image::new(Cell::pending(shape, U::TY, recipe), self.border())
    }
}

impl HostStage {
    pub fn input(&self) -> &Arc<Cell> {
        self.input.as_ref().expect("it is there until the drop")
    }

    /// For people to read.
    pub fn needs(&self) -> String {
        format!("`on_host` at {} needs all {} of its input at once", self.location, self.input().shape)
    }

    /// Computes the stage's own cell from the pixels of its input.
    pub fn run(&self, cell: &Cell, input: Arc<Storage>, threads: &HostThreads) -> Result<()> {
        let mut progress = cancel::wait_for_lock(&self.progress)?;
        if let Progress::Ended(ending) = &*progress {
            return ending.clone();
        }
        // Whatever fails up to here leaves the function for another try.
        drop(dense(&input)?);
        input.note_fetched();
        check_room(cell.bytes(), || format!("`on_host` at {} gives all {} at once", self.location, cell.shape))?;
        let mut output = HostBuffer::zeroed(cell.ty, cell.shape.pixels())?;
        let lease = threads.lease()?;
        let Progress::Waiting(mut function) = std::mem::replace(&mut *progress, Progress::Ended(Ok(()))) else {
            unreachable!("it has not ended")
        };
        let (function, outcome) = lease.run(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| function(&*dense(&input)?, &mut output).map(|()| output)));
            (function, outcome)
        });
        match outcome {
            Ok(Ok(output)) => {
                cell.publish(Arc::new(Storage::on_host(output)));
                Ok(())
            }
            Ok(Err(error)) => {
                *progress = Progress::Waiting(function);
                Err(error)
            }
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                let fault = error!(Fault, "`on_host` at {} panicked: {}", self.location, text.unwrap_or("no message"));
                *progress = Progress::Ended(Err(fault.clone()));
                Err(fault)
            }
        }
    }
}

fn dense(input: &Storage) -> Result<Reading<'_>> {
    input.read_if(|pixels| pixels.strided().is_none())
}

impl Drop for HostStage {
    fn drop(&mut self) {
        release(self.input.take().into_iter().collect());
    }
}
