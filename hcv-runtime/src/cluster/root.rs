//! The root's part of a stream: it assigns the items, and puts the results back in order.

use super::message::{Failure, Header, Message};
use super::scheduler::Scheduler;
use super::transport::Joined;
use super::{Cluster, ROOT, message};
use crate::base::error::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::mpsc::Sender;
use std::time::Instant;

pub(super) struct Results<'a, I, U> {
    cluster: &'a mut Cluster,
    /// None once nothing more is assigned.
    items: Option<I>,
    scheduler: Scheduler,
    /// One for each item that is assigned and not yet yielded. None while it is out.
    places: VecDeque<Option<Result<Message, Failure>>>,
    /// To the thread that works on the root's own share. None once the stream is over.
    own_share: Option<Sender<Message>>,
    _own_thread: Joined,
    result: PhantomData<U>,
}

impl<'a, I, U> Results<'a, I, U> {
    pub fn new(cluster: &'a mut Cluster, items: I, own_share: Sender<Message>, own_thread: Joined) -> Self {
        Results {
            scheduler: Scheduler::new(cluster.ranks()),
            cluster,
            items: Some(items),
            places: VecDeque::new(),
            own_share: Some(own_share),
            _own_thread: own_thread,
            result: PhantomData,
        }
    }

    fn send(&self, rank: usize, bytes: Vec<u8>) {
        match &self.own_share {
            Some(own_share) if rank == ROOT => drop(own_share.send(Message::new(ROOT, bytes))),
            _ => self.cluster.send(rank, bytes),
        }
    }

    fn end(&mut self, failure: Option<Failure>) {
        if self.own_share.is_some() {
            let end = message::write_header(self.cluster.calls, &Header::End(failure));
            (0..self.cluster.ranks()).for_each(|rank| self.send(rank, end.clone()));
            self.own_share = None;
        }
    }

    /// The items before a failure still arrive, so a stream fails at the same place whichever ranks ran it.
    fn accept(&mut self, message: Message) -> Result<(), Failure> {
        let rank = message.from;
        let arrived = message.arrived;
        let result = match self.cluster.open(&message)? {
            None => return Ok(()),
            Some(Header::Offer(seconds, room)) => {
                self.scheduler.offer(rank, seconds, room);
                return Ok(());
            }
            Some(Header::Done(totals)) => {
                self.cluster.totals[rank] = totals;
                Ok(message)
            }
            Some(Header::Failed(cause)) => {
                self.items = None;
                Err(Failure::new(rank, cause))
            }
            Some(_) => return Err(Failure::out_of_step(rank)),
        };
        let place = self.scheduler.receive(rank, arrived).ok_or_else(|| Failure::out_of_step(rank))?;
        self.places[place] = Some(result);
        Ok(())
    }
}

impl<T: Serialize, E: Display, I: Iterator<Item = Result<T, E>>, U: DeserializeOwned> Results<'_, I, U> {
    /// False if there is no item, or no rank should have it yet.
    fn assign(&mut self) -> bool {
        let Some(items) = &mut self.items else { return false };
        let Some(rank) = self.scheduler.choose(items.size_hint().1) else { return false };
        let write = |item: Result<T, E>| {
            let item = item.map_err(|cause| Failure::new(ROOT, cause))?;
            message::write(self.cluster.calls, &Header::Item, &item).map_err(|cause| Failure::new(ROOT, cause))
        };
        match items.next().map(write) {
            Some(Ok(bytes)) => {
                self.scheduler.assign(rank, Instant::now());
                self.places.push_back(None);
                self.send(rank, bytes);
            }
            last => {
                self.items = None;
                self.places.extend(last.and_then(Result::err).map(|failure| Some(Err(failure))));
            }
        }
        true
    }

    fn advance(&mut self) -> Result<Option<U>, Failure> {
        loop {
            while let Ok(message) = self.cluster.transport.inbox.try_recv() {
                self.accept(message)?;
            }
            if let Some(cause) = self.cluster.departure() {
                return Err(cause);
            }
            // Taking turns keeps the ranks fed behind a slow reader, and results flowing behind a slow source. The
            // rest of the window is for late items: behind a slow reader it would only fill with results.
            let is_backed_up = self.places.front().is_some_and(Option::is_some) && self.scheduler.is_well_ahead();
            let has_sent = !is_backed_up && self.assign();
            if let Some(result) = self.places.pop_front_if(|place| place.is_some()).flatten() {
                self.scheduler.take();
                return result?.body().map(Some);
            }
            if self.places.is_empty() && self.items.is_none() {
                return Ok(None);
            }
            if !has_sent {
                self.accept(self.cluster.wait()?)?;
            }
        }
    }
}

impl<T: Serialize, E: Display, I: Iterator<Item = Result<T, E>>, U: DeserializeOwned> Iterator for Results<'_, I, U> {
    type Item = Result<U, Error>;

    fn next(&mut self) -> Option<Result<U, Error>> {
        self.own_share.as_ref()?;
        let next = self.advance();
        if !matches!(next, Ok(Some(_))) {
            self.end(next.as_ref().err().cloned());
        }
        next.map_err(Error::from).transpose()
    }
}

impl<I, U> Drop for Results<'_, I, U> {
    fn drop(&mut self) {
        self.end(None);
    }
}
