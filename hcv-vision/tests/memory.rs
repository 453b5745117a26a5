//! What operators do when memory runs out, and how much they need. The allocator is this program's own.

use hcv::Error;
use hcv::prelude::*;
use hcv_vision::Connectivity::{Eight, Four};
use hcv_vision::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Smaller blocks are never refused, since plans and messages need them.
const LARGE: usize = 256 << 10;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static LARGE_BLOCKS_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Counting;

// SAFETY: every block is the system allocator's, and a null pointer is how an allocator refuses.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && LARGE_BLOCKS_LEFT.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
        {
            return std::ptr::null_mut();
        }
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The counts are the whole program's, so tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A request that cannot be met makes the runtime give back what it has pooled.
fn empty_pools() {
    hcv::reserve(&mut Vec::<u8>::new(), usize::MAX).unwrap_err();
}

fn peak_bytes(work: impl FnOnce()) -> usize {
    empty_pools();
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    work();
    PEAK.load(Relaxed) - before
}

/// Runs out of memory at each large block in turn, until there is enough for the right result.
fn assert_limited<R: PartialEq>(name: &str, work: impl Fn() -> Result<R, Error>) {
    let expected = work().unwrap();
    for blocks in 0.. {
        empty_pools();
        LARGE_BLOCKS_LEFT.store(blocks, Relaxed);
        let outcome = work();
        LARGE_BLOCKS_LEFT.store(usize::MAX, Relaxed);
        match outcome {
            Ok(found) => return assert!(blocks > 0 && found == expected, "{name} with {blocks} blocks"),
            Err(error) => assert!(matches!(error, Error::Limit { .. }), "{name}: {error}"),
        }
    }
}

fn chequers(shape: [usize; 2]) -> Image<u8> {
    Image::from_fn(shape, |x, y, _| ((x + y) % 2) as u8)
}

#[test]
fn running_out_of_memory_is_an_error() {
    let _turn = turn();
    let (board, column) = (chequers([1024, 520]), chequers([1, 150_000]));
    assert_limited("label", || label(&board, Four).into_vec());
    assert_limited("label of a column", || label(&column, Four).into_vec());
    assert_limited("fill_holes", || fill_holes(&board, Four).into_vec());

    let small = chequers([300, 250]);
    let labels = label(&small, Four);
    assert_limited("measure", || measure(&labels, &small));
    assert_limited("watershed", || watershed(&small, &labels, None, Eight).into_vec());
    assert_limited("clahe", || clahe(&small, [40, 30], 2.0).into_vec());

    let long = Image::from_fn([40_000, 1, 2], |_, _, z| z as u8);
    assert_limited("distance", || distance_transform(&long, [1.0; 3]).into_vec());
    // One strong pixel starts a flood through stripes of weak ones.
    let stripes = Image::from_fn([400, 700], |x, y, _| if (x, y) == (9, 9) { 255 } else { (y / 2 % 2) as u8 });
    assert_limited("canny", || canny(&stripes, 1.0, 100.0).into_vec());
}

#[test]
fn measuring_needs_little_more_than_its_regions() {
    let _turn = turn();
    let (side, count) = (400, 160_000);
    let values = chequers([side, side]);
    // In raster order, and scattered.
    for step in [1, 77_777] {
        let labels = Image::from_fn([side, side], |x, y, _| ((y * side + x) * step % count + 1) as u32);
        let peak = peak_bytes(|| assert_eq!(measure(&labels, &values).unwrap().len(), count));
        assert!(peak < count * size_of::<Region>() * 5 / 4, "{} bytes for each", peak / count);
    }
}

#[test]
fn frangi_needs_no_more_for_more_scales() {
    let _turn = turn();
    let image = Image::from_fn([400, 400], |x, y, _| (x * y % 7) as f32);
    for (normalize_scales, gamma) in [(false, None), (true, None), (true, Some(1.0))] {
        let mut settings = Frangi::default();
        (settings.normalize_scales, settings.gamma) = (normalize_scales, gamma);
        let [few, many] = [4, 12].map(|count| {
            let sigmas = Vec::from_iter((0..count).map(|step| 0.3 + 0.001 * step as f32));
            peak_bytes(|| hcv::eval(&frangi(&image, &sigmas, 1.0, &settings)).unwrap())
        });
        assert!(many < few + 4 * size_of_val(image.pixels().unwrap()), "{few} and {many} bytes with {settings:?}");
    }
}
