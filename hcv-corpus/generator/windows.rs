//! Families of stencils that loop over their windows, or order them.

use crate::Program;
use crate::dice::{Dice, nth};
use crate::maps::unary;
use crate::pixels::{F32, I16, LINEAR_RGB, U8, U16, list};

/// Boxes and discs whose radius is a param.
pub fn large_window(member: usize, _: &mut Dice) -> Program {
    let (pixel, state, reach, step, radii) = nth(
        member,
        &[
            (U8, "0u8", "r", "if dx * dx + dy * dy <= r * r { s = s.max(v); }", [20, 7, 3]),
            (F32, "0f32", "r", "s += v;", [12, 5, 3]),
            (U16, "9999u16", "r - dy.abs()", "s = s.min(v);", [26, 9, 4]),
            (F32, "0f32", "r", "let d = v - w.center(); s += v * (-9.0 * d * d).exp();", [4, 2, 1]),
            (U8, "0u32", "r", "s += (v > w.center()) as u32;", [9, 4, 2]),
            (LINEAR_RGB, "[0f32; 3]", "r", "for c in 0..3 { s[c] += v[c] * v[0]; }", [5, 2, 1]),
        ],
    );
    let result = if pixel.channels == 1 { format!("s as {pixel}") } else { "s".into() };
    Program {
        kernels: format!(
            "#[stencil(radius = r)]
             fn kernel(w: Window<{pixel}>, #[param] r: i32) -> {pixel} {{
                 let mut s = {state};
                 for dy in -r..=r {{ for dx in -({reach})..={reach} {{ let v = w.at(dx, dy); {step} }} }}
                 {result}
             }}"
        ),
        expression: format!("kernel::apply({}, inputs.by_size({radii:?}))", pixel.input(0)),
    }
}

/// A window of any shape, whose offsets are in a slice.
pub fn offsets(member: usize, _: &mut Dice) -> Program {
    let (pixel, input, depth) = nth(member, &[(U8, "image::<u8>(0)", 0), (U16, "volume::<u16>()", 1)]);
    Program {
        kernels: format!(
            "#[stencil(radius = (r, r, {depth}))]
             fn kernel(w: Window<{pixel}>, #[param] offsets: &[[i32; 3]], #[param] r: i32) -> {pixel} {{
                 offsets.iter().fold(0, |s, at| s ^ w.at3(at[0], at[1], at[2]))
             }}"
        ),
        expression: format!(
            "{{ let r = inputs.by_size([9, 3, 5]);
                let offsets = Vec::from_iter((0..8 * r).map(|i| [i % (2 * r) - r, i / 4 - r, i % 2 * {depth}]));
                kernel::apply(&inputs.{input}, &offsets[..], r) }}"
        ),
    }
}

/// A long filter along one axis of a volume, and then differences along all three.
pub fn smoothed_volume(member: usize, _: &mut Dice) -> Program {
    let [radius, offset] = nth(member, &[["r, 0", "d, 0, 0"], ["0, r", "0, d, 0"]]);
    Program {
        kernels: format!(
            "#[stencil(radius = ({radius}))]
             fn smooth(w: Window<f32>, #[param] k: &[f32], #[param] r: i32) -> f32 {{
                 (-r..=r).fold(0.0f32, |sum, d| w.at3({offset}).mul_add(k[(d + r) as usize], sum))
             }}
             #[stencil(radius = (1, 1, 1))]
             fn slope(w: Window<f32>) -> f32 {{
                 (w.at(1, 0) - w.at(-1, 0)).max(w.at(0, 1) - w.at(0, -1)).max(w.at3(0, 0, 1) - w.at3(0, 0, -1))
             }}"
        ),
        expression: "slope::apply(&smooth::apply(&inputs.volume(), &[0.03; 49], inputs.by_size([6, 20, 12])))".into(),
    }
}

/// Several long filters of one image with mirrored edges, which one map combines.
pub fn filter_bank(member: usize, _: &mut Dice) -> Program {
    let (input, filters) = nth(member, &[("volume::<f32>()", 5), ("image::<f32>(0)", 3)]);
    let parameters = list(0..filters, ", ", |index| format!("v{index}: f32"));
    let squares = list(0..filters, " + ", |index| format!("v{index} * v{index}"));
    let filtered = list(0..filters, ", ", |index| format!("&filter::apply(&input, &[0.0{index}1; 49], r + {index})"));
    Program {
        kernels: format!(
            "#[stencil(radius = (r, 0))]
             fn filter(w: Window<f32>, #[param] k: &[f32], #[param] r: i32) -> f32 {{
                 (-r..=r).fold(0.0f32, |sum, d| w.at(d, 0).mul_add(k[(d + r) as usize], sum))
             }}
             #[map] fn length({parameters}) -> f32 {{ ({squares}).sqrt() }}"
        ),
        expression: format!(
            "{{ let (input, r) = (inputs.{input}.with_border(Border::Mirror), inputs.by_size([12, 3, 7]));
                length::apply({filtered}) }}"
        ),
    }
}

/// A filter along each of two axes, with weights from a slice.
pub fn weights(member: usize, _: &mut Dice) -> Program {
    let (pixel, input, second) = nth(
        member,
        &[
            (F32, "image::<f32>(0)", ["0, r", "0, d, 0"]),
            (U8, "image::<u8>(0)", ["0, r", "0, d, 0"]),
            (F32, "volume::<f32>()", ["0, 0, r", "0, 0, d"]),
        ],
    );
    let kernel = |name: &str, [radius, offset]: [&str; 2]| {
        format!(
            "#[stencil(radius = ({radius}))]
             fn {name}(w: Window<{pixel}>, #[param] k: &[f32], #[param] r: i32) -> {pixel} {{
                 let mut sum = 0.0f32;
                 for d in -r..=r {{ sum = (w.at3({offset}) as f32).mul_add(k[(d + r) as usize], sum); }}
                 sum as {pixel}
             }}\n"
        )
    };
    Program {
        kernels: kernel("first", ["r, 0", "d, 0, 0"]) + &kernel("second", second),
        expression: format!(
            "{{ let r = inputs.by_size([24, 4, 9]); let k = &[0.03; 49]; second::apply(&first::apply(&inputs.{input}, k, r), k, r) }}"
        ),
    }
}

/// Sorts, counts in a local array, or picks a neighbour by the pixels.
pub fn ordering(member: usize, _: &mut Dice) -> Program {
    let (pixel, body) = nth(
        member,
        &[
            (
                U8,
                "let mut a: [u8; 15] = std::array::from_fn(|i| w.at(i as i32 % 5 - 2, i as i32 / 5 - 1)); a.sort_unstable(); a[7]",
            ),
            (
                F32,
                "let mut a = [w.at(-1, 0), w.at(1, 0), w.center(), w.at(0, -1), w.at(0, 1)]; a.sort_by(f32::total_cmp); a[1] + a[3]",
            ),
            (
                U8,
                "let mut n = [0u8; 32]; for dx in -2..=2 { n[w.at(dx, 0) as usize / 8] += 1; } n[w.center() as usize / 8]",
            ),
            (I16, "let v = w.center() as i32; w.at((v & 3) - 1, (v >> 2 & 1) - 1) / 2 + (v.count_ones() as i16)"),
        ],
    );
    unary(format!("#[stencil(radius = (2, 1))] fn kernel(w: Window<{pixel}>) -> {pixel} {{ {body} }}"), pixel)
}
