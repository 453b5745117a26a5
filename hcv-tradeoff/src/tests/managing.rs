//! The manager, on simulated frame times.

use super::{levels, noise};
use crate::{Goal, Manager, Point, Shortfall};
use std::time::Duration;

const DEADLINE: f64 = 1.0 / 30.0;

#[derive(Clone, Copy)]
struct Frame {
    level: usize,
    is_late: bool,
    is_short: bool,
}

fn level(point: &Point) -> usize {
    point.setting.get("level").unwrap() as usize
}

/// Runs at 30 frames a second. `seconds` gets the frame's number, its level and the explored seconds.
fn simulate(frames: usize, mut seconds: impl FnMut(usize, usize, f64) -> f64) -> Vec<Frame> {
    let mut manager = Manager::new(&levels(), &Goal::best("error").at_rate(30.0)).unwrap();
    let run = |number| {
        let point = manager.point();
        let seconds = seconds(number, level(&point), point.time.as_secs_f64());
        manager.record(&point, Duration::from_secs_f64(seconds));
        Frame { level: level(&point), is_late: seconds > DEADLINE, is_short: manager.shortfall().is_some() }
    };
    (0..frames).map(run).collect()
}

fn on_time(frames: &[Frame]) -> f64 {
    frames.iter().filter(|frame| !frame.is_late).count() as f64 / frames.len() as f64
}

fn switches(frames: &[Frame]) -> usize {
    frames.windows(2).filter(|pair| pair[0].level != pair[1].level).count()
}

/// A quiet machine: 4% of noise, and one frame in 200 takes twice as long.
fn quiet(rng: &mut fastrand::Rng) -> f64 {
    noise(rng, 0.04) * if rng.u8(..200) == 0 { 2.0 } else { 1.0 }
}

type Contention = fn(&mut fastrand::Rng, f64) -> f64;

/// Ways in which losing half of the processor changes a frame's seconds.
const CONTENTIONS: [(&str, Contention); 4] = [
    ("even", |rng, seconds| 2.0 * seconds * quiet(rng)),
    ("noisy", |rng, seconds| 2.0 * seconds * noise(rng, 0.2)),
    ("time slices", |rng, seconds| seconds + 0.004 * (seconds / 0.004 + 3.0 * rng.f64() - 1.0).floor().max(0.0)),
    ("bursts", |rng, seconds| seconds * noise(rng, 0.08) * if rng.u8(..4) == 0 { 1.1 } else { 2.3 }),
];

#[test]
fn the_rate_returns_within_ten_frames_of_a_load_and_the_accuracy_after_it() {
    const SEEDS: u64 = 20;
    for (name, contention) in CONTENTIONS {
        let (mut shares, mut latest_return, mut most_switches) = (Vec::new(), 0, 0);
        for seed in 0..SEEDS {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let frames = simulate(600, |number, _, seconds| match number {
                100..400 => contention(rng, seconds),
                _ => seconds * quiet(rng),
            });
            // Level 15 is the best that is on time, on average, at half speed.
            assert!(frames[110].level <= 15 && on_time(&frames[110..120]) >= 0.7, "{name} {seed}");
            assert!(frames[399].level >= 10 && frames.iter().all(|frame| !frame.is_short), "{name} {seed}");
            shares.push(on_time(&frames[110..400]));
            let back = frames[400..].iter().position(|frame| frame.level + 1 >= frames[99].level);
            latest_return = latest_return.max(back.unwrap_or(usize::MAX));
            most_switches = most_switches.max(switches(&frames));
        }
        let [mean, least] = [shares.iter().sum::<f64>() / SEEDS as f64, shares.into_iter().fold(1.0, f64::min)];
        println!("{name}: {mean:.3} on time (least {least:.3}), back in {latest_return}, {most_switches} switches");
        assert!(least >= 0.95 && latest_return <= 100 && most_switches <= 12, "{name}");
    }
}

#[test]
fn steady_noise_and_spikes_do_not_make_it_oscillate() {
    for seed in 0..5 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        // The first frame builds programs.
        let frames = simulate(2000, |number, _, seconds| if number == 0 { 3.0 } else { seconds * quiet(rng) });
        assert!(switches(&frames) <= 4 && on_time(&frames) > 0.97, "{seed}: {}", switches(&frames));
        assert!(frames[1999].level >= 18);
    }
}

#[test]
fn a_point_that_is_slower_than_explored_is_tried_ever_more_rarely() {
    let frames = simulate(3000, |_, level, seconds| if level >= 18 { 1.6 * seconds } else { seconds });
    assert!(on_time(&frames) > 0.98 && switches(&frames[1000..]) <= 6, "{}", switches(&frames[1000..]));
    assert!(frames.iter().filter(|frame| frame.level == 17).count() > 2500);
}

#[test]
fn a_load_that_flickers_is_not_followed() {
    for half_period in [5, 15, 40] {
        let frames = simulate(4000, |number, _, seconds| seconds * [1.0, 2.0][number / half_period % 2]);
        let (switches, on_time) = (switches(&frames[1000..]), on_time(&frames[1000..]));
        assert!(switches <= 30 && on_time > 0.97, "{half_period}: {switches} switches, {on_time} on time");
    }
}

#[test]
fn a_deadline_on_the_edge_of_the_fastest_point_does_not_make_the_report_flicker() {
    for slowdown in [14.0, 15.0, 15.5, 16.0, 17.0] {
        let rng = &mut fastrand::Rng::with_seed(1);
        let frames = simulate(2000, |_, _, seconds| slowdown * seconds * noise(rng, 0.04));
        let changes = frames.windows(2).filter(|pair| pair[0].is_short != pair[1].is_short).count();
        assert!(changes <= 10 && (on_time(&frames) > 0.95 || frames[1999].is_short), "{slowdown}: {changes}");
    }
}

#[test]
fn a_faster_machine_gets_a_better_point() {
    assert_eq!(simulate(60, |_, _, seconds| seconds / 3.0)[59].level, 27);
}

#[test]
fn frames_still_in_flight_at_a_switch_do_not_cause_another() {
    let mut manager = Manager::new(&levels(), &Goal::best("error").at_rate(30.0)).unwrap();
    let mut in_flight = std::collections::VecDeque::from(vec![manager.point(); 8]);
    for _ in 0..100 {
        let point = in_flight.pop_front().unwrap();
        manager.record(&point, 2 * point.time);
        in_flight.push_back(manager.point());
        assert!(level(&manager.point()) >= 12);
    }
    assert_eq!(level(&manager.point()), 14);
    assert!(manager.expected_time().abs_diff(2 * manager.point().time) < Duration::from_micros(1));
}

#[test]
fn a_load_that_no_point_bears_is_reported_while_it_lasts() {
    let frames = simulate(200, |number, _, seconds| if (50..100).contains(&number) { 30.0 * seconds } else { seconds });
    assert!(frames[..50].iter().chain(&frames[120..]).all(|frame| !frame.is_short));
    assert!(frames[56..100].iter().all(|frame| frame.is_short && frame.level == 0));
    assert_eq!(frames[199].level, frames[0].level);
}

#[test]
fn limits_choose_the_fastest_point_that_keeps_them_or_say_why_not() {
    let outcome = |goal: Goal| {
        let manager = Manager::new(&levels(), &goal).unwrap();
        (level(&manager.point()), manager.shortfall())
    };
    assert_eq!(outcome(Goal::fastest().no_worse_than("error", 8.0)), (22, None));
    assert_eq!(outcome(Goal::best("error")), (29, None));
    let (nearest, shortfall) = outcome(Goal::fastest().no_worse_than("error", 0.5));
    assert_eq!(nearest, 29);
    assert_eq!(
        shortfall.unwrap().to_string(),
        "no operating point meets the goal: the best error is 1, and the limit 0.5"
    );
    let conflicting = Goal::best("error").at_rate(30.0).no_worse_than("error", 8.0);
    assert!(matches!(outcome(conflicting), (22, Some(Shortfall::Time { .. }))));
    assert!(matches!(outcome(Goal::best("error").at_rate(1000.0)), (0, Some(Shortfall::Time { .. }))));
}

#[test]
fn a_senseless_goal_is_refused() {
    let refusal = |goal: Goal| Manager::new(&levels(), &goal).unwrap_err().to_string();
    assert_eq!(refusal(Goal::best("psnr")), r#"there is no metric "psnr", only ["error"]"#);
    assert!(refusal(Goal::fastest().no_worse_than("error", f64::NAN)).contains("not a number"));
    for rate in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(refusal(Goal::fastest().at_rate(rate)).contains("not a rate"));
    }
}
