//! Families of `#[map]` kernels.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::pixels::{COMPLEX, F32, F64, I16, I32, Pixel, RGB, RGBA, U8, U16, list};

/// A map of `inputs` images in `steps` steps of about two operations.
pub fn mix(name: &str, [from, to]: [Pixel; 2], inputs: usize, steps: usize, dice: &mut Dice) -> String {
    let (wide, parameters) = (from.wide(), list(0..inputs, ", ", |index| format!("v{index}: {from}")));
    let result = to.build(|channel| {
        let operand = |index: usize| format!("({} as {wide})", from.channel(&format!("v{}", index % inputs), channel));
        let body = list(1..=steps.max(inputs - 1), " ", |step| {
            let (v, weight) = (operand(step), wide.weight(dice));
            match dice.roll(0..=3) {
                0 => format!("a = (a + {weight}).min({v} + {v});"),
                1 if !wide.is_float() => format!("a = (a ^ {v}) + (a >> 2);"),
                _ => format!("a = a * {weight} + {v};"),
            }
        });
        format!("{{ let mut a = {}; {body} a }}", operand(0))
    });
    format!("#[map] fn {name}({parameters}) -> {to} {{ {result} }}\n")
}

pub fn unary(kernels: String, from: Pixel) -> Program {
    Program { kernels, expression: format!("kernel::apply({})", from.input(0)) }
}

pub fn arithmetic(member: usize, dice: &mut Dice) -> Program {
    let (pixel, inputs) = (nth(member, &[U8, F32, U16, F32, U8, I32, F64, COMPLEX, RGBA, F32]), dice.roll(1..=3));
    let kernels = mix("kernel", [pixel; 2], inputs, nth(member, &[1, 2, 6, 24, 12, 3, 4, 5, 2, 60]), dice);
    Program { kernels, expression: format!("kernel::apply({})", list(0..inputs, ", ", |index| pixel.input(index))) }
}

pub fn conversion(member: usize, dice: &mut Dice) -> Program {
    let types = nth(member, &[[U8, F32], [F32, U8], [U16, U8], [I16, F64], [RGBA, RGB], [RGB, COMPLEX]]);
    unary(mix("kernel", types, 1, 1, dice), types[0])
}

pub fn transcendental(member: usize, _: &mut Dice) -> Program {
    let (pixel, formula) = nth(
        member,
        &[
            (F32, "(x * x + 0.3).sqrt() / (x + 1.5)"),
            (F32, "(-x).exp()"),
            (U8, "40.0 * (x + 1.0).ln()"),
            (F32, "(3.0 * x).sin() * (x + 0.2).powf(1.7)"),
            (U16, "900.0 * (x * 0.001).tanh()"),
        ],
    );
    unary(format!("#[map] fn kernel(v: {pixel}) -> {pixel} {{ let x = v as f32; ({formula}) as {pixel} }}"), pixel)
}

pub fn lookup(member: usize, _: &mut Dice) -> Program {
    let (from, to, entries) = nth(member, &[(U8, U8, 256), (U8, F32, 256), (U16, U16, 65536), (U8, RGBA, 256)]);
    Program {
        kernels: format!("#[map] fn kernel(v: {from}, table: Table<{to}>) -> {to} {{ table.get(v as i32) }}"),
        expression: format!("kernel::apply({}, &inputs.table::<{to}>({entries}))", from.input(0)),
    }
}

pub fn resampling(member: usize, _: &mut Dice) -> Program {
    let pixel = nth(member, &[F32, U8, F32, U16, U8, F32]);
    let place = nth(
        member,
        &[
            "(0.5 * x, 0.5 * y)",
            "(0.9 * x + 0.4 * y - 0.2 * w, 0.9 * y - 0.4 * x + 0.2 * w)",
            "(y, x)",
            "(w - x, y)",
            "(x + 0.00002 * y * y, y + 0.00001 * x * x)",
            "(0.8 * x + 0.2 * y, 0.8 * y + 0.2 * x)",
        ],
    );
    let sample = if nth(member, &[true, true, false, false, false, true]) {
        "let (a, b) = (u - i as f32, v - j as f32);
         let top = t.at(i, j) as f32 * (1.0 - a) + t.at(i + 1, j) as f32 * a;
         let bottom = t.at(i, j + 1) as f32 * (1.0 - a) + t.at(i + 1, j + 1) as f32 * a;
         let sample = top * (1.0 - b) + bottom * b;"
    } else {
        "let sample = t.at(i, j);"
    };
    Program {
        kernels: format!(
            "#[map] fn kernel(t: Table<{pixel}>, p: Pos) -> {pixel} {{
                 let (x, y, w) = (p.x as f32, p.y as f32, p.width as f32);
                 let (u, v) = {place};
                 let (i, j) = (u as i32, v as i32);
                 {sample}
                 sample as {pixel}
             }}"
        ),
        expression: format!("kernel::apply(inputs.size, {})", pixel.input(0)),
    }
}

pub fn iteration(member: usize, _: &mut Dice) -> Program {
    let (pixel, body) = nth(
        member,
        &[
            (F32, "let mut r = v + 1.0; while (r * r - v).abs() > 0.001 && n < 20 { r = 0.5 * (r + v / r); n += 1; }"),
            (
                U8,
                "let mut k = v as u32; while k > 1 && n < 24 { k = if k % 2 == 0 { k / 2 } else { 3 * k + 1 }; n += 1; }",
            ),
            (U16, "let mut k = v; while k != 0 { k &= k - 1; n += 1; }"),
            (F32, "let mut r = v; while r < 30.0 && n < 48 { r = r * 1.1 + 0.05; n += 1; }"),
        ],
    );
    unary(format!("#[map] fn kernel(v: {pixel}) -> {pixel} {{ let mut n = 0; {body} n as {pixel} }}"), pixel)
}

/// A matrix on the channels.
pub fn colour(member: usize, dice: &mut Dice) -> Program {
    let (from, to, work) = nth(member, &[(RGB, RGB, F32), (RGBA, U8, U16), (RGB, F32, F32), (RGBA, RGBA, I32)]);
    let row = |_| work.scale(&list(0..3, " + ", |channel| format!("{} * v[{channel}] as {work}", work.weight(dice))));
    unary(format!("#[map] fn kernel(v: {from}) -> {to} {{ {} }}", to.build(row)), from)
}

pub fn piecewise(member: usize, dice: &mut Dice) -> Program {
    let (pixel, pieces, top) = nth(member, &[(U8, 2, 255.0), (F32, 4, 1.0), (U16, 8, 65535.0), (F32, 16, 1.0)]);
    let (wide, mut arms) = (pixel.wide(), String::new());
    for piece in 1..pieces {
        let (knee, slope) = (top * f64::from(piece) / f64::from(pieces), wide.weight(dice));
        arms += &format!("if x < {knee:?} as {wide} {{ x * {slope} + {} }} else ", wide.weight(dice));
    }
    let body = format!("let x = v as {wide}; ({arms} {{ x }}) as {pixel}");
    unary(format!("#[map] fn kernel(v: {pixel}) -> {pixel} {{ {body} }}"), pixel)
}
