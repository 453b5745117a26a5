//! Faults in loops and helpers, and their absence in lanes that do not run.

use super::images::{WIDTH, assert_at, assert_maps, noise, window};
use hcv::Error;
use hcv::prelude::*;

/// 1 everywhere, but `bad` at (100, 1) and in a later row.
fn with_bad_pixel(bad: i32) -> Image<i32> {
    Image::from_fn([WIDTH, 3], |x, y, _| if (x, y) == (100, 1) || (x, y) == (5, 2) { bad } else { 1 })
}

#[track_caller]
fn assert_faults<T: Pixel>(image: &Image<T>, cause: &str) -> String {
    let Err(Error::Fault { message, .. }) = image.pixels() else { panic!("no fault for {cause}") };
    assert!(message.contains(cause) && message.contains("(100, 1"), "{message}");
    message
}

#[test]
fn every_risky_operation_faults_inside_a_loop() {
    #[stencil(radius = 1)]
    fn risky(w: Window<i32>, #[param] which: u32, #[param] trips: i32) -> i32 {
        let (v, mut cells) = (w.center(), [1, 2]);
        for _ in 0..trips {
            match which {
                0 => cells[0] = 7 / v,
                1 => cells[0] = i32::MIN % v,
                2 => cells[0] = 7i32.rem_euclid(v) + 7i32.div_euclid(v),
                3 => cells[0] = 7i32.wrapping_div(v) + 7i32.wrapping_rem(v),
                4 => cells[0] = 7u32.div_ceil(v as u32) as i32,
                5 => cells[0] = v.isqrt(),
                6 => cells[0] = v.ilog2() as i32,
                7 => cells[0] = 0.5f32.clamp(0.0, (v as f32).sqrt()) as i32,
                8 => cells[0] = cells[v as usize],
                9 => cells[v as usize] = 3,
                10 => cells[0] = w.at(0, v),
                _ => {
                    for i in (0..4).step_by(v as usize) {
                        cells[0] += i;
                    }
                }
            }
        }
        cells[0]
    }
    let cases = [
        (0, "division by zero"),
        (-1, "overflows"),
        (0, "division by zero"),
        (0, "division by zero"),
        (0, "division by zero"),
        (-1, "isqrt"),
        (0, "ilog2"),
        (-1, "clamp"),
        (2, "index"),
        (-1, "index"),
        (i32::MIN, "radius"),
        (0, "step_by"),
    ];
    for (which, (bad, cause)) in (0..).zip(cases) {
        let input = with_bad_pixel(bad);
        assert_faults(&risky::apply(&input, which, 2), cause);
        assert_at(&risky::apply(&input, which, 0), |_, _| 1);
    }
}

#[test]
fn a_fault_in_a_helper_names_its_line_and_ends_the_loops() {
    const LINE: u32 = line!() + 5;
    #[helper]
    fn count_down(step: i32) -> i32 {
        let mut left = 10;
        while left != 0 {
            left -= 2 * step / step;
        }
        step
    }
    #[map]
    fn caller(v: i32) -> i32 {
        let mut sum = 0;
        while sum < 3 {
            sum += count_down(v);
        }
        sum
    }
    let message = assert_faults(&caller::apply(&with_bad_pixel(0)), "division by zero");
    assert!(message.contains(&format!("faults.rs:{LINE}")), "{message}");
}

#[test]
fn a_fault_ends_a_loop_with_vast_constant_bounds() {
    #[map]
    fn find(v: i32) -> [u64; 2] {
        let mut found = [0; 2];
        for i in 0..usize::MAX {
            if [3, 2, 1][i] == v {
                found[0] = i as u64;
                break;
            }
        }
        for i in 0..1_000_000_000_000_000 {
            if [3, 2, 1][i] == v {
                found[1] = i as u64;
                break;
            }
        }
        found
    }
    assert_faults(&find::apply(&with_bad_pixel(9)), "index");
}

#[test]
fn lanes_that_do_not_run_do_not_fault() {
    #[helper]
    fn share(total: i32, among: i32, rounds: i32) -> i32 {
        let mut sum = 0;
        for round in 0..rounds {
            sum += (total + round) / among;
        }
        sum
    }
    #[stencil(radius = 1)]
    fn guarded(w: Window<i32>, #[param] zero: i32) -> i32 {
        let (v, mut sum) = (w.center(), 0);
        if v != 0 {
            sum += share(100, v, zero + 3);
        }
        for i in 0..v {
            sum += 60 / (v - i) + [1, 2, 3, 4][i as usize];
        }
        for dx in zero..5 {
            if dx > v.min(1) {
                break;
            }
            sum += w.at(dx, 0);
        }
        if v > 99 {
            sum += share(1, zero, 2) + w.at(zero + 5, 0);
            while zero == 0 {
                sum ^= 1;
            }
        }
        if v < 99 {
            return sum;
        }
        1 / zero
    }
    let input = noise(1, |bits| (bits % 5) as i32);
    assert_at(&guarded::apply(&input, 0), |x, y| guarded(window(&input, x, y), 0));
}

#[test]
fn a_huge_angle_does_not_cut_a_loop_short() {
    #[map]
    fn negative_sines(angle: f32) -> u32 {
        let (mut count, mut factor) = (0, 1.0);
        while factor < 20.0 {
            count += ((angle * factor).sin() < 0.0) as u32;
            factor *= 2.0;
        }
        count
    }
    let input = noise(2, |bits| if bits % 100 == 0 { bits as f32 * 1e20 } else { (bits % 100) as f32 });
    assert_maps(&input, &negative_sines::apply(&input), negative_sines);
}
