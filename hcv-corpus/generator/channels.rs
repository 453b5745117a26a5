//! Families whose pixels are arrays or structs.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::pixels::{DEEP_RGB, F32, LINEAR_RGB, LINEAR_RGBA, Pixel, RGB, RGBA, U8, list};
use crate::stencils::filter;

/// A filter and a curve that do the same to every channel.
pub fn channelwise(member: usize, dice: &mut Dice) -> Program {
    let (pixel, [rx, ry], curve) = nth(
        member,
        &[
            (RGB, [1, 1], "v.saturating_add(9)"),
            (LINEAR_RGB, [2, 0], "(v + 0.1).powf(0.7)"),
            (LINEAR_RGBA, [0, 2], "v * 0.5 + 0.1"),
            (RGBA, [2, 1], "(v as f32 * 0.8 + 3.0).round() as u8"),
            (DEEP_RGB, [1, 0], "v / 3"),
        ],
    );
    let (wide, scalar) = (pixel.wide(), pixel.scalar);
    let taps = (-ry..=ry).flat_map(|dy: i32| (-rx..=rx).map(move |dx: i32| (dx, dy)));
    let sum = list(taps, " + ", |(dx, dy)| format!("{} * w.at({dx}, {dy})[c] as {wide}", wide.weight(dice)));
    let sum = wide.scale(&sum);
    Program {
        kernels: format!(
            "#[stencil(radius = ({rx}, {ry}))]
             fn smooth(w: Window<{pixel}>) -> {pixel} {{ std::array::from_fn(|c| ({sum}) as {scalar}) }}
             #[map] fn curve(pixel: {pixel}) -> {pixel} {{ pixel.map(|v| {curve}) }}"
        ),
        expression: format!("curve::apply(&smooth::apply({}))", pixel.input(0)),
    }
}

/// Each channel of the result, from a weighted sum of up to three of `from`.
fn matrix(name: &str, [from, to]: [Pixel; 2], finish: &str, dice: &mut Dice) -> String {
    let result = to.build(|channel| {
        let term = |own: usize| format!("{} * {} as f32", F32.weight(dice), from.channel("v", channel + own));
        format!("{{ let x = {}; {finish} }}", list(0..from.channels.min(3), " + ", term))
    });
    format!("#[map] fn {name}(v: {from}) -> {to} {{ {result} }}\n")
}

/// Into other channels, through a filter, and back.
pub fn mixing(member: usize, dice: &mut Dice) -> Program {
    let floats = |channels| Pixel { scalar: "f32", channels };
    let (outer, inner, there, back) = nth(
        member,
        &[
            (RGB, floats(3), "(x + 1.0).cbrt()", "(x * x * x).round().clamp(0.0, 255.0)"),
            (U8, floats(8), "x", "x"),
            (LINEAR_RGB, floats(4), "if x < 0.3 { x * 4.0 } else { (x + 0.1).powf(0.45) }", "x / (x + 1.0)"),
            (DEEP_RGB, floats(2), "x.sqrt()", "x.atan2(90.0) * 999.0"),
            (RGBA, floats(6), "x.max(9.0)", "x.min(255.0)"),
        ],
    );
    let kernels = [
        matrix("there", [outer, inner], there, dice),
        filter("smooth", [inner; 2], nth(member, &[[1, 0, 0], [0, 1, 0]]), "", dice),
        matrix("back", [inner, outer], back, dice),
    ];
    let expression = format!("back::apply(&smooth::apply(&there::apply({})))", outer.input(0));
    Program { kernels: kernels.concat(), expression }
}

/// The best neighbour, as a struct whose fields have one type or several.
pub fn structs(member: usize, _: &mut Dice) -> Program {
    let label = nth(member, &["f32", "u16"]);
    Program {
        kernels: format!(
            "#[derive(Clone, Copy, Data)] struct Vote {{ score: f32, label: {label} }}
             #[map] fn cast(v: f32, p: Pos) -> Vote {{ Vote {{ score: v * v, label: p.x as {label} }} }}
             #[stencil(radius = 1)]
             fn best(w: Window<Vote>) -> Vote {{
                 let others = [w.at(-1, 0), w.at(1, 0), w.at(0, -1), w.at(0, 1)];
                 others.into_iter().fold(w.center(), |a, b| if b.score > a.score {{ b }} else {{ a }})
             }}"
        ),
        expression: format!("best::apply(&best::apply(&cast::apply({})))", F32.input(0)),
    }
}
