//! The scheduler against simulated ranks, on a simulated clock.

use super::{Scheduler, WINDOW_PER_ROOM};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const ROOM: usize = 5;

struct Outcome {
    seconds: f64,
    /// The rank of each item.
    owners: Vec<usize>,
    most_held: usize,
    most_untaken: usize,
}

impl Outcome {
    fn count(&self, rank: usize, items: std::ops::Range<usize>) -> usize {
        self.owners[items].iter().filter(|&&owner| owner == rank).count()
    }
}

/// `seconds` gives what an item costs a rank, by the rank and the item.
fn simulate(items: usize, is_length_known: bool, predicted: &[f64], seconds: impl Fn(usize, usize) -> f64) -> Outcome {
    let mut scheduler = Scheduler::new(predicted.len());
    let origin = Instant::now();
    let at = |seconds: f64| origin + Duration::from_secs_f64(seconds);
    let mut queues = vec![VecDeque::<(usize, f64)>::new(); predicted.len()];
    let mut is_back = vec![false; items];
    let mut taken = 0;
    let mut outcome = Outcome { seconds: 0.0, owners: Vec::new(), most_held: 0, most_untaken: 0 };
    while taken < items {
        while let item = outcome.owners.len()
            && item < items
            && let Some(rank) = scheduler.choose(is_length_known.then_some(items - item))
        {
            scheduler.assign(rank, at(outcome.seconds));
            scheduler.offer(rank, predicted[rank], ROOM);
            let start = queues[rank].back().map_or(outcome.seconds, |&(_, end)| end);
            queues[rank].push_back((item, start + seconds(rank, item)));
            outcome.owners.push(rank);
            outcome.most_held = outcome.most_held.max(queues[rank].len());
            outcome.most_untaken = outcome.most_untaken.max(item + 1 - taken);
        }
        let fronts = queues.iter().enumerate().filter_map(|(rank, queue)| Some((rank, *queue.front()?)));
        let (rank, (item, end)) = fronts.min_by(|a, b| a.1.1.total_cmp(&b.1.1)).expect("the scheduler left all idle");
        queues[rank].pop_front();
        outcome.seconds = end;
        assert_eq!(scheduler.receive(rank, at(end)), Some(item - taken));
        is_back[item] = true;
        while is_back.get(taken) == Some(&true) {
            scheduler.take();
            taken += 1;
        }
    }
    outcome
}

fn efficiency(outcome: &Outcome, seconds: &[f64]) -> f64 {
    outcome.owners.len() as f64 / outcome.seconds / seconds.iter().map(|each| 1.0 / each).sum::<f64>()
}

#[test]
fn the_first_shares_follow_the_models() {
    // All eight are assigned before any result, so the true speeds, which are equal, play no part.
    let outcome = simulate(8, true, &[1.0, 4.0, 2.0], |_, _| 1.0);
    assert_eq!([0, 1, 2].map(|rank| outcome.count(rank, 0..8)), [5, 1, 2]);
}

#[test]
fn later_shares_follow_measured_speed_whatever_the_models_said() {
    let seconds = [8.0, 4.0, 2.0, 1.0];
    for predicted in [seconds, [1.0, 2.0, 4.0, 8.0], [0.001; 4], [0.0; 4]] {
        for is_length_known in [true, false] {
            let outcome = simulate(1500, is_length_known, &predicted, |rank, _| seconds[rank]);
            assert!(efficiency(&outcome, &seconds) > 0.93, "{predicted:?}: {}", efficiency(&outcome, &seconds));
            for (rank, due) in [50, 100, 200, 400].into_iter().enumerate() {
                assert!(outcome.count(rank, 600..1350).abs_diff(due) <= 8, "{predicted:?}, rank {rank}");
            }
        }
    }
}

#[test]
fn a_slow_rank_does_not_hold_up_the_end() {
    let seconds = [8.0, 4.0, 2.0, 1.0];
    for items in 30..90 {
        let outcome = simulate(items, true, &seconds, |rank, _| seconds[rank]);
        let best = (0..).find(|time| time / 8 + time / 4 + time / 2 + time >= items).unwrap();
        assert!(outcome.seconds <= best as f64 + 2.0, "{items} items took {}", outcome.seconds);
    }
}

#[test]
fn a_rank_too_slow_for_the_window_costs_the_others_little() {
    let seconds = [1.0, 1.0, 100.0];
    let outcome = simulate(10_000, false, &seconds, |rank, _| seconds[rank]);
    assert!(efficiency(&outcome, &seconds) > 0.92, "{}", efficiency(&outcome, &seconds));
}

#[test]
fn a_slow_start_is_not_held_against_a_rank() {
    let outcome = simulate(200, true, &[1.0, 1.0], |_, item| if item == 1 { 500.0 } else { 1.0 });
    assert!(outcome.count(1, 100..200).abs_diff(50) <= 2);
}

#[test]
fn a_rank_gets_its_share_back_once_its_load_has_passed() {
    let is_loaded = |rank, item| rank == 1 && (100..200).contains(&item);
    let outcome = simulate(3000, true, &[1.0, 1.0], |rank, item| if is_loaded(rank, item) { 40.0 } else { 1.0 });
    assert!(outcome.count(1, 100..200) < 15);
    assert!(outcome.count(1, 2500..3000).abs_diff(250) <= 5);
}

#[test]
fn what_is_held_and_what_waits_for_its_turn_are_bounded() {
    let mut dice = fastrand::Rng::with_seed(7);
    for ranks in [1, 2, 7, 30] {
        let costs = Vec::from_iter((0..600).map(|_| dice.f64().powi(-2).min(1e4)));
        let predicted = Vec::from_iter((0..ranks).map(|_| dice.f64()));
        let outcome = simulate(costs.len(), ranks % 2 == 0, &predicted, |_, item| costs[item]);
        assert_eq!(outcome.most_held, ROOM);
        assert!(outcome.most_untaken <= WINDOW_PER_ROOM * ROOM * ranks);
    }
}

#[test]
fn a_rank_gets_one_item_until_it_has_made_an_offer() {
    let mut scheduler = Scheduler::new(2);
    let now = Instant::now();
    for rank in 0..2 {
        assert_eq!(scheduler.choose(None), Some(rank));
        scheduler.assign(rank, now);
    }
    assert_eq!((scheduler.choose(None), scheduler.is_well_ahead()), (None, true));
    scheduler.offer(1, 1.0, ROOM);
    assert_eq!((scheduler.choose(None), scheduler.is_well_ahead()), (Some(1), false));
}
