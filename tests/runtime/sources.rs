//! What evaluation by region reads, holds and reports.

use super::regions::{anywhere, cross, displaced, greatest, scaled, smooth, total, turned};
use hcv::__private::testing::with_tile_shape;
use hcv::prelude::*;
use hcv::{CancelToken, Devices, Error, Runtime, RuntimeBuilder, Source, SourceError, Tile};
use hcv_tests::plain::floats;
use hcv_tests::{Bits, supplied};
use std::cell::RefCell;
use std::rc::Rc;

fn builder() -> RuntimeBuilder {
    Runtime::builder().devices(Devices::Cpu).threads(2).learning(false)
}

fn cpu() -> Runtime {
    builder().build().unwrap()
}

fn bits(runtime: &Runtime, image: &Image<f32>) -> Vec<u64> {
    runtime.eval(image).unwrap();
    image.bits()
}

/// The crop of an image that is computed whole first.
fn cropped(image: Image<f32>, origin: [usize; 3], shape: [usize; 2]) -> Vec<u64> {
    cpu().eval(&image).unwrap();
    image.crop(origin, shape).bits()
}

/// A ramp of any size, which fails to read the pixel `damaged`.
struct Ramp {
    side: usize,
    damaged: Option<[usize; 2]>,
}

impl Source for Ramp {
    type Pixel = f32;

    fn shape(&self) -> Shape {
        [self.side, self.side].into()
    }

    fn read(&self, [x, y, _]: [usize; 3], shape: Shape, pixels: &mut [f32]) -> Result<(), SourceError> {
        if self.damaged.is_some_and(|[u, v]| (x..x + shape.width).contains(&u) && (y..y + shape.height).contains(&v)) {
            return Err(std::io::Error::other("a scratch").into());
        }
        pixels.chunks_mut(shape.width).zip(y..).for_each(|(row, y)| row.fill(y as f32));
        Ok(())
    }
}

fn ramp(side: usize) -> Image<f32> {
    Image::from_source(Ramp { side, damaged: None })
}

#[map]
fn share(v: f32) -> f32 {
    (600 / (v as i32 - 30)) as f32
}

#[test]
fn a_crop_reads_only_itself_and_its_halo() {
    let image = floats([300, 200], Border::Clamp);
    let (source, reads) = supplied(&image, None);
    let blur = |image: &Image<f32>| cross::apply(&smooth::apply(image), 5);
    assert_eq!(
        bits(&cpu(), &blur(&source).crop([100, 50, 0], [20, 10])),
        cropped(blur(&image), [100, 50, 0], [20, 10])
    );
    assert_eq!(reads.take(), [([93, 44, 0], [34, 22].into())]);
}

#[test]
fn a_crop_of_pending_work_in_memory_computes_only_its_part() {
    let blur = cross::apply(&floats([300, 200], Border::Mirror), 5);
    let part = blur.crop([0, 50, 0], [20, 10]);
    assert_eq!(cpu().explain(&part).unwrap().units[0].shape, [25, 20].into());
    assert_eq!(bits(&cpu(), &part), cropped(blur, [0, 50, 0], [20, 10]));
}

#[test]
fn a_corner_that_wraps_reads_the_corners_alone() {
    let image = floats([300, 200], Border::Wrap);
    let (source, reads) = supplied(&image, None);
    let blur = |image: &Image<f32>| (0..6).fold(image.clone(), |image, _| cross::apply(&image, 1));
    assert_eq!(bits(&cpu(), &blur(&source).crop([0; 3], [10, 10])), cropped(blur(&image), [0; 3], [10, 10]));
    assert_eq!(reads.take_pixels(), 22 * 22);
}

#[test]
fn tables_are_read_where_their_coordinates_can_lie() {
    let image = floats([400, 300], Border::Clamp);
    let (source, reads) = supplied(&image, None);
    let warp = |image: &Image<f32>| {
        displaced::apply(&floats([400, 300], Border::Clamp), &turned::apply([400, 300], image, 0.2))
    };
    assert_eq!(bits(&cpu(), &warp(&source).crop([90, 80, 0], [10, 10])), cropped(warp(&image), [90, 80, 0], [10, 10]));
    assert!(reads.take_pixels() <= 28 * 15);
}

#[test]
fn crops_share_their_work_only_if_they_are_near() {
    let (source, reads) = supplied(&floats([2000, 1000], Border::Clamp), None);
    let blur = smooth::apply(&source);
    cpu().eval((&blur.crop([50, 50, 0], [20, 20]), &scaled::apply(&blur, 2.0).crop([55, 55, 0], [10, 10]))).unwrap();
    assert_eq!(reads.take_pixels(), 24 * 22);
    cpu().eval(&[100, 500, 900].map(|at| blur.crop([2 * at, at, 0], [20, 20]))).unwrap();
    assert!(reads.take_pixels() <= 5 * 24 * 22);
}

#[test]
fn a_fault_outside_a_crop_is_still_reported() {
    let image = Image::from_fn([50, 50], |_, y, _| y as f32);
    let whole = cpu().eval(&share::apply(&image)).unwrap_err().to_string();
    for input in [image, ramp(50)] {
        let part = share::apply(&input).crop([0; 3], [4, 4]);
        let error = with_tile_shape(&cpu(), [16, 16]).eval(&part).unwrap_err().to_string();
        assert_eq!(error.split(';').next(), whole.split(';').next());
    }
}

#[test]
fn each_block_is_read_whole_and_once() {
    let (source, reads) = supplied(&floats([100, 70], Border::Clamp), Some([32, 32, 1]));
    with_tile_shape(&cpu(), [32, 32]).eval(&smooth::apply(&source)).unwrap();
    let mut reads = reads.take();
    reads.sort_by_key(|([x, y, _], _)| (*y, *x));
    let blocks = [(0, 32), (32, 32), (64, 6)].map(|(y, height)| {
        [(0, 32), (32, 32), (64, 32), (96, 4)].map(|(x, width)| ([x, y, 0], Shape::from([width, height])))
    });
    assert_eq!(reads, blocks.concat());
}

#[test]
fn tiles_cover_the_image_once_in_cells_of_the_grid_and_in_one_order() {
    let image = floats([100, 70], Border::Reflect);
    let smoothed = smooth::apply(&supplied(&image, None).0);
    let tiles = |threads: usize| {
        let mut tiles = Vec::new();
        let copy = |tile: Tile<f32>| {
            Ok::<_, Error>((tile.origin, Vec::from_iter((0..tile.shape.height).map(|y| tile.row(y, 0).to_vec()))))
        };
        let runtime = builder().threads(threads).tile_shape([30, 20]).build().unwrap();
        runtime
            .for_each_tile(&smoothed, [16, 8], copy, |tile| {
                tiles.push(tile);
                Ok(())
            })
            .unwrap();
        tiles
    };
    let mut whole = vec![Vec::new(); 70];
    for ([x, y, _], rows) in tiles(3) {
        assert!(x % 32 == 0 && y % 24 == 0 && whole[y].len() == x);
        whole[y..].iter_mut().zip(rows).for_each(|(row, part)| row.extend(part));
    }
    assert_eq!(whole.concat(), smooth::apply(&image).to_vec().unwrap());
    assert_eq!(tiles(1), tiles(3));
    assert!(format!("{smoothed:?}").contains("pending"));
}

#[test]
fn an_image_of_many_times_the_memory_limit_goes_through_a_host_stage_and_out() {
    let runtime = builder().memory_limit(512 << 10).build().unwrap();
    let blur = cross::apply(&ramp(700), 1);
    let peaks = Image::from_fn([1, 1], |_, _, _| 1.0);
    let half =
        scaled::apply(&peaks, &greatest::apply(&blur)).on_host([1, 1], |peak: &[f32], half| half[0] = peak[0] / 2.0);
    let result = scaled::apply(&blur, &greatest::apply(&half));
    let (mut pixels, done) = (0, Rc::new(RefCell::new(Vec::new())));
    let count = |tile: Tile<f32>| Ok::<_, Error>(tile.shape.width * tile.shape.height);
    let report = Rc::clone(&done);
    hcv::with_progress(
        move |share| report.borrow_mut().push(share),
        || {
            runtime.for_each_tile(&result, [1, 1], count, |own| {
                pixels += own;
                Ok(())
            })
        },
    )
    .unwrap();
    assert_eq!(pixels, 700 * 700);
    let done = done.take();
    assert!(done.is_sorted() && done[done.len() / 2] < 0.8 && done[done.len() - 1] > 0.99, "{done:?}");
}

#[test]
fn what_needs_a_whole_image_says_so_and_is_refused_if_that_does_not_fit() {
    let runtime = builder().memory_limit(8 << 20).build().unwrap();
    let blur = smooth::apply(&ramp(1 << 19));
    let sorted = blur.on_host([1, 1], |_, _: &mut [f32]| ());
    for (image, cause) in [(anywhere::apply(&blur, &blur), "may read its table anywhere"), (sorted, "`on_host` at")] {
        let sum = total::apply(&image);
        let plan = runtime.explain(&sum).unwrap();
        assert!(plan.units.iter().flat_map(|unit| &unit.whole).any(|line| line.contains(cause)), "{plan}");
        assert!(plan.units[0].tiles > 1000 && plan.to_string().contains("over 524288x524288"), "{plan}");
        let error = runtime.eval(&sum).unwrap_err();
        assert!(matches!(error, Error::Limit { .. }) && error.to_string().contains(cause), "{error}");
    }
    if cfg!(target_os = "linux") {
        assert!(cpu().eval(&blur).unwrap_err().to_string().contains("1.0 TiB"));
    }
}

#[test]
fn a_source_s_error_ends_the_evaluation_and_only_where_it_is_read() {
    let blur = smooth::apply(&Image::from_source(Ramp { side: 100, damaged: Some([70, 70]) }));
    for runtime in [cpu(), with_tile_shape(&cpu(), [16, 16])] {
        let Err(Error::Source { cause, .. }) = runtime.eval(&total::apply(&blur)) else { panic!("it was read") };
        assert_eq!(cause.downcast_ref::<std::io::Error>().unwrap().to_string(), "a scratch");
        runtime.eval(&blur.crop([0; 3], [60, 60])).unwrap();
    }
}

#[test]
fn cancelling_an_error_or_a_panic_stops_the_tiles() {
    let (runtime, blur) = (with_tile_shape(&cpu(), [16, 16]), smooth::apply(&ramp(1 << 19)));
    let token = CancelToken::new();
    let cancel = |()| {
        token.cancel();
        Ok(())
    };
    let outcome = token.run(|| runtime.for_each_tile(&blur, [1, 1], |_| Ok::<_, Error>(()), cancel));
    assert!(matches!(outcome, Err(Error::Cancelled { .. })));
    let full = runtime.for_each_tile(&blur, [1, 1], |_| Ok(()), |()| Err(SourceError::from("the disk is full")));
    assert_eq!(full.unwrap_err().to_string(), "the disk is full");
    let panics = || runtime.for_each_tile(&blur, [1, 1], |_| -> Result<(), Error> { panic!("in convert") }, Ok);
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"in convert"));
}

#[test]
fn a_source_goes_into_the_caller_s_rows() {
    let image = floats([40, 30], Border::Clamp);
    for runtime in [cpu(), with_tile_shape(&cpu(), [16, 16]), with_tile_shape(&cpu(), [64, 64])] {
        let source = supplied(&image, None).0;
        for (pending, expected) in [(smooth::apply(&source), smooth::apply(&image)), (source, image.clone())] {
            let mut rows = vec![7.0; 45 * 30];
            runtime.eval_into(&pending, &mut rows, 45).unwrap();
            let expected = expected.pixels().unwrap().chunks(40).flat_map(|row| [row, &[7.0; 5]].concat());
            assert_eq!(rows, Vec::from_iter(expected));
        }
    }
}

#[test]
fn crops_take_a_reduction_s_pass_once() {
    let (source, reads) = supplied(&floats([100, 70], Border::Clamp), None);
    let (runtime, even) = (with_tile_shape(&cpu(), [32, 32]), scaled::apply(&source, &greatest::apply(&source)));
    runtime.eval(&even.crop([0; 3], [5, 5])).unwrap();
    assert_eq!(reads.take_pixels(), 100 * 70 + 25);
    runtime.eval(&Vec::from_iter((0..40).map(|x| even.crop([2 * x, 9, 0], [1, 1])))).unwrap();
    assert_eq!(reads.take_pixels(), 40);
}

#[test]
fn a_state_that_is_read_only_through_crops_is_kept() {
    let mut state = floats([60, 60], Border::Clamp);
    for _ in 0..6 {
        state = smooth::apply(&state);
        cpu().eval(&state.crop([9, 9, 0], [2, 2])).unwrap();
    }
    let plan = cpu().explain(&state).unwrap();
    assert_eq!(plan.units.iter().map(|unit| unit.kernels.len()).sum::<usize>(), 1, "{plan}");
}

#[helper]
fn divided(a: i32, b: i32) -> i32 {
    a / b
}

#[mapreduce(combine = divided, identity = 1, axis = x)]
fn quotient_of_row(v: i32) -> i32 {
    v
}

#[test]
fn a_combiner_s_fault_outside_a_crop_is_still_reported() {
    let rows = quotient_of_row::apply(&Image::from_fn([4, 90], |_, y, _| i32::from(y != 80)));
    assert!(matches!(cpu().eval(&rows.crop([0; 3], [1, 4])), Err(Error::Fault { .. })));
}

#[test]
fn the_identities_of_empty_lines_are_streamed() {
    let rows = quotient_of_row::apply(&Image::from_fn([0, 5], |_, _, _| 0));
    let mut found = Vec::new();
    let copy = |tile: Tile<i32>| Ok::<_, Error>(Vec::from_iter((0..tile.shape.height).map(|y| tile.row(y, 0)[0])));
    cpu()
        .for_each_tile(&rows, [1, 1], copy, |rows| {
            found.extend(rows);
            Ok(())
        })
        .unwrap();
    assert_eq!(found, [1; 5]);
}
