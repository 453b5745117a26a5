//! Families of single `#[stencil]` kernels.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::unary;
use crate::pixels::{COMPLEX, F32, F64, I16, Pixel, RGB, RGBA, U8, U16, list};

/// A weighted sum over the whole window. `more` is added to the attribute.
pub fn filter(name: &str, [from, to]: [Pixel; 2], [rx, ry, rz]: [usize; 3], more: &str, dice: &mut Dice) -> String {
    let (wide, [width, height, depth]) = (from.wide(), [rx, ry, rz].map(|radius| 2 * radius + 1));
    let (taps, table, channels) = (width * height * depth, name.to_uppercase(), 0..from.channels);
    let weights = list(0..taps, ", ", |_| wide.weight(dice));
    let sums = list(channels.clone(), " ", |channel| format!("let mut sum{channel} = 0 as {wide};"));
    let steps = list(channels, " ", |channel| format!("sum{channel} += k * {} as {wide};", from.channel("v", channel)));
    let result = to.build(|channel| wide.scale(&format!("sum{}", channel % from.channels)));
    format!(
        "const {table}: [{wide}; {taps}] = [{weights}];
         #[stencil(radius = ({rx}, {ry}, {rz}){more})]
         fn {name}(w: Window<{from}>) -> {to} {{
             {sums}
             for dz in -{rz}..={rz} {{ for dy in -{ry}..={ry} {{ for dx in -{rx}..={rx} {{
                 let k = {table}[(((dz + {rz}) * {height} + dy + {ry}) * {width} + dx + {rx}) as usize];
                 let v = w.at3(dx, dy, dz);
                 {steps}
             }} }} }}
             {result}
         }}\n"
    )
}

pub fn convolution(member: usize, dice: &mut Dice) -> Program {
    let pixel = nth(member, &[U8, F32, U16, F32, U8, RGB, F32, I16, F64, COMPLEX, RGBA, F32]);
    let [rx, ry] =
        nth(member, &[[1, 1], [1, 1], [2, 2], [2, 2], [3, 3], [2, 1], [3, 3], [0, 4], [1, 1], [5, 0], [1, 1], [5, 5]]);
    unary(filter("kernel", [pixel; 2], [rx, ry, 0], "", dice), pixel)
}

/// Weights that depend on the pixels.
pub fn adaptive(member: usize, _: &mut Dice) -> Program {
    let (pixel, radius) = nth(member, &[(F32, 1), (U8, 2), (F32, 3), (U16, 1), (F32, 1), (U8, 1)]);
    let weight = nth(
        member,
        &[
            "1.0 / (1.0 + 9.0 * d * d)",
            "if d.abs() < 40.0 { 1.0 } else { 0.0 }",
            "(-4.0 * d.abs()).exp()",
            "d.abs() + 1.0",
        ],
    );
    let kernel = format!(
        "#[stencil(radius = {radius})]
         fn kernel(w: Window<{pixel}>) -> {pixel} {{
             let (mut sum, mut total) = (0.0, 0.0);
             for dy in -{radius}..={radius} {{ for dx in -{radius}..={radius} {{
                 let d = w.at(dx, dy) as f32 - w.center() as f32;
                 let weight: f32 = {weight};
                 sum += weight * d;
                 total += weight;
             }} }}
             (w.center() as f32 + sum / total) as {pixel}
         }}"
    );
    unary(kernel, pixel)
}

pub fn volume(member: usize, dice: &mut Dice) -> Program {
    let pixel = nth(member, &[F32, I16, F32, U8, F32, U16]);
    let radius = nth(member, &[[1, 1, 1], [1, 1, 1], [0, 0, 2], [1, 0, 1], [1, 1, 0], [0, 1, 1]]);
    Program {
        kernels: filter("kernel", [pixel; 2], radius, "", dice),
        expression: format!("kernel::apply(&inputs.volume::<{pixel}>())"),
    }
}

pub fn decimation(member: usize, dice: &mut Dice) -> Program {
    let (pixel, radius, stride) = nth(member, &[(F32, 2, 2), (U8, 1, 2), (U16, 2, 2), (F32, 1, 3)]);
    unary(filter("kernel", [pixel; 2], [radius, radius, 0], &format!(", stride = {stride}"), dice), pixel)
}

pub fn open_radius(member: usize, _: &mut Dice) -> Program {
    let (pixel, radius, ry) = nth(member, &[(F32, 2, "r"), (U8, 4, "r"), (F32, 9, "0"), (U16, 1, "r")]);
    let wide = pixel.wide();
    Program {
        kernels: format!(
            "#[stencil(radius = (r, {ry}))]
             fn kernel(w: Window<{pixel}>, #[param] r: i32) -> {pixel} {{
                 let mut sum = 0 as {wide};
                 for dy in -{ry}..={ry} {{ for dx in -r..=r {{ sum += w.at(dx, dy) as {wide}; }} }}
                 ({}) as {pixel}
             }}",
            wide.scale("sum")
        ),
        expression: format!("kernel::apply({}, {radius})", pixel.input(0)),
    }
}

/// Comparisons with the centre, counted or packed as bits.
pub fn rank(member: usize, _: &mut Dice) -> Program {
    let (from, to, radius, step) =
        nth(member, &[(U8, "u8", 1, "2 * n"), (F32, "u8", 2, "n"), (U8, "u32", 2, "2 * n"), (U16, "u16", 3, "n")]);
    let kernel = format!(
        "#[stencil(radius = {radius})]
         fn kernel(w: Window<{from}>) -> {to} {{
             let mut n: {to} = 0;
             for dy in -{radius}..={radius} {{ for dx in -{radius}..={radius} {{
                 n = {step} + (w.at(dx, dy) < w.center()) as {to};
             }} }}
             n
         }}"
    );
    unary(kernel, from)
}
