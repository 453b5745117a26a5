//! Structs as locals, params, pixels, states and reduced values, and `bool` as a pixel.

use super::images::{assert_at, assert_maps, noise, window};
use hcv::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Data)]
struct Colour {
    red: u8,
    green: u8,
    blue: u8,
}

/// It has padding, and rustc reorders it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Data)]
struct Sample {
    is_set: bool,
    level: f32,
    counts: [u16; 2],
    colour: Colour,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Data)]
struct Pair<T>(T, T);

fn colours() -> Image<Colour> {
    noise(1, |bits| Colour { red: bits as u8 % 4, green: (bits >> 8) as u8 % 4, blue: (bits >> 16) as u8 })
}

#[test]
fn structs_are_built_changed_and_taken_apart() {
    const BASE: Sample =
        Sample { is_set: true, level: 0.5, counts: [1, 2], colour: Colour { red: 1, green: 2, blue: 3 } };
    const PALETTE: [Colour; 2] = [BASE.colour, Colour { red: 9, green: 8, blue: 7 }];
    #[map]
    fn locals(colour: Colour, #[param] base: Sample) -> Sample {
        let Colour { red, green: other, .. } = colour;
        let mut sample = if red > 1 { Sample { colour, ..base } } else { Sample { level: 2.0, ..Default::default() } };
        sample.counts[other as usize % 2] += u16::from(PALETTE[red as usize % 2].green);
        let mut pair = Pair(red, other);
        if pair < Pair(2, 1) {
            pair.1 += BASE.colour.blue;
        }
        sample.colour.green = match (pair, colour) {
            (Pair(0, n) | Pair(n, 0), _) => n,
            (_, Colour { blue: blue @ 200.., .. }) => blue,
            _ => Colour::default().red + 50,
        };
        sample.is_set ^= Colour { blue: 3, ..colour } == BASE.colour;
        sample
    }
    let input = colours();
    assert_maps(&input, &locals::apply(&input, BASE), |colour| locals(colour, BASE));
}

#[test]
fn struct_and_bool_pixels_pass_through_windows_tables_and_borders() {
    #[map]
    fn split(colour: Colour) -> (Sample, bool) {
        let counts = [colour.blue.into(), 300];
        (Sample { is_set: colour.red > 1, level: colour.blue as f32, counts, colour }, colour.green > 1)
    }
    #[stencil(radius = 1)]
    fn gather(samples: Window<Sample>, flags: Window<bool>, colours: Window<Colour>, all: Table<Sample>) -> Sample {
        let far = all.at(colours.center().blue.into(), 1);
        let near = if flags.at(-1, 1) { samples.at(1, -1) } else { far };
        Sample { colour: colours.at(-1, -1), is_set: near.is_set != flags.at(1, 0), ..near }
    }
    for border in [Border::Mirror, Border::Constant(7.0)] {
        let input = colours().with_border(border);
        let (samples, flags) = split::apply(&input);
        let table = split::apply(&input).0;
        let gathered = gather::apply(&samples, &flags, &input, &table);
        gathered.pixels().unwrap();
        assert_maps(&input, &flags, |colour| split(colour).1);
        assert_at(&gathered, |x, y| {
            gather(window(&samples, x, y), window(&flags, x, y), window(&input, x, y), table.table().unwrap())
        });
    }
    let outside = split::apply(&colours()).0.with_border(Border::Constant(7.5)).table().unwrap().get(-1);
    assert_eq!((outside.is_set, outside.level, outside.counts), (true, 7.5, [7, 7]));
}

#[test]
fn structs_are_reduced_and_carried() {
    #[derive(Clone, Copy, Data)]
    struct Peak {
        value: u8,
        at: i32,
    }
    #[helper]
    impl Peak {
        const NONE: Peak = Peak { value: 0, at: i32::MAX };

        fn higher(self, other: Self) -> Self {
            if (other.value, self.at) > (self.value, other.at) { other } else { self }
        }
    }
    #[mapreduce(combine = Peak::higher, identity = Peak::NONE)]
    fn peak(colour: Colour, p: Pos) -> Peak {
        Peak { value: colour.blue, at: p.y * p.width + p.x }
    }
    #[mapreduce(sum)]
    fn totals(colour: Colour) -> Pair<u32> {
        Pair(colour.red.into(), colour.blue.into())
    }
    #[scan(axis = y, init = Peak::NONE)]
    fn running(so_far: Peak, colour: Colour, p: Pos) -> (Peak, Peak) {
        let best = so_far.higher(Peak { value: colour.blue, at: p.y });
        (best, best)
    }
    let input = colours();
    let all = input.pixels().unwrap();
    let Peak { value, at } = peak::apply(&input).get().unwrap();
    assert_eq!(Some(value), all.iter().map(|colour| colour.blue).max());
    assert_eq!(Some(at as usize), all.iter().position(|colour| colour.blue == value));
    let sum = |channel: fn(&Colour) -> u8| all.iter().map(|colour| u32::from(channel(colour))).sum();
    assert_eq!(totals::apply(&input).get().unwrap(), Pair(sum(|colour| colour.red), sum(|colour| colour.blue)));
    let width = input.shape().width;
    for (index, best) in running::apply(&input).pixels().unwrap().iter().enumerate() {
        let column = (0..=index / width).map(|y| Peak { value: all[y * width + index % width].blue, at: y as i32 });
        let expected = column.fold(Peak::NONE, Peak::higher);
        assert_eq!((best.value, best.at), (expected.value, expected.at));
    }
}

#[test]
fn a_comparison_that_is_written_by_hand_is_refused() {
    #[derive(Clone, Copy, Data)]
    struct Near(f32);
    impl PartialEq for Near {
        fn eq(&self, other: &Near) -> bool {
            (self.0 - other.0).abs() < 1e-9
        }
    }
    #[derive(Clone, Copy, PartialEq, Data)]
    struct Match {
        cost: u8,
        shift: i32,
    }
    impl PartialOrd for Match {
        fn partial_cmp(&self, other: &Match) -> Option<std::cmp::Ordering> {
            self.cost.partial_cmp(&other.cost)
        }
    }
    #[helper]
    fn is_one(v: u8) -> bool {
        Some(Near(v as f32)) == Some(Near(1.0))
    }
    #[map]
    fn in_a_helper(v: u8) -> bool {
        is_one(v)
    }
    #[map]
    fn ordered(v: u8) -> bool {
        Match { cost: v, shift: 0 } < Match { cost: 1, shift: 1 }
    }
    #[map]
    fn not_ordered(v: u8) -> bool {
        Match { cost: v, shift: Near(1.0).0 as i32 } == Match { cost: 1, shift: 1 }
    }
    let input = noise(1, |bits| bits as u8 % 4);
    let message = |image: Image<bool>| image.to_vec().unwrap_err().to_string();
    assert!(message(in_a_helper::apply(&input)).contains("Near>`, but its `PartialEq` is not the derived one"));
    assert!(message(ordered::apply(&input)).contains("Match`, but its `PartialOrd` is not the derived one"));
    assert_maps(&input, &not_ordered::apply(&input), not_ordered);
}

#[test]
fn bools_are_upsampled_and_read_at_half_the_column() {
    #[stencil(radius = 0, upsample = (2, 1))]
    fn doubled(w: Window<f32>) -> bool {
        w.center() > 0.5
    }
    #[map]
    fn halved(levels: Table<bool>, p: Pos) -> f32 {
        levels.at(p.x / 2, 0) as u8 as f32
    }
    let is_set = |x: usize| x * x % 7 < 3;
    let flags = doubled::apply([400, 1], &Image::from_fn([200, 1], |x, _, _| f32::from(is_set(x))));
    assert_eq!(flags.pixels().unwrap(), Vec::from_iter((0..400).map(|x| is_set(x / 2))));
    let levels = halved::apply([800, 1], &flags);
    assert_eq!(levels.pixels().unwrap(), Vec::from_iter((0..800).map(|x| f32::from(is_set(x / 4)))));
}

#[test]
fn a_struct_that_rustc_reorders_is_reduced_down_the_columns() {
    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    struct Tally {
        count: u8,
        sum: u32,
    }
    #[mapreduce(sum, axis = y)]
    fn tally(v: u8) -> Tally {
        Tally { count: 1, sum: v.into() }
    }
    for height in [3, 200] {
        let sums = tally::apply(&Image::from_fn([2, height], |x, _, _| x as u8 + 1));
        assert_eq!(sums.pixels().unwrap(), [1, 2].map(|v| Tally { count: height as u8, sum: v * height as u32 }));
    }
}

#[test]
fn a_window_of_mixed_fields_is_read_at_offsets_that_differ_between_pixels() {
    #[derive(Clone, Copy, Data)]
    struct Sample {
        shift: f32,
        label: u32,
    }

    #[stencil(radius = (5, 0))]
    fn shifted(w: Window<Sample>) -> u32 {
        w.at(w.center().shift as i32, 0).label
    }
    let shift = |x: usize| (x * 7 % 11) as i32 - 5;
    let input = Image::from_fn([90, 1], |x, _, _| Sample { shift: shift(x) as f32, label: x as u32 });
    let expected = Vec::from_iter((0..90).map(|x| (x as i32 + shift(x)).clamp(0, 89) as u32));
    assert_eq!(shifted::apply(&input).pixels().unwrap(), expected);
}
