//! Kernels with large variables, from threads with small stacks.

use super::devices::both;
use hcv::prelude::*;

const BANDS: usize = 480;

#[stencil(radius = 1)]
fn nine_spectra(w: Window<[f32; BANDS]>) -> f32 {
    let (a, b, c) = (w.at(-1, -1), w.at(0, -1), w.at(1, -1));
    let (d, e, f) = (w.at(-1, 0), w.center(), w.at(1, 0));
    let (g, h, i) = (w.at(-1, 1), w.at(0, 1), w.at(1, 1));
    let mut sum = 0.0;
    for band in 0..BANDS {
        sum += a[band] + b[band] + c[band] + d[band] + e[band] + f[band] + g[band] + h[band] + i[band];
    }
    sum
}

/// Its array is larger than the stacks of the runtime's own threads.
#[map]
fn sieve(v: u32) -> u32 {
    let mut marks = [0u32; 5 << 20];
    let mut at = v as usize;
    while at < marks.len() {
        marks[at] = v;
        at = 2 * at + 1;
    }
    marks[4 * v as usize + 3] + marks[2 * v as usize]
}

#[mapreduce(sum)]
fn spread(v: u32) -> [u32; 1 << 14] {
    let mut bins = [0; 1 << 14];
    bins[v as usize] = 1;
    bins
}

fn on_a_small_stack(job: impl FnOnce() + Send) {
    let thread = std::thread::Builder::new().stack_size(192 << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, job).unwrap().join().unwrap());
}

#[test]
fn a_stencil_that_holds_nine_spectra_runs_from_a_small_stack() {
    let input = Image::from_fn([70, 4], |x, _, _| [x as f32; BANDS]);
    for runtime in both() {
        let sums = nine_spectra::apply(&input);
        on_a_small_stack(|| runtime.eval(&sums).unwrap());
        assert_eq!(sums.pixels().unwrap()[1..4], [1, 2, 3].map(|x| (9 * x * BANDS) as f32));
    }
}

#[test]
fn an_array_of_20_megabytes_and_a_large_reduction_run_from_a_small_stack() {
    let runtime = super::devices::cpu();
    let input = Image::from_fn([2, 3], |x, y, _| (1 + x + 2 * y) as u32);
    let (marks, bins, none) = (sieve::apply(&input), spread::apply(&input), spread::apply(&input.crop([0; 3], [0, 0])));
    on_a_small_stack(|| runtime.eval((&marks, &bins, &none)).unwrap());
    assert_eq!(marks.pixels().unwrap(), [1, 2, 3, 4, 5, 6]);
    assert_eq!((&bins.get().unwrap()[..8], none.get().unwrap()[1]), (&[0, 1, 1, 1, 1, 1, 1, 0][..], 0));
}
