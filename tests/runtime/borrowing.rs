//! Images that read the caller's memory, and results that are written to it.

use super::devices::{both, builder, cpu, opencl, opencl_from};
use super::kernels::{bleed, deep, halve, product, skew, tally};
use super::plain::{BORDERS, floats, noise};
use hcv::__private::testing::{activity, eval_split, with_device_memory};
use hcv::prelude::*;
use hcv::{Error, Runtime};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

const GAP: f32 = -12345.0;

/// Reads a table along its rows, in runs, across them, at one place for a whole row, and outside.
#[map]
fn lookups(v: f32, table: Table<f32>, p: Pos) -> f32 {
    let (x, y) = ((v * 9.0) as i32 + p.y, p.x * 3 / 4 - 2);
    let run = table.at3(x, y, p.z) - table.at3(x + 1, y, p.z);
    run + 3.0 * table.at3(p.x, p.y, p.z) + 5.0 * table.at3(p.x * 2 / 3, p.y + 1, 1) + table.at(2, p.y)
}

#[map]
fn turned(table: Table<[u8; 3]>, p: Pos) -> [u8; 3] {
    table.at(p.y, p.x)
}

#[scan(axis = y, init = 0.0)]
fn down(sum: f32, v: f32) -> (f32, f32) {
    (sum + v, sum)
}

#[mapreduce(sum, axis = x)]
fn across(v: f32) -> f32 {
    v
}

/// The rows of an image, this far apart. The last has no gap after it.
fn spread<T: Copy>(pixels: &[T], width: usize, stride: usize, gap: T) -> Vec<T> {
    pixels.chunks(width).collect::<Vec<_>>().join(&vec![gap; stride - width][..])
}

/// Compares a pipeline from borrowed rows into the caller's with the same pipeline on images of their own.
#[track_caller]
fn check(runtime: &Runtime, input: &Image<f32>, gap: usize, pipeline: impl Fn(&Image<f32>) -> Image<f32>) {
    let expected = pipeline(input);
    cpu().eval(&expected).unwrap();
    let (from, to) = (input.shape().width, expected.shape().width);
    let rows = spread(input.pixels().unwrap(), from, from + gap, GAP);
    let expected = spread(expected.pixels().unwrap(), to, to + 2 * gap, GAP);
    let mut out = vec![GAP; expected.len()];
    hcv::scope(|scope| {
        let image = scope.image(input.shape(), &rows, from + gap).unwrap().with_border(input.border());
        runtime.eval_into(&pipeline(&image), &mut out, to + 2 * gap).unwrap();
    });
    assert!(out == expected, "{input:?} with gaps of {gap} on {runtime:?}");
}

#[test]
fn every_kind_of_read_and_write_keeps_to_the_rows_on_the_cpu() {
    let runtime = cpu();
    let shapes = [[1, 9, 1], [3, 2, 1], [40, 1, 1], [67, 33, 1], [700, 21, 1], [70, 9, 4]];
    for (index, shape) in shapes.into_iter().enumerate() {
        for gap in [0, 1, 13] {
            let input = floats(shape, BORDERS[(index + gap) % BORDERS.len()]);
            check(&runtime, &input, gap, |image| product::apply(image, image));
            check(&runtime, &input, gap, |image| halve::apply(&skew::apply(image)));
            check(&runtime, &input, gap, deep::apply);
            check(&runtime, &input, gap, |image| lookups::apply(image, image));
            check(&runtime, &input, gap, down::apply);
            check(&runtime, &input, gap, across::apply);
            check(&runtime, &input, gap, Image::clone);
            check(&runtime, &input, gap, |image| image.on_host(image.shape(), |from, to| to.copy_from_slice(from)));
        }
    }
}

#[test]
fn rows_go_to_a_device_and_back_whole_through_staging_and_in_slabs() {
    let Some(runtime) = opencl() else { return };
    for (shape, gap) in [([40, 30], 0), ([48, 30], 3), ([401, 200], 7)] {
        check(&runtime, &floats(shape, Border::Clamp), gap, skew::apply);
    }
    assert!(activity(&runtime).staged_bytes > 0);
    let Some(small) = opencl_from(with_device_memory(builder().no_cache(), 40 << 10)) else { return };
    check(&small, &floats([61, 257], Border::Clamp), 5, skew::apply);
    // The new program was compared with the CPU in the caller's rows.
    assert!(activity(&small).launches > 2 && activity(&small).wrong_programs == 0);
}

#[test]
fn devices_that_share_a_unit_read_the_same_rows() {
    let Some(runtime) = opencl() else { return };
    let input = floats([40, 30], Border::Clamp);
    let rows = spread(input.pixels().unwrap(), 40, 43, GAP);
    hcv::scope(|scope| {
        let result = skew::apply(&scope.image([40, 30], &rows, 43).unwrap());
        assert_eq!(eval_split(&runtime, &result, 4, |piece| piece % 2 == 0).unwrap(), 1);
        assert_eq!(result.pixels().unwrap(), skew::apply(&input).pixels().unwrap());
    });
}

#[test]
fn a_stride_of_channels_need_not_be_whole_pixels() {
    let input = noise([70, 70], Border::Mirror, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    let rows = spread(input.pixels().unwrap().as_flattened(), 210, 212, 7);
    for pipeline in [bleed::apply, |image: &Image<[u8; 3]>| turned::apply([70, 70], image)] {
        let expected = spread(pipeline(&input).pixels().unwrap().as_flattened(), 210, 211, 9);
        let mut out = vec![9; expected.len()];
        hcv::scope(|scope| {
            let image = scope.interleaved([70, 70], &rows, 212).unwrap().with_border(Border::Mirror);
            pipeline(&image).eval_into_interleaved(&mut out, 211).unwrap();
        });
        assert_eq!(out, expected);
    }
    let error = hcv::scope(|scope| scope.interleaved::<u8, 3>([70, 70], &rows, 209)).unwrap_err();
    assert!(matches!(error, Error::Shape { .. }) && error.to_string().contains("210 channels"), "{error}");
    assert!(hcv::scope(|scope| scope.interleaved::<u8, 3>([70, 70], &rows[1..], 212)).is_err());
}

#[test]
fn bins_are_written_to_the_rows_and_the_image_stays_pending() {
    let input = floats([40, 30], Border::Clamp);
    let expected = spread(tally::apply([8, 5], &input).pixels().unwrap(), 8, 9, [7; 2]);
    for runtime in both() {
        let bins = tally::apply([8, 5], &input);
        let mut out = vec![[7; 2]; expected.len()];
        runtime.eval_into(&bins, &mut out, 9).unwrap();
        assert!(out == expected && format!("{bins:?}").contains("pending"));
        out.fill([0; 2]);
        assert_eq!(spread(bins.pixels().unwrap(), 8, 9, [7; 2]), expected);
    }
}

#[test]
fn denormals_are_flushed_within_the_rows_only() {
    let runtime = builder().flush_denormals(true).build().unwrap();
    let tiny = f32::from_bits(5);
    let (rows, mut out) = ([1.0, 2.0, tiny, 3.0, tiny], [tiny; 5]);
    hcv::scope(|scope| runtime.eval_into(&down::apply(&scope.image([2, 2], &rows, 3)?), &mut out, 3)).unwrap();
    assert_eq!(out.map(f32::to_bits), [0.0, 0.0, tiny, 1.0, 2.0].map(f32::to_bits));
}

#[test]
fn whatever_leaves_the_scope_keeps_the_pixels_that_it_saw() {
    let input = floats([40, 30], Border::Clamp);
    let expected = skew::apply(&input);
    for runtime in both() {
        for stride in [40, 41] {
            let mut rows = spread(input.pixels().unwrap(), 40, stride, GAP);
            let mut thrown = None;
            let (image, pending, uploaded, slice) = hcv::scope(|scope| {
                let borrow = || scope.image([40, 30], &rows, stride).unwrap();
                let uploaded = borrow();
                runtime.eval(&skew::apply(&uploaded)).unwrap();
                // Many more than the scope has room for at first come and go.
                let image = borrow();
                (0..100).for_each(|_| drop(borrow()));
                (image, skew::apply(&borrow()), uploaded, Box::leak(Box::new(borrow())).pixels().unwrap())
            });
            let unwound = catch_unwind(AssertUnwindSafe(|| {
                hcv::scope(|scope| {
                    thrown = scope.image([40, 30], &rows, stride).ok();
                    std::panic::resume_unwind(Box::new(()))
                })
            }));
            assert!(unwound.is_err());
            rows.fill(GAP);
            assert_eq!(slice, input.pixels().unwrap());
            for result in [pending, skew::apply(&image), skew::apply(&uploaded), skew::apply(&thrown.unwrap())] {
                runtime.eval(&result).unwrap();
                assert_eq!(result.pixels().unwrap(), expected.pixels().unwrap());
            }
        }
    }
}

#[test]
fn the_scope_waits_for_another_thread_that_reads_in_place() {
    let rows = vec![3u8; 64];
    let address = rows.as_ptr().addr();
    let has_read = Arc::new(AtomicBool::new(false));
    let reader = hcv::scope(|scope| {
        let (started, has_started) = mpsc::channel();
        let has_read = Arc::clone(&has_read);
        let sum = scope.image([8, 8], &rows, 8).unwrap().on_host([1, 1], move |pixels, sum: &mut [u8]| {
            started.send(pixels.as_ptr().addr()).unwrap();
            std::thread::sleep(Duration::from_millis(50));
            sum[0] = pixels.iter().sum();
            has_read.store(true, SeqCst);
        });
        let reader = std::thread::spawn(move || sum.into_vec());
        assert_eq!(has_started.recv().unwrap(), address);
        reader
    });
    assert!(has_read.load(SeqCst));
    assert_eq!(reader.join().unwrap().unwrap(), [192]);
}

#[test]
fn frames_in_flight_outlive_the_scope_of_each() {
    let input = floats([300, 200], Border::Clamp);
    let expected = skew::apply(&input);
    for runtime in both() {
        let mut rows = Vec::new();
        let results = runtime.stream(0..8, |_| {
            rows = spread(input.pixels().unwrap(), 300, 303, GAP);
            let result = hcv::scope(|scope| skew::apply(&scope.image([300, 200], &rows, 303).unwrap()));
            rows.fill(GAP);
            result
        });
        assert_eq!(results.filter(|own| own.as_ref().unwrap().pixels().ok() == expected.pixels().ok()).count(), 8);
    }
}
