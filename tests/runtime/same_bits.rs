//! Fused, unfused and under any tuning, each pipeline gives the bits of its plain loops.

use super::case::{Bits, Case};
use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, UNFUSED, cpu, opencl};
use super::kernels::cross;
use super::pipelines;
use super::plain::{BORDERS, filter, floats};
use hcv::__private::testing::{CUTS, eval_as};
use hcv::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Flat,
    Volume,
    /// On OpenCL its producer is a unit of its own, and no register tile holds the rest.
    OpenRadius,
    /// It has no tile in local memory, and its strips and rows on the CPU are subtrees.
    Reduction,
}

struct Subject {
    case: fn(Shape, Border) -> Case,
    kind: Kind,
    /// Spreads the borders and tunings over the pipelines, since each combination costs OpenCL a build.
    turn: usize,
}

type Settings = [(&'static str, usize); 8];

fn settings(memory: usize, [x, y, z]: [usize; 3], [access, group, across, local_bins]: [usize; 4]) -> Settings {
    [
        ("memory", memory),
        ("tile_x", x),
        ("tile_y", y),
        ("tile_z", z),
        ("access", access),
        ("group", group),
        ("across", across),
        ("local_bins", local_bins),
    ]
}

impl Subject {
    fn shapes(&self, widths: &[usize], heights: &[usize]) -> Vec<Shape> {
        let depth = |width, height| if self.kind == Kind::Volume { 1 + (width + 2 * height) % 5 } else { 1 };
        let shapes = widths.iter().flat_map(|&width| heights.iter().map(move |&height| (width, height)));
        shapes.map(|(width, height)| [width, height, depth(width, height)].into()).collect()
    }

    fn small_shapes(&self) -> Vec<Shape> {
        let sizes = Vec::from_iter(1..=20);
        self.shapes(&sizes, &sizes)
    }

    /// They cross several strips, tiles and work-groups.
    fn odd_shapes(&self) -> Vec<Shape> {
        match self.kind {
            Kind::Volume => vec![[67, 35, 9].into(), [131, 5, 7].into()],
            _ => vec![[301, 70].into(), [37, 35, 3].into()],
        }
    }

    fn memories(&self) -> Vec<usize> {
        if self.kind == Kind::Reduction { vec![GLOBAL, REGISTERS] } else { vec![GLOBAL, REGISTERS, LOCAL] }
    }

    fn small_sizes_on_the_cpu(&self) {
        let runtime = cpu();
        let slivers = [("strip", 4), ("rows", if self.kind == Kind::Reduction { 16 } else { 3 }), ("slices", 2)];
        for (shape, border) in self.small_shapes().into_iter().flat_map(|shape| BORDERS.map(|border| (shape, border))) {
            let mut case = (self.case)(shape, border);
            let [fused, unfused] = [FUSED, UNFUSED].map(|cuts| case.check_as(&runtime, cuts, &[]));
            assert!(unfused > 1 && (fused == 1 || border == Border::Wrap), "{fused} and {unfused} units at {shape}");
            assert_eq!(case.check_as(&runtime, FUSED, &slivers), fused);
        }
    }

    fn every_knob_value_on_the_cpu(&self) {
        let runtime = cpu();
        for (offset, border) in BORDERS.into_iter().enumerate() {
            let mut case = (self.case)(self.odd_shapes()[offset % 2], border);
            let knobs = case.knobs(&runtime);
            // All knobs turn at once, out of step from one border to the next.
            for round in 0..knobs.iter().map(|(_, values)| values.len()).max().unwrap() {
                let value = |index: usize, values: &[usize]| values[(round + index * offset) % values.len()];
                let settings = knobs.iter().enumerate().map(|(index, (name, values))| (*name, value(index, values)));
                assert!(case.check_as(&runtime, FUSED, &Vec::from_iter(settings)) > 0);
            }
            if offset == self.turn % 4 {
                (0..CUTS).for_each(|cuts| assert!(case.check_as(&runtime, cuts, &[]) > 0));
            }
        }
    }

    /// Fused, every unit takes the settings, but for an open radius in a register tile.
    fn assert_taken(&self, taken: usize, border: Border, settings: &Settings) {
        let units = if self.kind == Kind::OpenRadius && settings[0].1 != REGISTERS { 2 } else { 1 };
        assert!(taken == units || (border == Border::Wrap && taken > 0), "{taken} units took {settings:?}");
    }

    fn each_memory_on_opencl(&self) {
        let Some(runtime) = opencl() else { return };
        let depth = if self.kind == Kind::Volume { 2 } else { 1 };
        for memory in self.memories() {
            let turn = self.turn + memory;
            let (border, [x, y]) = (BORDERS[turn % 4], [[4, 2], [2, 2], [2, 1]][turn % 3]);
            let tile = if self.kind == Kind::Volume { [2, 1, depth] } else { [x, y, depth] };
            let settings = settings(memory, tile, [[16, 4, 8][turn % 3], 32 << (turn % 2), 4 << (turn % 3), turn % 2]);
            // A register tile is built again for rows that are not padded, which one pipeline is enough to show.
            let is_narrow = memory != REGISTERS || self.turn == 0;
            let widths: &[usize] = if is_narrow { &[1, 2, 3, 7, 12, 15, 16, 19, 33] } else { &[32, 33, 39] };
            for shape in [self.shapes(widths, &[1, 2, 3, 6, 11, 16, 19]), self.odd_shapes()].concat() {
                self.assert_taken((self.case)(shape, border).check_as(&runtime, FUSED, &settings), border, &settings);
            }
        }
    }

    fn small_sizes_on_opencl(&self, borders: &[Border], memories: &[usize], unfused: bool) {
        let Some(runtime) = opencl() else { return };
        for (&border, shape) in borders.iter().flat_map(|at| self.small_shapes().into_iter().map(move |of| (at, of))) {
            let mut case = (self.case)(shape, border);
            for settings in memories.iter().map(|&memory| settings(memory, [2, 2, 1], [16, 32, 4, 1])) {
                self.assert_taken(case.check_as(&runtime, FUSED, &settings), border, &settings);
            }
            assert!(!unfused || case.check_as(&runtime, UNFUSED, &[]) > 1);
        }
    }

    fn large_tiles_on_opencl(&self) {
        let Some(runtime) = opencl() else { return };
        let tiles = [[1, 1, 1], [4, 4, 2], [8, 2, 4], [4, 16, 1], [16, 4, 1], [8, 8, 1], [16, 16, 1], [32, 1, 1]];
        for memory in self.memories().into_iter().skip(1) {
            let mut taken = 0;
            for (turn, [x, y, z]) in (self.turn..).zip(tiles) {
                let tile = [x, y, if self.kind == Kind::Volume { z } else { 1 }];
                let group = 32 << (turn % if memory == LOCAL { 3 } else { 5 });
                let settings = settings(memory, tile, [[16, 4, 8][turn % 3], group, 4 << (turn % 7), turn % 2]);
                for shape in self.odd_shapes() {
                    taken += (self.case)(shape, BORDERS[turn % 5]).check_as(&runtime, FUSED, &settings).min(1);
                }
            }
            // Few tiles of a volume fit in local memory.
            assert!(
                taken >= if self.kind == Kind::Volume { 4 } else { 6 },
                "only {taken} runs took their settings in memory {memory}"
            );
        }
    }

    fn a_large_image_on_opencl(&self) {
        let Some(runtime) = opencl() else { return };
        let shape = if self.kind == Kind::Volume { [259, 131, 127] } else { [4099, 1031, 1] };
        let mut case = (self.case)(shape.into(), BORDERS[self.turn % 4]);
        case.check(&runtime);
        case.check(&cpu());
        assert!(case.check_as(&runtime, FUSED, &[]) < case.check_as(&runtime, UNFUSED, &[]));
    }
}

macro_rules! subjects {
    ($($turn:literal $name:ident $kind:ident;)+) => {$(
        mod $name {
            use super::*;

            pub const SUBJECT: Subject = Subject { case: pipelines::$name, kind: Kind::$kind, turn: $turn };

            #[test]
            fn small_sizes_on_the_cpu() {
                SUBJECT.small_sizes_on_the_cpu();
            }

            #[test]
            fn every_knob_value_on_the_cpu() {
                SUBJECT.every_knob_value_on_the_cpu();
            }

            #[test]
            fn each_memory_on_opencl() {
                SUBJECT.each_memory_on_opencl();
            }

            #[test]
            #[ignore = "too many builds for a CPU device"]
            fn small_sizes_under_every_border_on_opencl() {
                SUBJECT.small_sizes_on_opencl(&BORDERS, &SUBJECT.memories(), true);
            }

            #[test]
            #[ignore = "too many builds for a CPU device"]
            fn large_tiles_on_opencl() {
                SUBJECT.large_tiles_on_opencl();
            }

            #[test]
            #[ignore = "too slow without optimisation"]
            fn a_large_image_on_opencl() {
                SUBJECT.a_large_image_on_opencl();
            }
        }
    )+};
}
subjects! {
    0 chain Flat;
    1 diamond Flat;
    2 several_outputs Flat;
    3 pyramid Flat;
    4 volume Volume;
    5 thinned_volume Volume;
    6 open_radius OpenRadius;
    8 colour Flat;
    7 float_sum Reduction;
    9 tuple_combine Reduction;
    11 integer_sum Reduction;
    10 by_key Reduction;
}

#[test]
fn stacked_rows_on_the_cpu() {
    let subject = Subject { case: pipelines::stacks, kind: Kind::Flat, turn: 0 };
    subject.small_sizes_on_the_cpu();
    subject.every_knob_value_on_the_cpu();
    // Wide enough for a source's rows to be read in place.
    let mut case = pipelines::stacks([601, 23].into(), Border::Mirror);
    // Only optimised kernels have vector code to stack.
    let values = if cfg!(debug_assertions) { vec![0] } else { vec![0, 1] };
    assert!(case.knobs(&cpu()).contains(&("stacking", values)));
    assert_eq!(case.check_as(&cpu(), FUSED, &[("stacking", 1), ("strip", 1024), ("rows", 9)]), 1);
}

#[test]
fn a_chain_at_every_small_size_on_opencl() {
    chain::SUBJECT.small_sizes_on_opencl(&[Border::Reflect], &[GLOBAL], true);
}

#[test]
fn an_open_radius_in_local_memory_on_opencl() {
    let Some(runtime) = opencl() else { return };
    for (shape, reach) in chain::SUBJECT.shapes(&[1, 5, 37], &[1, 4, 35]).into_iter().zip([0, 1, 3, 9].iter().cycle()) {
        let input = floats(shape, Border::Mirror);
        let expected = filter(&input, |w| cross(w, *reach));
        let mut case = Case::new(input, expected, |input| cross::apply(input, *reach));
        assert_eq!(case.check_as(&runtime, FUSED, &settings(LOCAL, [2, 2, 1], [16, 32, 8, 0])), 1);
    }
}

#[test]
fn a_window_is_reflected_right_on_both_sides_of_the_image_s_size() {
    let Some(runtime) = opencl() else { return };
    for border in [Border::Mirror, Border::Reflect] {
        for (shape, reach) in [[6, 9], [9, 6]].into_iter().flat_map(|shape| (4..8).map(move |reach| (shape, reach))) {
            let input = floats(shape, border);
            let output = cross::apply(&input, reach);
            eval_as(&runtime, &output, 0, &[("memory", GLOBAL)]).unwrap();
            assert_eq!(output.bits(), filter(&input, |w| cross(w, reach)).bits(), "{border:?} {shape:?} {reach}");
        }
    }
}
