//! Families of scans, and of reductions along an axis.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::pixels::{F32, F64, I32, LINEAR_RGB, LINEAR_RGBA, Pixel, U8, U16};

fn input(pixel: Pixel, axis: &str) -> String {
    if axis == "z" { format!("&inputs.volume::<{pixel}>()") } else { pixel.input(0) }
}

/// A running sum or a decay. The odd members then go back over the same lines.
pub fn scan(member: usize, dice: &mut Dice) -> Program {
    let (from, to, axis) = nth(
        member,
        &[
            (U8, I32, "x"),
            (F32, F32, "x"),
            (U8, I32, "y"),
            (F32, F32, "y"),
            (F32, F64, "z"),
            (LINEAR_RGBA, LINEAR_RGBA, "y"),
            (LINEAR_RGB, LINEAR_RGB, "x"),
            (U16, U16, "z"),
        ],
    );
    let mut kernel = |name: &str, from: Pixel, direction: &str| {
        let next = to.build(|channel| {
            let (state, v) = (to.channel("state", channel), from.channel("v", channel));
            let decay = if to.is_float() { to.weight(dice) } else { "1".into() };
            format!("{decay} * {state} + {v} as {}", to.scalar)
        });
        let init = to.build(|_| "0".into());
        format!(
            "#[scan(axis = {axis}, init = {init}{direction})]
             fn {name}(state: {to}, v: {from}) -> ({to}, {to}) {{ let next = {next}; (next, next) }}\n"
        )
    };
    let (kernels, forth) = (kernel("forth", from, ""), format!("forth::apply({})", input(from, axis)));
    if member.is_multiple_of(2) {
        return Program { kernels, expression: forth };
    }
    Program { kernels: kernels + &kernel("back", to, ", rev"), expression: format!("back::apply(&{forth})") }
}

pub fn projection(member: usize, _: &mut Dice) -> Program {
    let (from, to, combine) = nth(member / 3, &[(F32, F32, "sum"), (U8, U8, "max")]);
    let axis = nth(member, &["x", "y", "z"]);
    Program {
        kernels: format!("#[mapreduce({combine}, axis = {axis})] fn kernel(v: {from}) -> {to} {{ v }}"),
        expression: format!("kernel::apply({})", input(from, axis)),
    }
}
