//! Lets a stream time a few of its frames, which otherwise always overlap.
//!
//! A timed frame waits for the earlier frames on its device, and the later ones wait for it. No frame waits for a later
//! one or for other work, so each result arrives at least as soon as it would if the frames ran one by one.

use super::Planner;
use crate::base::sync::lock;
use std::sync::{Condvar, Mutex, PoisonError};

/// After this many timed runs in a row were disturbed all the same, the stream lets all its frames overlap.
const MOST_DISTURBED: usize = 16;

/// The runs of one stream.
#[derive(Default)]
pub(crate) struct FrameOrder {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    runs: Vec<Run>,
    disturbed: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Run {
    frame: u64,
    /// The address of its planner.
    device: usize,
    is_timed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub order: &'a FrameOrder,
    pub number: u64,
}

/// A frame's run on one device.
pub(crate) struct FrameTurn<'a> {
    order: &'a FrameOrder,
    run: Run,
    pub was_disturbed: bool,
}

impl<'a> Frame<'a> {
    pub fn wait_for_turn(self, planner: &Planner, wants_timing: bool) -> FrameTurn<'a> {
        let mut state = lock(&self.order.state);
        let is_timed = wants_timing && state.disturbed < MOST_DISTURBED;
        let run = Run { frame: self.number, device: std::ptr::from_ref(planner).addr(), is_timed };
        state.runs.push(run);
        let goes_first =
            |other: &Run| other.device == run.device && other.frame < run.frame && (is_timed || other.is_timed);
        let waited = self.order.changed.wait_while(state, |state| state.runs.iter().any(goes_first));
        drop(waited.unwrap_or_else(PoisonError::into_inner));
        FrameTurn { order: self.order, run, was_disturbed: false }
    }
}

impl Drop for FrameTurn<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.order.state);
        state.runs.retain(|other| *other != self.run);
        if self.run.is_timed {
            state.disturbed = if self.was_disturbed { state.disturbed + 1 } else { 0 };
        }
        self.order.changed.notify_all();
    }
}
