//! Families of several stages, which fuse.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::mix;
use crate::pixels::{F32, F64, I16, LINEAR_RGB, Pixel, RGB, U8, U16, list};
use crate::stencils::filter;

/// Applies `stage0`, `stage1` and so on in turn.
fn in_turn(kernels: Vec<String>, from: Pixel) -> Program {
    let applied = (0..kernels.len()).fold(from.input(0), |input, stage| format!("&stage{stage}::apply({input})"));
    Program { kernels: kernels.concat(), expression: applied[1..].into() }
}

pub fn separable(member: usize, dice: &mut Dice) -> Program {
    let (pixel, radius) =
        nth(member, &[(U8, 1), (F32, 1), (U16, 2), (F32, 3), (U8, 3), (RGB, 1), (F32, 6), (F64, 2), (U8, 4)]);
    let between = Pixel { channels: pixel.channels, ..dice.pick(&[pixel.wide(), pixel]) };
    let mut radii = [[0, radius, 0], [radius, 0, 0]];
    radii.rotate_left(usize::from(member % 3 == 2));
    let first = filter("stage0", [pixel, between], radii[0], "", dice);
    in_turn(vec![first, filter("stage1", [between, pixel], radii[1], "", dice)], pixel)
}

pub fn chain(member: usize, dice: &mut Dice) -> Program {
    let (outer, inner) = nth(member, &[(F32, F32), (U8, F32), (U8, U8), (F32, F32), (U16, F32), (U8, I16)]);
    let (stages, mut kernels) = (nth(member, &[2, 4, 3, 6, 3, 4, 8, 3, 2, 4]), Vec::new());
    for stage in 0..stages {
        let types = [stage, stage + 1].map(|place| if place % stages == 0 { outer } else { inner });
        let name = format!("stage{stage}");
        kernels.push(if stage == 1 || dice.roll(0..=1) == 0 {
            filter(&name, types, dice.pick(&[[1, 1, 0], [1, 1, 0], [2, 0, 0], [0, 2, 0], [0, 1, 0]]), "", dice)
        } else {
            mix(&name, types, 1, dice.roll(1..=5), dice)
        });
    }
    in_turn(kernels, outer)
}

pub fn morphology(member: usize, _: &mut Dice) -> Program {
    let (pixel, stages) = nth(
        member,
        &[
            (U8, &[("min", 1, 1), ("max", 1, 1)][..]),
            (U16, &[("max", 2, 2)]),
            (U8, &[("max", 0, 3), ("max", 3, 0)]),
            (F32, &[("min", 1, 1)]),
        ],
    );
    let kernel = |(stage, &(extreme, rx, ry)): (usize, &(&str, i32, i32))| {
        let row = |dy| list(-rx..=rx, "", |dx| format!(".{extreme}(w.at({dx}, {dy}))"));
        let body = format!("w.center(){}", list(-ry..=ry, "", row));
        format!("#[stencil(radius = ({rx}, {ry}))] fn stage{stage}(w: Window<{pixel}>) -> {pixel} {{ {body} }}\n")
    };
    in_turn(stages.iter().enumerate().map(kernel).collect(), pixel)
}

/// Two filters of one image, which meet again with it.
pub fn diamond(member: usize, dice: &mut Dice) -> Program {
    let (pixel, left, right) =
        nth(member, &[(F32, [1, 0], [0, 1]), (U8, [1, 1], [2, 2]), (F32, [1, 1], [0, 3]), (I16, [2, 0], [1, 1])]);
    let kernels = [
        mix("head", [pixel; 2], 1, 1, dice),
        filter("left", [pixel; 2], [left[0], left[1], 0], "", dice),
        filter("right", [pixel; 2], [right[0], right[1], 0], "", dice),
        mix("tail", [pixel; 2], 3, 3, dice),
    ];
    let expression =
        format!("{{ let v = head::apply({}); tail::apply(&v, &left::apply(&v), &right::apply(&v)) }}", pixel.input(0));
    Program { kernels: kernels.concat(), expression }
}

/// Many rounds of a filter and a map, which reads the first image again.
pub fn long_chain(member: usize, dice: &mut Dice) -> Program {
    let (pixel, radius) = nth(member, &[(F32, [1, 1, 0]), (U8, [1, 0, 0]), (LINEAR_RGB, [0, 1, 0]), (F32, [0, 3, 0])]);
    let kernels = filter("smooth", [pixel; 2], radius, "", dice) + &mix("restore", [pixel; 2], 2, 2, dice);
    let round = "|v, _| restore::apply(&smooth::apply(&v), first)";
    let rounds = format!("(0..inputs.by_size([20, 10, 4])).fold(first.clone(), {round})");
    Program { kernels, expression: format!("{{ let first = {}; {rounds} }}", pixel.input(0)) }
}

/// A map that units far apart read, so that it is stored or computed again.
pub fn fan_out(member: usize, dice: &mut Dice) -> Program {
    let (from, to, steps) = nth(member, &[(U8, F32, 2), (RGB, LINEAR_RGB, 6)]);
    let kernels = [
        mix("head", [from, to], 1, steps, dice),
        filter("smooth", [to; 2], [1, 0, 0], "", dice),
        mix("tail", [to, from], 2, 1, dice),
    ];
    let stored = "smooth::apply(&smooth::apply(&v).with_border(Border::Wrap))";
    let expression = format!("{{ let v = head::apply({}); tail::apply(&v, &{stored}) }}", from.input(0));
    Program { kernels: kernels.concat(), expression }
}
