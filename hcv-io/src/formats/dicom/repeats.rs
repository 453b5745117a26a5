//! Sorts parallel slices into channels, time points and z. Names say nothing about order.

use super::keys::{self, Key, Mark};
use super::slice::Slice;
use super::stack::Stack;
use crate::error::{Result, error};
use crate::planes::Index;
use std::collections::BTreeMap;

/// Slices nearer than this many millimetres are at one position.
const SAME_PLACE: f64 = 1e-3;

pub type Slices<'a> = Vec<&'a Slice<'a>>;

/// What becomes one picture.
pub struct Repeat<'a> {
    pub index: Index,
    pub channel_name: Option<String>,
    pub stack: Stack<'a>,
}

/// By time, and then by channel.
pub fn sort<'a>(slices: &Slices<'a>, series: usize) -> Result<Vec<Repeat<'a>>> {
    let channels = split(slices.clone(), keys::CHANNEL);
    let differs = |key: &&Key| channels.iter().any(|other| key.mark(other[0].frame) != key.mark(channels[0][0].frame));
    let telling = Vec::from_iter(keys::CHANNEL.iter().filter(differs));

    let mut repeats = Vec::new();
    for (channel, slices) in channels.iter().enumerate() {
        let mut words = Vec::from_iter(telling.iter().filter_map(|key| key.name(slices[0].frame)));
        words.dedup();
        let name = Some(words.join(", ")).filter(|name| !name.is_empty());
        for (time, stack) in time_points(slices.clone())?.into_iter().enumerate() {
            repeats.push(Repeat { index: Index { series, time, channel }, channel_name: name.clone(), stack });
        }
    }
    repeats.sort_by_key(|repeat| repeat.index);
    Ok(repeats)
}

/// The slices at each position, along the normal.
pub fn places<'a>(slices: &Slices<'a>) -> Vec<Slices<'a>> {
    let normal = slices[0].normal();
    let mut sorted = slices.clone();
    sorted.sort_by(|a, b| a.height(normal).total_cmp(&b.height(normal)));
    sorted.chunk_by(|a, b| b.height(normal) - a.height(normal) < SAME_PLACE).map(Vec::from).collect()
}

fn split<'a>(slices: Slices<'a>, keys: &[Key]) -> Vec<Slices<'a>> {
    keys.iter().fold(vec![slices], |parts, key| parts.into_iter().flat_map(|part| split_once(part, key)).collect())
}

/// Many attributes vary within one volume on some scanner, so a key parts slices only if its values mark volumes.
fn split_once<'a>(slices: Slices<'a>, key: &Key) -> Vec<Slices<'a>> {
    let mut parts = BTreeMap::<_, Slices>::new();
    slices.iter().for_each(|slice| parts.entry(key.mark(slice.frame)).or_default().push(slice));
    if parts.len() == 1 {
        return vec![slices];
    }
    let all = places(&slices);
    let is_everywhere = |part: &Slices| places(part).len() == all.len();
    let marks_volumes = if key.is_counter {
        all.len() == 1 || parts.len() < slices.len()
    } else if all.iter().all(|place| place.len() == all[0].len()) {
        parts.values().all(is_everywhere)
    } else {
        // Slices are missing, as when a scan was stopped.
        parts.values().any(is_everywhere)
    };
    if marks_volumes { parts.into_values().collect() } else { vec![slices] }
}

fn turn(slice: &Slice, keys: &[&[Key]]) -> (Vec<Option<Mark>>, usize) {
    (keys.iter().copied().flatten().map(|key| key.mark(slice.frame)).collect(), slice.frame.number)
}

fn time_points(slices: Slices) -> Result<Vec<Stack>> {
    let mut stacks = Vec::new();
    for part in split(slices, &[keys::TIME, keys::VOLUME].concat()) {
        stacks.extend(by_turns(&part)?);
    }
    if stacks.len() == 1 {
        return Ok(stacks);
    }
    // Times and numbers give the order of acquisition only if every position agrees on it.
    let turns = |stack: &Stack| {
        Vec::from_iter(stack.slices.iter().map(|slice| turn(slice, &[keys::TIME, keys::CLOCK, keys::NUMBER])))
    };
    let mut timed = Vec::from_iter(stacks.into_iter().enumerate().map(|(place, stack)| (turns(&stack), place, stack)));
    timed.sort_by(|a, b| a.0.cmp(&b.0));
    if !timed.windows(2).all(|two| two[0].0.iter().zip(&two[1].0).all(|(earlier, later)| earlier <= later)) {
        timed.sort_by_key(|&(_, place, _)| place);
    }
    Ok(timed.into_iter().map(|(.., stack)| stack).collect())
}

/// What tells apart the images at one position before their numbers do.
const TELLING: &[&[Key]] = &[keys::TIME, keys::CLOCK, keys::VOLUME, keys::CHANNEL];

/// Whether the numbers go through one group after another.
fn is_numbered_by(groups: &[Slices]) -> bool {
    let span = |group: &Slices| {
        let numbers = || group.iter().map(|slice| turn(slice, &[keys::NUMBER]));
        (numbers().min(), numbers().max())
    };
    let mut spans = Vec::from_iter(groups.iter().map(span));
    spans.sort();
    spans.windows(2).all(|two| two[0].1 <= two[1].0)
}

/// One volume, or several if every position is repeated equally often.
fn by_turns<'a>(slices: &Slices<'a>) -> Result<Vec<Stack<'a>>> {
    let mut places = places(slices);
    let repeats = places.iter().map(Vec::len).min().unwrap_or(1);
    let order = |slice: &Slice| (turn(slice, TELLING).0, turn(slice, &[keys::NUMBER]));
    for place in places.iter_mut().filter(|place| place.len() > 1) {
        place.sort_by_cached_key(|slice| order(slice));
        if place.len() > repeats || place.windows(2).any(|two| order(two[0]) == order(two[1])) {
            let (one, other) = (place[0].name(), place[1].name());
            return Err(error!(Invalid, "{one} and {other} are different slices at one position"));
        }
    }
    let volumes = Vec::from_iter((0..repeats).map(|turn| Vec::from_iter(places.iter().map(|place| place[turn]))));
    let mut pairs = places.iter().flat_map(|place| place.windows(2));
    if let Some([one, other]) = pairs.find(|two| order(two[0]).0 == order(two[1]).0)
        && !is_numbered_by(&volumes)
        && !is_numbered_by(&places)
    {
        let (one, other) = (one.name(), other.name());
        return Err(error!(
            Invalid,
            "only their numbers tell {one} from {other}, and these follow neither the volumes nor the positions"
        ));
    }
    volumes.into_iter().map(|slices| Stack { slices }.checked()).collect()
}
