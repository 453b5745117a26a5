//! Counts a loop from a few of its trips.
//!
//! A `for` with known bounds is sampled at evenly spaced counters, so an inner loop may depend on the outer one. Any
//! other loop runs for a while, and the rest is extrapolated from how a comparison's operands approach each other.

use super::value::{CALL, TRIP, Value};
use super::walk::{Exit, Frame, Walk};
use super::{Census, Count};
use crate::kernel::ir::{self, Op, Stmt, Trips, Var};

/// The trips that are walked, for the outermost loop and for those inside it.
const SAMPLES: [usize; 3] = [9, 9, 2];
const WALKED_TRIPS: [usize; 3] = [12, 4, 3];
/// After this many statements, the first trip of a loop stands for all.
const MOST_SAMPLED_STEPS: usize = 8000;
/// The guess for a loop whose end nothing tells.
const USUAL_TRIPS: f64 = 8.0;
/// Longer loops with constant bounds are not unrolled, if any of the function's loops stays.
const LONGEST_UNROLLED: f64 = 16.0;

/// A loop under way, with what was true before its first trip.
struct Loop {
    body: &'static [Stmt],
    latch: &'static [Stmt],
    stays: bool,
    census: Census,
    assigned: usize,
    exits: usize,
    gaps: usize,
}

/// The counter of a `for` and its last value.
fn counter(latch: &[Stmt]) -> Option<(Var, Var)> {
    match *latch {
        [Stmt::Let(_, ir::Value::Binary(Op::Eq, counter, last)), Stmt::If { .. }, .., Stmt::Assign(target, _)] => {
            (target == counter).then_some((counter, last))
        }
        _ => None,
    }
}

/// A loop's trips, from the gaps in the last three of those that are done. None if no gap closes.
fn extrapolated([first, second, third]: &[Vec<(Var, f64)>; 3], done: f64) -> Option<f64> {
    let same = first.iter().zip(second).zip(third).filter(|((a, b), c)| a.0 == b.0 && b.0 == c.0 && c.1 < b.1);
    let trips = same.map(|((a, b), c)| match (a.1 - b.1) / (b.1 - c.1) {
        0.99..1.01 => done + (c.1 / (b.1 - c.1) - 1.0).max(0.0),
        // A value that doubles or halves soon ends its loop.
        _ => 2.0 * done,
    });
    trips.reduce(f64::min)
}

impl Walk<'_> {
    pub fn repeat(&mut self, frame: &mut Frame, body: &'static [Stmt], latch: &'static [Stmt], trips: Trips) -> Exit {
        let bounds = counter(latch).map(|(counter, last)| (counter, frame.get(counter), frame.get(last)));
        let is_short = bounds.as_ref().is_some_and(|(_, first, last)| {
            let distance = first.number().zip(last.number()).map(|(first, last)| (last - first).abs());
            first.causes | last.causes == 0 && distance.is_some_and(|distance| distance < LONGEST_UNROLLED)
        });
        let stays = !is_short && (trips == Trips::Open || frame.code.tally.has_loops);
        let (assigned, exits, gaps) = (frame.assigned.len(), frame.exits.len(), frame.gaps.len());
        let own = Loop { body, latch, stays, census: self.census, assigned, exits, gaps };
        let level = self.depth.min(SAMPLES.len() - 1);
        self.depth += 1;
        let exit = match bounds {
            Some((counter, first, last)) if first.number().and(last.number()).is_some() => {
                self.sample(frame, &own, counter, [first, last], SAMPLES[level])
            }
            _ => self.run_on(frame, &own, WALKED_TRIPS[level]),
        };
        self.depth -= 1;
        frame.gaps.truncate(gaps);
        exit
    }

    fn is_out_of_steps(&self) -> bool {
        self.steps > MOST_SAMPLED_STEPS
    }

    /// The bounds are known numbers.
    fn sample(&mut self, frame: &mut Frame, own: &Loop, counter: Var, bounds: [Value; 2], most: usize) -> Exit {
        let [first, last] = bounds.each_ref().map(|bound| bound.number().unwrap_or(0.0));
        let causes = bounds[0].causes | if own.stays { TRIP } else { 0 };
        let trip_at = |walk: &mut Walk, frame: &mut Frame, number: f64| {
            frame.variables[counter as usize] = Value::new(causes, Some(number));
            walk.trip(frame, own, own.body)
        };
        if let Some(exit) = trip_at(self, frame, first) {
            return Some(exit);
        }
        // The latch tells the step. It leaves nothing but the loop, which its bounds already say.
        let (census, exits) = (self.census, frame.exits.len());
        self.statements(frame, own.latch);
        self.census = census;
        frame.exits.truncate(exits);
        let step = frame.get(counter).number().map_or(0.0, |next| next - first);
        let mut trips = if step == 0.0 { 1.0 } else { ((last - first) / step).abs().floor() + 1.0 };
        let exit = if self.is_out_of_steps() {
            self.census.scale_since(&own.census, trips);
            frame.forget(own.assigned, causes);
            None
        } else if trips <= most as f64 {
            (1..trips as usize).find_map(|index| trip_at(self, frame, first + step * index as f64))
        } else {
            // The first trip has shown which variables vary. Later ones are more typical.
            let spread = |walk: &mut Walk, frame: &mut Frame, trips: f64| {
                walk.census = own.census;
                let samples = most.min(trips as usize);
                let spacing = trips / samples as f64;
                let mut indices = (0..samples).map(|sample| (spacing * (sample as f64 + 0.5)).floor());
                let end = indices.find_map(|index| Some((index, trip_at(walk, frame, first + step * index)?)));
                walk.census.scale_since(&own.census, spacing);
                end
            };
            let end = spread(self, frame, trips);
            if let Some((index, _)) = end {
                // The bound was a generous one, so bisection finds the trip that really ends the loop.
                let mut ends = [0.0, index];
                while ends[1] - ends[0] > 1.0 && !self.is_out_of_steps() {
                    let middle = f64::midpoint(ends[0], ends[1]).floor();
                    ends[usize::from(trip_at(self, frame, first + step * middle).is_some())] = middle;
                }
                trips = ends[0] + 1.0;
                spread(self, frame, trips);
            }
            let exit = end.map(|(_, exit)| exit);
            frame.forget(own.assigned, causes);
            exit
        };
        self.allow_for_exits(frame, own, trips);
        exit
    }

    fn run_on(&mut self, frame: &mut Frame, own: &Loop, most: usize) -> Exit {
        let mut gaps = [const { Vec::new() }; 3];
        let mut done = 0;
        while done == 0 || (done < most && !self.is_out_of_steps()) {
            if let Some(exit) = self.trip(frame, own, own.body).or_else(|| self.statements(frame, own.latch)) {
                return Some(exit);
            }
            for &var in frame.assigned[own.assigned..].iter().filter(|_| own.stays) {
                frame.variables[var as usize].causes |= TRIP;
            }
            gaps.rotate_left(1);
            gaps[2] = frame.gaps.split_off(own.gaps);
            done += 1;
        }
        let trips = extrapolated(&gaps, done as f64).unwrap_or(USUAL_TRIPS);
        self.census.scale_since(&own.census, trips / done as f64);
        frame.forget(own.assigned, CALL | TRIP);
        self.allow_for_exits(frame, own, trips);
        None
    }

    fn trip(&mut self, frame: &mut Frame, own: &Loop, statements: &'static [Stmt]) -> Exit {
        self.census[Count::Trips] += f64::from(own.stays);
        self.statements(frame, statements)
    }

    /// A loop that pixels or pending values may end early is taken to run for a part of its bound.
    fn allow_for_exits(&mut self, frame: &Frame, own: &Loop, most_trips: f64) {
        if own.stays && frame.exits.len() > own.exits {
            self.census.scale_since(&own.census, (4.0 / most_trips.sqrt()).min(1.0));
            self.census[Count::Guessed] = own.census[Count::Guessed] + self.census.additions() - own.census.additions();
        }
    }
}
