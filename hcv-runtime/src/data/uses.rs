//! What became of the results of repeated work, which tells where the next ones will be needed.

use crate::base::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Each result counts this much less than the next one, so that a program's later habits take over.
const DECAY: f64 = 0.95;

/// The results that one buffer of a graph has given.
#[derive(Default)]
pub(crate) struct Uses(Mutex<Counts>);

#[derive(Clone, Copy, Default)]
struct Counts {
    made: f64,
    /// How many were needed on the host, and how many a later evaluation read.
    fetched: f64,
    reused: f64,
    /// That of the latest result.
    generation: u32,
    /// How many results in a row have each had a later generation than the one before, now and in the loop before.
    steps: u32,
    earlier_steps: u32,
}

/// Ties one result to the others of its kind.
pub(crate) struct Origin {
    uses: Arc<Uses>,
    /// How many evaluations in a row have each built on the one before to make it.
    generation: u32,
    is_fetched: AtomicBool,
    is_reused: AtomicBool,
}

impl Uses {
    pub fn add(self: &Arc<Uses>, generation: u32) -> Origin {
        let mut counts = lock(&self.0);
        counts.made = DECAY * counts.made + 1.0;
        counts.fetched *= DECAY;
        counts.reused *= DECAY;
        if generation > counts.generation && counts.generation > 0 {
            counts.steps = counts.steps.saturating_add(1);
        } else {
            counts.earlier_steps = std::mem::take(&mut counts.steps);
        }
        counts.generation = generation;
        Origin { uses: Arc::clone(self), generation, is_fetched: false.into(), is_reused: false.into() }
    }

    /// The chance that the next one is needed on the host. One that nothing is known to read is taken to be.
    pub fn fetched_share(&self) -> f64 {
        let Counts { made, fetched, reused, .. } = *lock(&self.0);
        // The latest has had no time to be read, and one reuse is no habit.
        if reused >= (0.5 * made).max(1.5) { (fetched / made).min(1.0) } else { 1.0 }
    }

    /// Whether they mostly go on to later evaluations, and nowhere else.
    pub fn are_carried(&self) -> bool {
        self.fetched_share() < 0.5
    }

    /// How many steps the loop that carries them is expected to take, if it starts again.
    pub fn usual_steps(&self) -> u32 {
        let Counts { steps, earlier_steps, .. } = *lock(&self.0);
        steps.max(earlier_steps)
    }
}

impl Origin {
    pub fn note_fetched(&self) {
        if !self.is_fetched.swap(true, Ordering::Relaxed) {
            lock(&self.uses.0).fetched += 1.0;
        }
    }

    pub fn note_reused(&self) {
        if !self.is_reused.swap(true, Ordering::Relaxed) {
            lock(&self.uses.0).reused += 1.0;
        }
    }

    /// The steps so far of the loop that carries it. It is 0 if it has been on the host for the user's sake.
    pub fn steps(&self) -> u32 {
        if self.uses.are_carried() { self.generation } else { 0 }
    }
}
