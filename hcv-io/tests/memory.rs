//! Reading, converting and writing give an error where memory runs out. An abort ends this test.

use hcv::Image;
use hcv_io::{Error, ErrorKind, y4m};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SHAPE: [usize; 2] = [1024, 512];
/// Smaller blocks are always granted, since the libraries' buffers of a fixed size are among them.
const LARGE: usize = 400 << 10;

static HELD: AtomicUsize = AtomicUsize::new(0);
static MOST_HELD: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

fn counted(layout: Layout) -> usize {
    if layout.size() >= LARGE { layout.size() } else { 0 }
}

// SAFETY: the system's allocator does all of the work, and a null pointer is a refusal.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if counted(layout) > MOST_HELD.load(Relaxed).saturating_sub(HELD.load(Relaxed)) {
            return std::ptr::null_mut();
        }
        HELD.fetch_add(counted(layout), Relaxed);
        // SAFETY: the caller's conditions are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(counted(layout), Relaxed);
        // SAFETY: the block came from `System` with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Allows more and more memory until `work` succeeds, and gives the number of refusals.
fn refusals<T>(work: impl Fn() -> Result<T, Error>) -> usize {
    let succeeds = |&step: &usize| {
        MOST_HELD.store(HELD.load(Relaxed) + step * LARGE, Relaxed);
        let outcome = work().map(drop);
        MOST_HELD.store(usize::MAX, Relaxed);
        outcome.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Limit, "{error}")).is_ok()
    };
    (0..100).find(succeeds).unwrap()
}

#[test]
fn every_step_that_finds_no_memory_gives_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = Image::from_fn(SHAPE, |x, y, _| ((x * x + 3 * y * x) >> 3) as u8);
    let words = Image::from_fn(SHAPE, |x, y, _| (x + y) as u16);
    let mut files: Vec<(&str, hcv_io::Pixels)> = vec![
        ("a.png", (&bytes).into()),
        ("b.png", (&words).into()),
        ("a.jpg", Image::from_fn(SHAPE, |x, _, _| x as u8).into()),
        ("a.pgm", (&words).into()),
        ("a.pfm", Image::from_fn(SHAPE, |x, _, _| x as f32).into()),
    ];
    files.extend(cfg!(feature = "nifti").then(|| ("a.nii", (&words).into())));
    files.extend(cfg!(feature = "tiff").then(|| ("a.tif", Image::from_fn([512, 256, 5], |x, _, _| x as u8).into())));
    let mut while_writing = 0;
    for (name, pixels) in files {
        let path = folder.path().join(name);
        while_writing += refusals(|| hcv_io::write(&path, pixels.clone()));
        assert!(refusals(|| Ok(hcv_io::read(&path)?.to_rgb8()?.into_vec()?)) > 2, "{name}");
    }
    assert!(while_writing > 3);

    let video = [&b"YUV4MPEG2 W1024 H512 F1:1 Cmono\nFRAME\n"[..], bytes.pixels().unwrap()].concat();
    assert!(refusals(|| y4m::Reader::new(&video[..])?.read_frame::<u16>()) > 2);
}
