//! Families that read several slices of a volume, but few pixels of each.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::mix;
use crate::pixels::{F32, I16, Pixel, U16, list};
use crate::stencils::filter;

/// The six nearest neighbours' differences from the centre, each through a function.
fn star(name: &str, pixel: Pixel, function: &str, outputs: usize, dice: &mut Dice) -> String {
    let offsets = ["-1, 0, 0", "1, 0, 0", "0, -1, 0", "0, 1, 0", "0, 0, -1", "0, 0, 1"];
    let mut sum = || {
        let term = |at| format!("{{ let d = w.at3({at}) - w.center(); {} * {function} }}", pixel.weight(dice));
        format!("({})", list(offsets, " + ", term))
    };
    let (results, types) = (list(0..outputs, ", ", |_| sum()), list(0..outputs, ", ", |_| pixel.to_string()));
    format!("#[stencil(radius = (1, 1, 1))] fn {name}(w: Window<{pixel}>) -> ({types}) {{ ({results}) }}\n")
}

pub fn cross(member: usize, dice: &mut Dice) -> Program {
    let (pixel, function, outputs, steps) =
        nth(member, &[(F32, "d / (1.0 + d.abs())", 1, 3), (F32, "d", 2, 1), (I16, "d.max(-9)", 1, 2)]);
    let input = format!("&inputs.volume::<{pixel}>()");
    let applied = (0..steps).fold(input, |input, _| format!("&kernel::apply({input})"));
    Program { kernels: star("kernel", pixel, function, outputs, dice), expression: applied[1..].into() }
}

/// Filters along each axis in turn, twice over, and then a map of both results.
pub fn volume_chain(member: usize, dice: &mut Dice) -> Program {
    let (pixel, radius) = nth(member, &[(F32, 3), (U16, 1)]);
    let kernels = [
        filter("deep", [pixel; 2], [0, 0, radius], "", dice),
        filter("down", [pixel; 2], [0, radius, 0], "", dice),
        filter("across", [pixel; 2], [radius, 0, 0], "", dice),
        mix("join", [pixel; 2], 2, 12, dice),
    ];
    let expression = format!(
        "{{ let v = deep::apply(&inputs.volume::<{pixel}>());
            join::apply(&across::apply(&down::apply(&v)), &down::apply(&across::apply(&v))) }}"
    );
    Program { kernels: kernels.concat(), expression }
}
