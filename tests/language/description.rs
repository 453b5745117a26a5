//! What `STATS` and `opencl()` say about a kernel.

use hcv::prelude::*;
use hcv::{Number, Operation, Pattern};

const RADIUS: i32 = 2;

#[helper]
fn square(v: f32) -> f32 {
    v * v
}

#[stencil(radius = (RADIUS, 1), stride = (2, 1))]
fn energy(w: Window<u8>, mask: u16, #[param] gain: f32) -> (f32, u8) {
    let mut total = 0.0;
    for dy in -1..=1 {
        for dx in -RADIUS..=RADIUS {
            total += square(w.at(dx, dy) as f32);
        }
    }
    (if mask > 0 { total.ln() / gain } else { 0.0 }, 1)
}

#[test]
fn stats_count_through_constant_loops_and_helpers() {
    const STATS: Stats = energy::STATS;
    assert_eq!((STATS.pattern, STATS.radius, STATS.stride), (Pattern::Stencil, [Some(2), Some(1), Some(0)], [2, 1, 1]));
    assert_eq!((STATS.loads, STATS.bytes_in), (16, 3));
    assert_eq!((STATS.branches, STATS.loops, STATS.open_loops), (1, 2, 0));
    let kinds = [Operation::Add, Operation::Multiply, Operation::Convert, Operation::Divide, Operation::Math];
    assert_eq!(kinds.map(|kind| STATS.operations(kind, Number::F32)), [15, 15, 15, 1, 1]);
    assert_eq!(STATS.operations(Operation::Compare, Number::U16), 1);
    assert_eq!(STATS.bytes_out, 5);
}

#[test]
fn stats_follow_generic_arguments_and_mark_open_loops() {
    #[mapreduce(sum, radius = reach)]
    fn total<T: Scalar, const N: usize>(w: Window<[T; N]>, #[param] reach: i32) -> T {
        let mut sum = T::ZERO;
        for dx in 0..=reach {
            for channel in w.at(dx, 0) {
                sum += channel;
            }
        }
        sum
    }
    let (narrow, wide) = (total::<u8, 3>::STATS, total::<f64, 4>::STATS);
    assert_eq!((narrow.pattern, narrow.radius), (Pattern::MapReduce, [None, None, Some(0)]));
    assert_eq!((narrow.loops, narrow.open_loops, narrow.loads), (2, 1, 1));
    assert_eq!((narrow.operations(Operation::Add, Number::U8), narrow.bytes_in, narrow.bytes_out), (3, 3, 1));
    assert_eq!((wide.operations(Operation::Add, Number::F64), wide.bytes_in, wide.bytes_out), (4, 32, 8));
}

#[test]
fn the_opencl_text_has_the_users_names_and_no_holes() {
    let source = energy::opencl();
    for name in ["energy", "square", "total", "gain", "ln_f32"] {
        assert!(source.contains(name), "no `{name}` in\n{source}");
    }
    assert!(!source.contains("$("), "{source}");
}
