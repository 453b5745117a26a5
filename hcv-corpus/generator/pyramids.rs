//! Families that change an image's size.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::mix;
use crate::pixels::{F32, I16, LINEAR_RGBA, Pixel, RGB, U8, U16, list};
use crate::stencils::filter;

/// Interpolates between the four nearest pixels.
fn enlarge(name: &str, pixel: Pixel, [across, down]: [usize; 2]) -> String {
    let wide = pixel.wide();
    let result = pixel.build(|channel| {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|tap| format!("{} as {wide}", pixel.channel(tap, channel)));
        wide.scale(&format!("(5 as {wide}) * {a} + {b} + {c} + {d}"))
    });
    format!(
        "#[stencil(radius = 1, upsample = ({across}, {down}))]
         fn {name}(w: Window<{pixel}>, p: Pos) -> {pixel} {{
             let dx = if p.x % {across} == 0 {{ -1 }} else {{ 1 }};
             let dy = if p.y % {down} == 0 {{ -1 }} else {{ 1 }};
             let (a, b, c, d) = (w.center(), w.at(dx, 0), w.at(0, dy), w.at(dx, dy));
             {result}
         }}\n"
    )
}

/// Goes down three levels, and mixes each into the one above on the way back.
pub fn pyramid(member: usize, dice: &mut Dice) -> Program {
    let (pixel, radius) = nth(member, &[(F32, 2), (I16, 1), (LINEAR_RGBA, 1), (RGB, 1)]);
    let kernels = [
        filter("rows", [pixel; 2], [0, radius, 0], ", stride = (1, 2)", dice),
        filter("columns", [pixel; 2], [radius, 0, 0], ", stride = (2, 1)", dice),
        enlarge("up", pixel, [2, 2]),
        mix("join", [pixel; 2], 2, 2, dice),
        format!(
            "fn levels(image: &Image<{pixel}>, count: usize) -> Image<{pixel}> {{
                 if count == 0 {{ return image.clone(); }}
                 let coarse = levels(&columns::apply(&rows::apply(image)), count - 1);
                 join::apply(image, &up::apply(image.shape(), &coarse))
             }}"
        ),
    ];
    Program { kernels: kernels.concat(), expression: format!("levels({}, 3)", pixel.input(0)) }
}

pub fn upsampling(member: usize, dice: &mut Dice) -> Program {
    let (pixel, [across, down]) = nth(member, &[(U8, [2, 2]), (F32, [3, 3]), (U16, [1, 2]), (F32, [4, 4])]);
    let stride = format!(", stride = ({across}, {down})");
    Program {
        kernels: filter("small", [pixel; 2], [0; 3], &stride, dice) + &enlarge("kernel", pixel, [across, down]),
        expression: format!("kernel::apply(inputs.size, &small::apply({}))", pixel.input(0)),
    }
}

/// Filters a volume at every other position into several images.
pub fn subbands(member: usize, dice: &mut Dice) -> Program {
    let (pixel, stride, [rx, ry, rz]) = nth(member, &[(F32, "(2, 2, 2)", [1, 1, 1]), (U16, "(2, 1, 1)", [2, 0, 0])]);
    let taps = || {
        (-rz..=rz).flat_map(|dz: i32| (-ry..=ry).flat_map(move |dy: i32| (-rx..=rx).map(move |dx: i32| (dx, dy, dz))))
    };
    let bands = list(0..3, ", ", |_| list(taps(), " + ", |at| format!("{} * w.at3{at:?} as f32", F32.weight(dice))));
    Program {
        kernels: format!(
            "#[stencil(radius = ({rx}, {ry}, {rz}), stride = {stride})]
             fn kernel(w: Window<{pixel}>) -> (f32, f32, f32) {{ ({bands}) }}"
        ),
        expression: format!("kernel::apply(&inputs.volume::<{pixel}>())"),
    }
}
