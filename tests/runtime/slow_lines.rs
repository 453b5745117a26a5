//! The lines that a plan names as slow on the CPU.

use super::devices::cpu;
use super::kernels::skew;
use super::lines::SCANS;
use super::plain::{floats, noise};
use hcv::Evaluate;
use hcv::prelude::*;

const CURVE: [u8; 4] = [3, 1, 4, 1];

const START: u32 = line!();
#[helper]
fn looked_up(t: Table<u8>, v: u8) -> u8 {
    t.get(v as i32)
}

#[stencil(radius = 1)]
fn sluggish(w: Window<u8>, t: Table<u8>, p: Pos) -> u8 {
    let v = w.center() ^ t.at(p.x + 1, p.y) ^ t.at(p.x / 2, p.y);
    let column = t.at(p.y, p.x);
    let curved = CURVE[v as usize % 4];
    let moved = w.at(v as i32 & 1, 0);
    column ^ curved ^ moved ^ looked_up(t, v)
}

/// Checks the one unit's lines, and that the plan prints each. Without optimisation, only the kernel is named.
#[track_caller]
fn assert_slow(pending: impl Evaluate + Copy, kernel: &str, optimised: &[String]) {
    let unoptimised = [format!("`{kernel}` runs one pixel at a time: its crate is not optimised")];
    let expected = if cfg!(debug_assertions) { &unoptimised } else { optimised };
    let plan = cpu().explain(pending).unwrap();
    assert_eq!(Vec::from_iter(plan.units.iter().map(|unit| &unit.slow_lines)), [expected]);

    let printed = plan.to_string();
    let words = Vec::from_iter(printed.split_whitespace()).join(" ");
    assert!(expected.iter().all(|line| words.contains(&format!("slow {line}"))), "{printed}");
    assert_eq!(printed.lines().filter(|line| line.starts_with("  slow ")).count(), expected.len(), "{printed}");
    assert!(printed.lines().all(|line| line.chars().count() <= 80), "{printed}");
}

#[test]
fn each_gather_is_named_once_by_its_line() {
    let detour = ", and a border other than `Clamp` takes a detour where it reads outside";
    for (border, detour) in [(Border::Clamp, ""), (Border::Mirror, detour)] {
        let lines = [
            (3, format!("gathers from a table{detour}")),
            (9, format!("gathers down a table's column{detour}")),
            (10, "gathers from an array".into()),
            (11, "reads a window at an offset that differs between pixels".into()),
        ];
        let lines = lines.map(|(line, why)| format!("`sluggish` at {}:{} {why}", file!(), START + line));
        let input = noise([70, 9], border, |bits| bits as u8);
        assert_slow(&sluggish::apply(&sluggish::apply(&input, &input), &input), "sluggish", &lines);
    }
}

#[test]
fn of_plain_kernels_only_a_scan_along_x_is_slow() {
    let input = floats([70, 9], Border::Mirror);
    assert_slow(&skew::apply(&input), "skew", &[]);
    assert_slow(&SCANS[1][0](&input), "down", &[]);
    let serial = "`right` runs one pixel at a time: each step of a scan along x waits for the one before";
    assert_slow(&SCANS[0][0](&input), "right", &[serial.into()]);
}
