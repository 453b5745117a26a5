//! A rank's part of a stream: the root's items go through a stream on its own devices, and the results go back.

use super::message::{Failure, Header, Message};
use super::transport::Outbox;
use super::{ROOT, message};
use crate::api::{Evaluate, Runtime};
use crate::base::error::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;

/// Why an item failed.
struct Cause(String);

impl From<Error> for Cause {
    fn from(error: Error) -> Cause {
        Cause::of(error)
    }
}

impl Cause {
    fn of(cause: impl Display) -> Cause {
        Cause(cause.to_string())
    }
}

pub(super) struct Worker<'a> {
    pub rank: usize,
    pub call: u64,
    pub inbox: &'a Receiver<Message>,
    pub outbox: &'a Outbox,
    /// Why the root is gone, once it is. It is told only once, and a later call must not wait to hear it again.
    pub parting: &'a OnceCell<Failure>,
}

impl Worker<'_> {
    /// Returns once the root has ended the stream, or this rank cannot go on.
    pub fn serve<T: DeserializeOwned, R: Evaluate, F: FnOnce(R) -> Result<U, E>, U: Serialize, E: Display>(
        &self,
        runtime: Result<Runtime, Error>,
        process: impl FnMut(T) -> Result<(R, F), E>,
    ) -> Result<(), Failure> {
        let runtime = match runtime {
            Ok(runtime) => runtime,
            // Until it has assigned an item, the root may be in an earlier call, and would ignore the cause.
            Err(cause) => {
                return self
                    .next_item(true)
                    .map_or_else(|end| end, |_| Err(self.give_up(Failure::new(self.rank, cause))));
            }
        };
        catch_unwind(AssertUnwindSafe(|| self.run(&runtime, process))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(self.give_up(Failure::new(self.rank, format!("it panicked: {}", text.unwrap_or("no message")))))
        })
    }

    /// Gives the root a value when it asks.
    pub fn answer(&self, value: &impl Serialize) -> Result<(), Failure> {
        let Some((Header::Ask, _)) = self.receive(true)? else {
            return Err(self.give_up(Failure::out_of_step(self.rank)));
        };
        let answer = message::write(self.call, &Header::Answer, value);
        answer.map(|answer| self.send(answer)).map_err(|cause| self.give_up(Failure::new(self.rank, cause)))
    }

    /// The value that the root gives to all.
    pub fn listen<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        match self.receive(true)? {
            Some((Header::Broadcast, message)) => message.body(),
            Some((Header::End(Some(failure)), _)) => Err(failure),
            _ => Err(self.give_up(Failure::out_of_step(self.rank))),
        }
    }

    fn run<T: DeserializeOwned, R: Evaluate, F: FnOnce(R) -> Result<U, E>, U: Serialize, E: Display>(
        &self,
        runtime: &Runtime,
        mut process: impl FnMut(T) -> Result<(R, F), E>,
    ) -> Result<(), Failure> {
        // One for each item in flight; None if the item could not be recorded.
        let finishes = RefCell::new(VecDeque::<Option<F>>::new());
        let ending = RefCell::new(None);
        let mut offered_room = 0;
        let pending = std::iter::from_fn(|| {
            if ending.borrow().is_some() {
                return None;
            }
            // With items in flight, waiting for another would hold up their results.
            let item = self.next_item(finishes.borrow().is_empty()).map_err(|end| ending.replace(Some(end))).ok()??;
            let item = item.body().map_err(|failure| Cause::of(Error::from(failure)));
            let (work, finish) = match item.and_then(|item| process(item).map_err(Cause::of)) {
                Ok((work, finish)) => (Ok(work), Some(finish)),
                Err(cause) => (Err(cause), None),
            };
            finishes.borrow_mut().push_back(finish);
            // One more waits in the inbox, so that the stream is never short of an item.
            if let (Ok(work), room) = (&work, runtime.most_in_flight() + 1)
                && room != offered_room
                && let Ok(plan) = runtime.explain(work)
            {
                self.send_header(&Header::Offer(
                    plan.units.iter().map(|unit| unit.predicted.as_secs_f64()).sum(),
                    room,
                ));
                offered_room = room;
            }
            Some(work)
        });
        for result in runtime.unfused_stream(pending) {
            if ending.borrow().is_some() {
                break;
            }
            let finish = finishes.borrow_mut().pop_front().flatten();
            let result = result.and_then(|work| finish.expect("recorded work has a finish")(work).map_err(Cause::of));
            match result.and_then(|result| Ok(message::write(self.call, &Header::Done(runtime.totals()), &result)?)) {
                Ok(done) => self.send(done),
                Err(Cause(cause)) => self.send_header(&Header::Failed(cause)),
            }
        }
        ending.into_inner().expect("the stream runs dry only at its end")
    }

    /// An error holds the way in which the stream ended.
    fn next_item(&self, waits: bool) -> Result<Option<Message>, Result<(), Failure>> {
        match self.receive(waits).map_err(Err)? {
            None => Ok(None),
            Some((Header::Item, message)) => Ok(Some(message)),
            Some((Header::End(failure), _)) => Err(failure.map_or(Ok(()), Err)),
            Some(_) => Err(Err(self.give_up(Failure::out_of_step(self.rank)))),
        }
    }

    /// The root's next message in this call. None if there is none yet, and this does not wait.
    fn receive(&self, waits: bool) -> Result<Option<(Header, Message)>, Failure> {
        loop {
            let message = if waits { self.inbox.recv().ok() } else { self.inbox.try_recv().ok() };
            let message = match message {
                None if !waits => return Ok(None),
                None => return Err(Failure::left(ROOT)),
                Some(Message { parting: Some(cause), .. }) => return Err(self.parting.get_or_init(|| cause).clone()),
                Some(message) => message,
            };
            if let Some(header) = message.header(self.call)? {
                return Ok(Some((header, message)));
            }
        }
    }

    fn give_up(&self, failure: Failure) -> Failure {
        self.send_header(&failure.report());
        failure
    }

    fn send_header(&self, header: &Header) {
        self.send(message::write_header(self.call, header));
    }

    fn send(&self, bytes: Vec<u8>) {
        let _ = self.outbox.send((ROOT, bytes));
    }
}
