//! Families of `#[mapreduce]` kernels.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::unary;
use crate::pixels::{COMPLEX, F32, F64, I16, RGB, U8, U16};
use crate::stencils::filter;

pub fn sum(member: usize, _: &mut Dice) -> Program {
    let (pixel, result, item) = nth(
        member,
        &[
            (U8, "u32", "v as u32"),
            (F32, "f32", "v"),
            (U16, "[u64; 2]", "[v as u64, v as u64 * v as u64]"),
            (F32, "[f32; 4]", "[v, v * v, v * v * v, (v - 0.5).abs()]"),
            (F64, "f64", "v * v"),
            (RGB, "[u32; 3]", "[v[0] as u32, v[1] as u32, v[2] as u32]"),
            (F32, "f32", "v * (v + 0.01).ln()"),
            (COMPLEX, "f64", "(v[0] * v[0] + v[1] * v[1]) as f64"),
        ],
    );
    unary(format!("#[mapreduce(sum)] fn kernel(v: {pixel}) -> {result} {{ {item} }}"), pixel)
}

pub fn extreme(member: usize, _: &mut Dice) -> Program {
    let (pixel, extreme, result, item) = nth(
        member,
        &[
            (U8, "max", "u8", "v"),
            (F32, "min", "[f32; 2]", "[v, -v]"),
            (I16, "max", "i32", "(v as i32).abs()"),
            (F32, "max", "f32", "v"),
        ],
    );
    unary(format!("#[mapreduce({extreme})] fn kernel(v: {pixel}) -> {result} {{ {item} }}"), pixel)
}

pub fn histogram(member: usize, _: &mut Dice) -> Program {
    let (pixel, bins, key, result, item) = nth(
        member,
        &[
            (U8, 64, "v as u32 / 4", "u32", "1"),
            (F32, 128, "(v * 127.0) as u32", "u32", "1"),
            (U16, 4096, "v as u32 / 16", "u32", "1"),
            (RGB, 512, "v[0] as u32 / 32 * 64 + v[1] as u32 / 32 * 8 + v[2] as u32 / 32", "u32", "1"),
            (U16, 65536, "v as u32", "u32", "1"),
            (F32, 16, "(v.sqrt() * 15.0) as u32", "[u32; 2]", "[1, (v * 9.0) as u32]"),
            (I16, 1024, "v as u16 as u32 / 64", "i32", "v as i32"),
        ],
    );
    Program {
        kernels: format!("#[mapreduce(sum, by_key)] fn kernel(v: {pixel}) -> (u32, {result}) {{ ({key}, {item}) }}"),
        expression: format!("kernel::apply([{bins}, 1], {})", pixel.input(0)),
    }
}

/// Measures for each label.
pub fn measure(member: usize, _: &mut Dice) -> Program {
    let (combine, labels, result, item) = nth(
        member,
        &[
            ("sum", 256, "[u32; 3]", "[1, p.x as u32, v as u32]"),
            ("max", 200, "u32", "v as u32"),
            ("min", 100, "[i32; 2]", "[p.x + v as i32, p.y]"),
        ],
    );
    Program {
        kernels: format!(
            "#[mapreduce({combine}, by_key)]
             fn kernel(label: u8, v: u16, p: Pos) -> (u32, {result}) {{ (label as u32, {item}) }}"
        ),
        expression: format!("kernel::apply([{labels}, 1], {}, {})", U8.input(0), U16.input(0)),
    }
}

/// The energy of a gradient, some of them after a filter.
pub fn sharpness(member: usize, dice: &mut Dice) -> Program {
    let (pixel, result) = nth(member, &[(F32, "f32"), (U8, "i32"), (F32, "f32"), (U8, "i64"), (U16, "f32")]);
    let (mut kernels, mut input) = (String::new(), pixel.input(0));
    if member >= 2 {
        (kernels, input) = (filter("smooth", [pixel; 2], [1, 1, 0], "", dice), format!("&smooth::apply({input})"));
    }
    kernels += &format!(
        "#[mapreduce(sum, radius = 1)]
         fn kernel(w: Window<{pixel}>) -> {result} {{
             let across = w.at(1, 0) as {result} - w.at(-1, 0) as {result};
             let down = w.at(0, 1) as {result} - w.at(0, -1) as {result};
             across * across + down * down
         }}"
    );
    Program { kernels, expression: format!("kernel::apply({input})") }
}

pub fn custom(member: usize, _: &mut Dice) -> Program {
    let (pixel, result, item, identity, combined) = nth(
        member,
        &[
            (
                F32,
                "(f32, i32)",
                "(v, p.y * p.width + p.x)",
                "(-1.0, 0)",
                "if b.0 > a.0 || (b.0 == a.0 && b.1 < a.1) { b } else { a }",
            ),
            (U8, "u32", "v as u32 * 77 + p.x as u32", "0", "a ^ b"),
            (U16, "(u16, u32)", "(v, (v > 99) as u32)", "(0, 0)", "(a.0.max(b.0), a.1 + b.1)"),
        ],
    );
    let kernels = format!(
        "#[helper] fn both(a: {result}, b: {result}) -> {result} {{ {combined} }}
         #[mapreduce(combine = both, identity = {identity})]
         fn kernel(v: {pixel}, p: Pos) -> {result} {{ {item} }}"
    );
    unary(kernels, pixel)
}
