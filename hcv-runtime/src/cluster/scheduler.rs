//! Which rank gets a stream's next item. It knows nothing of MPI, and is told the time.

use std::collections::VecDeque;
use std::time::Instant;

/// The most items that are out or wait for their turn, as a multiple of what the ranks have room for.
const WINDOW_PER_ROOM: usize = 3;
/// An item must be expected back before the other ranks are this far through the window. The rest is for
/// items that are late, since the ranks stall at its end.
const WINDOW_AHEAD: f64 = 0.5;
/// The weight that earlier timings keep at each new one.
const DECAY: f64 = 0.875;
/// A rank that is passed over may have met a passing load. It is tried again after this many times its time.
const RETRIAL_AFTER: f64 = 16.0;

struct Assignment {
    item: usize,
    sent_at: Instant,
    /// The items that the rank then held, with this one.
    queued: usize,
    /// Items that are assigned before a rank's first result wait for its devices to start and build.
    is_timed: bool,
}

#[derive(Default)]
struct Rank {
    predicted: Option<f64>,
    /// Fading sums of the items' times away, and of the queues that they joined. By Little's law their ratio is the
    /// time between results, however the rank overlaps its items.
    away: f64,
    queued: f64,
    room: usize,
    held: VecDeque<Assignment>,
    is_warm: bool,
    last_item: usize,
}

impl Rank {
    fn measured(&self) -> Option<f64> {
        (self.queued > 0.0).then(|| self.away / self.queued)
    }
}

pub(super) struct Scheduler {
    ranks: Vec<Rank>,
    assigned: usize,
    taken: usize,
}

impl Scheduler {
    pub fn new(ranks: usize) -> Scheduler {
        Scheduler { ranks: (0..ranks).map(|_| Rank { room: 1, ..Rank::default() }).collect(), assigned: 0, taken: 0 }
    }

    /// The rank for the next item, or None to wait for a result. `left` is the most items that are still to be assigned.
    pub fn choose(&self, left: Option<usize>) -> Option<usize> {
        // A rank's models need an item to see the pipeline.
        if self.assigned < self.ranks.len() {
            return Some(self.assigned);
        }
        let window = WINDOW_PER_ROOM * self.room();
        if self.assigned - self.taken >= window {
            return None;
        }
        let intervals = self.intervals();
        let rate: f64 = intervals.iter().map(|(_, seconds)| 1.0 / seconds).sum();
        let held: usize = self.ranks.iter().map(|rank| rank.held.len()).sum();
        let until_end = left.map_or(f64::INFINITY, |left| left.saturating_add(held) as f64 / rate);
        let deadline = until_end.min(WINDOW_AHEAD * window as f64 / rate);

        let is_due_a_retrial = |&&(index, seconds): &&(usize, f64)| {
            let rank = &self.ranks[index];
            let idle = (self.assigned - rank.last_item) as f64 / rate;
            rank.held.is_empty() && seconds <= until_end && idle >= RETRIAL_AFTER * seconds
        };
        if let Some(&(index, _)) = intervals.iter().find(is_due_a_retrial) {
            return Some(index);
        }
        let finishes =
            intervals.iter().map(|&(index, seconds)| (index, (self.ranks[index].held.len() + 1) as f64 * seconds));
        let earliest = finishes.clone().map(|(_, finish)| finish).reduce(f64::min)?;
        let has_room = |index: usize| self.ranks[index].held.len() < self.ranks[index].room;
        let takers = finishes.filter(|&(index, finish)| has_room(index) && finish <= deadline.max(earliest));
        takers.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    fn room(&self) -> usize {
        self.ranks.iter().map(|rank| rank.room).sum()
    }

    /// Whether the items that are out or wait for their turn would fill the ranks.
    pub fn is_well_ahead(&self) -> bool {
        self.assigned - self.taken >= self.room()
    }

    /// The seconds between results, for each rank that has made an offer.
    fn intervals(&self) -> Vec<(usize, f64)> {
        // The models see kernels alone, and not the reading, sending and finishing that the timed ranks have shown.
        let both = self.ranks.iter().filter_map(|rank| rank.measured().zip(rank.predicted));
        let correction = both.map(|(measured, predicted)| measured / predicted).reduce(f64::min).unwrap_or(1.0);
        let interval = |rank: &Rank| rank.measured().or(rank.predicted.map(|predicted| correction * predicted));
        self.ranks.iter().enumerate().filter_map(|(index, rank)| Some((index, interval(rank)?))).collect()
    }

    pub fn assign(&mut self, index: usize, now: Instant) {
        let rank = &mut self.ranks[index];
        if rank.held.is_empty() {
            // Timings from before a pause say little of the load now.
            (rank.away, rank.queued) = (rank.away / RETRIAL_AFTER, rank.queued / RETRIAL_AFTER);
        }
        let queued = rank.held.len() + 1;
        rank.held.push_back(Assignment { item: self.assigned, sent_at: now, queued, is_timed: rank.is_warm });
        rank.last_item = self.assigned;
        self.assigned += 1;
    }

    /// What a rank's models predict for one item, and how many items it can work on now.
    pub fn offer(&mut self, index: usize, seconds: f64, room: usize) {
        (self.ranks[index].predicted, self.ranks[index].room) = (Some(seconds.max(1e-9)), room);
    }

    /// A rank has returned its oldest item. Gives that item's place among those that are not yet taken.
    pub fn receive(&mut self, index: usize, now: Instant) -> Option<usize> {
        let rank = &mut self.ranks[index];
        let assignment = rank.held.pop_front()?;
        if assignment.is_timed {
            rank.away = DECAY * rank.away + now.duration_since(assignment.sent_at).as_secs_f64().max(1e-9);
            rank.queued = DECAY * rank.queued + assignment.queued as f64;
        }
        rank.is_warm = true;
        Some(assignment.item - self.taken)
    }

    /// The oldest result has gone to the caller.
    pub fn take(&mut self) {
        self.taken += 1;
    }
}

#[cfg(test)]
mod tests;
