//! The `.hcvw` reader against seeded damage.

use crate::Result;
use crate::decode::restore;
use crate::format::{CodedGroup, Reader, write_checked};
use fastrand::Rng;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const FILES: [&[u8]; 2] =
    [include_bytes!("../tests/fixtures/exact-1.hcvw"), include_bytes!("../tests/fixtures/lossy-1.hcvw")];
/// The files are under 3 KB, and the rest is for the runtime's own needs.
const MOST_BYTES_AT_ONCE: usize = 2 << 20;

static LARGEST_ALLOCATION: AtomicUsize = AtomicUsize::new(0);

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: the system's allocator does all of the work.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's conditions are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, first: *mut u8, layout: Layout) {
        // SAFETY: the caller's conditions are the same.
        unsafe { System.dealloc(first, layout) }
    }
}

fn assert_allocations_were_small() {
    assert!(LARGEST_ALLOCATION.load(Relaxed) <= MOST_BYTES_AT_ONCE, "{LARGEST_ALLOCATION:?} bytes were asked for");
}

/// The header's record, each group's, and the end's.
fn records(file: &[u8]) -> Vec<Range<usize>> {
    let record = |at: usize| Some(at..at + 16 + u64::from_le_bytes(*file[at..].first_chunk()?) as usize);
    std::iter::successors(record(6), |last| record(last.end)).collect()
}

/// Cuts, flips, overwrites, drops, inserts or repeats some bytes.
fn mutate(bytes: &[u8], dice: &mut Rng) -> Vec<u8> {
    let (at, length) = (dice.usize(..bytes.len()), 1 << dice.usize(..7));
    let (end, other) = (bytes.len().min(at + length), dice.usize(..bytes.len()));
    let (new, rest) = match dice.u8(..7) {
        0 => (Vec::new(), bytes.len()),
        1 => (vec![bytes[at] ^ 1 << dice.u8(..8)], at + 1),
        2 => (Vec::from_iter((at..end).map(|_| dice.u8(..))), end),
        3 => (vec![[0, 0xff][dice.usize(..2)]; end - at], end),
        4 => (Vec::new(), end),
        // The largest number that a varint of 32 bits holds.
        5 => (vec![0xff, 0xff, 0xff, 0xff, 0x0f], at + 1),
        _ => (bytes[other..bytes.len().min(other + length)].to_vec(), at),
    };
    [&bytes[..at], &new, &bytes[rest..]].concat()
}

/// The groups before the first error, and that error.
fn read(file: &[u8]) -> (Vec<CodedGroup>, Result) {
    let mut groups = Vec::new();
    let outcome = Reader::new(file).and_then(|mut reader| {
        std::iter::from_fn(|| reader.read_group().transpose()).try_for_each(|group| group.map(|one| groups.push(one)))
    });
    (groups, outcome)
}

#[test]
fn any_damage_is_refused_at_its_group_and_only_true_groups_come_before() {
    let mut dice = Rng::with_seed(1);
    for file in FILES {
        let (records, (true_groups, whole)) = (records(file), read(file));
        whole.unwrap();
        let cuts = (0..file.len()).map(|length| file[..length].to_vec());
        for damaged in cuts.chain((0..3000).map(|_| mutate(file, &mut dice))).filter(|damaged| damaged != file) {
            let first_change = damaged.iter().zip(file).take_while(|(a, b)| a == b).count();
            let whole_records = records.iter().filter(|record| record.end <= first_change).count();
            let (groups, outcome) = read(&damaged);
            let message = outcome.expect_err("damage went unnoticed").to_string();
            assert!(groups == true_groups[..whole_records.saturating_sub(1).min(true_groups.len())], "{message}");
            let is_in_a_group = (1..records.len()).contains(&whole_records);
            assert_eq!(message.starts_with(&format!("group {} is damaged", groups.len())), is_in_a_group, "{message}");
        }
    }
    assert_allocations_were_small();
}

#[test]
fn damage_under_right_checksums_gives_an_error_or_frames_of_the_video() {
    let decode = |file: &[u8]| -> Result {
        let mut reader = Reader::new(file)?;
        // It refuses a frame whose shapes or samples do not fit.
        let mut writer = hcv_io::y4m::Writer::new(std::io::sink(), &reader.header.video()?)?;
        let mut groups = Vec::new();
        while let Some(coded) = reader.read_group()? {
            groups.push(restore(&coded, &reader.header)?);
        }
        groups.iter().for_each(|group| group.write(&mut writer).unwrap());
        Ok(())
    };
    let (mut dice, mut refused) = (Rng::with_seed(2), 0);
    for file in FILES.repeat(150) {
        let record = dice.choice(records(file)).unwrap();
        let body = mutate(&file[record.start + 12..record.end - 4], &mut dice);
        let mut forged = file[..record.start].to_vec();
        write_checked(&mut forged, &body).unwrap();
        refused += usize::from(decode(&[&forged, &file[record.end..]].concat()).is_err());
    }
    assert!((200..300).contains(&refused), "{refused} were refused");
    assert_allocations_were_small();
}
