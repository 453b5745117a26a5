//! Families whose time goes to reading tables.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::pixels::{COMPLEX, F32, LINEAR_RGB, RGB, RGBA, U8, U16, list};

/// Interpolates in a table at a place that the pixel gives. In the later members, neighbours read the same cells, as they
/// do in a photograph.
pub fn curve(member: usize, _: &mut Dice) -> Program {
    let (from, to, table, place, corners) = nth(
        member,
        &[
            (F32, F32, "table::<f32>(inputs.by_size([64, 4096, 1024]))", "[v * (t.width() - 1) as f32, 0.0, 0.0]", 2),
            (RGB, LINEAR_RGB, "cube::<[f32; 3]>(inputs.by_size([33, 9, 17]))", "v.map(|c| c as f32 / 32.0)", 4),
            (U8, COMPLEX, "cube::<[f32; 2]>(96)", "[p.x as f32 / 64.0, p.y as f32 / 64.0, v as f32 / 32.0]", 8),
            (U16, U8, "cube::<u8>(256)", "[v as f32 / 256.0, p.x as f32 / 256.0, p.y as f32 / 256.0]", 4),
        ],
    );
    let input = if member < 4 { from.input(0) } else { format!("&inputs.patches::<{from}>()") };
    let reads =
        list(0..corners, " ", |at| format!("let c{at} = t.at3(i + {}, j + {}, k + {});", at % 2, at / 2 % 2, at / 4));
    let result = to.build(|channel| {
        list(0..corners, " + ", |at| format!("f[{}] * {} as f32", at % 3, to.channel(&format!("c{at}"), channel)))
    });
    Program {
        kernels: format!(
            "#[map] fn kernel(v: {from}, t: Table<{to}>, p: Pos) -> {to} {{
                 let place: [f32; 3] = {place};
                 let [i, j, k] = place.map(|c| c as i32);
                 let f = place.map(|c| c - c.floor());
                 {reads}
                 {result}
             }}"
        ),
        expression: format!("kernel::apply({input}, &inputs.{table})"),
    }
}

/// Reads several taps at a place that a formula gives, or an image that an earlier kernel has made.
pub fn warp(member: usize, dice: &mut Dice) -> Program {
    let turn = "(0.95 * x + 0.3 * y - 99.0, 0.95 * y - 0.3 * x + 99.0)";
    let (pixel, place, [across, down], is_stored) = nth(
        member,
        &[
            (RGB, turn, [2, 2], false),
            (RGB, "(0.7 * x, 0.7 * y)", [2, 2], false),
            (F32, turn, [4, 4], false),
            (U8, "(x + 0.01 * y, y + 0.02 * x)", [2, 2], true),
            (RGBA, "(y, x)", [1, 1], false),
            (U8, "(0.6 * x, y)", [4, 1], false),
        ],
    );
    let taps = || (0..down).flat_map(|dy| (0..across).map(move |dx| (dx, dy)));
    let reads = list(taps(), " ", |(dx, dy)| format!("let t{dx}{dy} = t.at(i + {dx}, j + {dy});"));
    let weights = list(taps(), " ", |(dx, dy)| format!("let k{dx}{dy} = a * {} + b;", F32.weight(dice)));
    let result = pixel.build(|channel| {
        list(taps(), " + ", |(dx, dy)| format!("k{dx}{dy} * {} as f32", pixel.channel(&format!("t{dx}{dy}"), channel)))
    });
    let place = format!("{{ let (x, y) = (p.x as f32, p.y as f32); {place} }}");
    let sample = format!(
        "let (i, j) = (u as i32, v as i32); let (a, b) = (u - i as f32, v - j as f32); {reads} {weights} {result}"
    );
    let table = pixel.input(0);
    if is_stored {
        let kernels = format!(
            "#[map] fn places(p: Pos) -> (f32, f32) {{ {place} }}
             #[map] fn kernel(u: f32, v: f32, t: Table<{pixel}>) -> {pixel} {{ {sample} }}"
        );
        Program {
            kernels,
            expression: format!("{{ let (u, v) = places::apply(inputs.size); kernel::apply(&u, &v, {table}) }}"),
        }
    } else {
        let kernels =
            format!("#[map] fn kernel(t: Table<{pixel}>, p: Pos) -> {pixel} {{ let (u, v) = {place}; {sample} }}");
        Program { kernels, expression: format!("kernel::apply(inputs.size, {table})") }
    }
}

/// Reads some rows of a table whose pixels are wider than the result's, as the second pass of a resampler does.
pub fn taps(member: usize, dice: &mut Dice) -> Program {
    let (from, to, rows) = nth(member, &[(F32, U8, 4), (LINEAR_RGB, RGB, 2), (F32, U16, 6)]);
    let reads = list(0..rows, " ", |row| format!("let t{row} = t.at(p.x, p.y * 3 / 4 + {row});"));
    let weights = Vec::from_iter((0..rows).map(|_| F32.weight(dice)));
    let result = to.build(|channel| {
        list(0..rows, " + ", |row| format!("{} * {}", weights[row], from.channel(&format!("t{row}"), channel)))
    });
    Program {
        kernels: format!("#[map] fn kernel(t: Table<{from}>, p: Pos) -> {to} {{ {reads} {result} }}"),
        expression: format!("kernel::apply(inputs.size, {})", from.input(0)),
    }
}

/// Goes through a whole table for each pixel.
pub fn search(member: usize, _: &mut Dice) -> Program {
    let (pixel, entry, step) = nth(
        member,
        &[
            (
                RGB,
                RGB,
                "let d = v[0].abs_diff(e[0]) as i32 + v[1].abs_diff(e[1]) as i32; if d < n { n = d; r = i as f32; }",
            ),
            (F32, COMPLEX, "let d = v - e[0]; r += e[1] * (-d * d).exp();"),
            (F32, LINEAR_RGB, "let d = (x * e[0] + y * e[1]).sqrt(); r += v * samples.get(d as i32) * e[2];"),
            (U8, U8, "r += samples.get(p.x + e as i32) * v as f32;"),
        ],
    );
    Program {
        kernels: format!(
            "#[map] fn kernel(v: {pixel}, entries: Table<{entry}>, samples: Table<f32>, p: Pos) -> f32 {{
                 let (x, y) = (p.x as f32, p.y as f32);
                 let (mut r, mut n) = (0.0f32, 999);
                 for i in 0..entries.width() {{ let e = entries.get(i); {step} }}
                 r
             }}"
        ),
        expression: format!(
            "kernel::apply({}, &inputs.table::<{entry}>(inputs.by_size([60, 12, 4])), &inputs.table::<f32>(8192))",
            pixel.input(0)
        ),
    }
}

/// Adds up one sample of each view, as tomography does, for some slices at once. The last members have several samples
/// for each pixel, as radar and ultrasound do.
pub fn tomography(member: usize, _: &mut Dice) -> Program {
    let (sample, slices, pitch) = nth(
        member,
        &[(F32, 1, 0.7), (COMPLEX, 2, 0.7), (COMPLEX, 4, 0.7), (F32, 8, 0.7), (COMPLEX, 6, 4.5), (COMPLEX, 8, 6.5)],
    );
    let [first, last] = [0, if sample == COMPLEX { 1 } else { 0 }].map(|channel| sample.channel("s", channel));
    Program {
        kernels: format!(
            "#[map] fn kernel(views: Table<[f32; 2]>, samples: Table<{sample}>, p: Pos) -> [f32; {slices}] {{
                 let (x, y) = (p.x as f32 * {pitch}, p.y as f32 * {pitch});
                 let mut sums = [0.0f32; {slices}];
                 for view in 0..views.width() {{
                     let turn = views.get(view);
                     for slice in 0..{slices} {{
                         let u = x * turn[0] + y * turn[1] + slice as f32 * 1.5;
                         let s = samples.get(view * 1024 + u as i32);
                         sums[slice] += {first} + u * {last};
                     }}
                 }}
                 sums
             }}"
        ),
        expression: format!(
            "kernel::apply(inputs.size, &inputs.table::<[f32; 2]>(inputs.by_size([96, 24, 8]) / {}), \
             &inputs.table::<{sample}>(1 << 17))",
            slices / 4 + 1
        ),
    }
}
