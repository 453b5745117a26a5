//! Kernels with no symmetry, so that a read from the wrong place changes the result.

use hcv::prelude::*;

#[stencil(radius = 1)]
pub fn skew(w: Window<f32>) -> f32 {
    0.3 * w.at(-1, -1) - 0.7 * w.at(1, -1) + 1.1 * w.center() + 0.5 * w.at(0, 1) - 0.2 * w.at(1, 0)
}

#[stencil(radius = (2, 1))]
pub fn wide(w: Window<f32>) -> f32 {
    0.9 * w.at(-2, 1) + 0.4 * w.at(2, -1) - 0.6 * w.at(1, 0)
}

#[stencil(radius = (0, 2))]
pub fn tall(w: Window<f32>) -> f32 {
    0.8 * w.at(0, -2) - 0.3 * w.at(0, 1) + 1.3 * w.at(0, 2)
}

#[stencil(radius = 1)]
pub fn slopes(w: Window<f32>) -> (f32, f32) {
    (w.at(1, 0) - 0.9 * w.at(-1, 1), w.at(0, 1) - 0.8 * w.at(1, -1))
}

/// Long enough for the CPU to interleave four rows, with every kind of input that differs between them.
#[stencil(radius = (1, 2))]
pub fn long(w: Window<f32>, v: f32, p: Pos) -> (f32, f32) {
    let (mut sum, mut above) = (v, p.y as f32);
    for dy in -2..=2 {
        for dx in -1..=1 {
            sum = 0.9 * sum + w.at(dx, dy) * (2 * dx + dy) as f32;
            if w.at(dx, dy) > v {
                above += 1.0;
            }
        }
    }
    (sum, above)
}

#[map]
pub fn product(a: f32, b: f32) -> f32 {
    a * b
}

/// Its windows may be on a fused producer and on a source.
#[stencil(radius = 1)]
pub fn blend(a: Window<f32>, b: Window<f32>, c: f32) -> f32 {
    a.at(-1, 1) - 0.6 * a.at(1, -1) + 0.7 * b.at(-1, -1) + 0.2 * b.at(1, 1) + 0.4 * c
}

#[map]
pub fn shade(v: f32, p: Pos) -> f32 {
    v + (p.x + 3 * p.y + 7 * p.z) as f32 / (p.width + 2 * p.height + p.depth) as f32
}

#[stencil(radius = 1, stride = 2)]
pub fn halve(w: Window<f32>) -> f32 {
    0.6 * w.at(-1, 1) + 0.9 * w.center() - 0.4 * w.at(1, -1) + 0.3 * w.at(1, 1)
}

#[stencil(radius = (1, 1, 1))]
pub fn deep(w: Window<f32>) -> f32 {
    0.7 * w.at3(-1, 0, 1) - 0.5 * w.at3(1, 1, -1) + 1.2 * w.at3(0, -1, 0)
}

#[stencil(radius = (1, 0, 1), stride = (1, 2, 2))]
pub fn thin(w: Window<f32>) -> f32 {
    0.7 * w.at3(-1, 0, 1) - 0.5 * w.at3(1, 0, -1) + 1.2 * w.center()
}

#[stencil(radius = reach)]
pub fn cross(w: Window<f32>, #[param] reach: i32) -> f32 {
    let mut sum = 0.0;
    for d in -reach..=reach {
        sum = 0.9 * sum + w.at(d, -d) - 0.5 * w.at(d, 0);
    }
    sum
}

#[stencil(radius = 1)]
pub fn bleed(w: Window<[u8; 3]>) -> [u8; 3] {
    [w.at(-1, 1)[1], w.at(1, 0)[2] ^ w.center()[0], w.at(0, -1)[0].wrapping_add(w.at(1, 1)[1])]
}

/// Some of its reads fall outside a table of fewer than 256 entries.
#[map]
pub fn graded([r, g, b]: [u8; 3], curve: Table<u16>) -> u16 {
    curve.get(r as i32 - 20) ^ (3 * g as u16 + b as u16)
}

#[stencil(radius = (2, 1))]
pub fn smear(w: Window<u16>) -> u16 {
    w.at(-2, -1).wrapping_mul(3).wrapping_add(w.at(2, 1)) ^ w.at(1, 0)
}

#[mapreduce(sum, radius = 1)]
pub fn energy(w: Window<f32>) -> [f32; 2] {
    [w.at(1, -1), w.at(-1, 1) * w.center()]
}

#[helper]
pub fn add_and_keep_largest(a: (f32, u32), b: (f32, u32)) -> (f32, u32) {
    (a.0 + b.0, a.1.max(b.1))
}

#[mapreduce(combine = add_and_keep_largest, identity = (0.0, 0))]
pub fn sum_and_last_positive(v: f32, p: Pos) -> (f32, u32) {
    (v, if v > 0.0 { ((p.z * p.height + p.y) * p.width + p.x) as u32 } else { 0 })
}

#[mapreduce(sum)]
pub fn fixed_point_sum(v: f32) -> i64 {
    (v * 65536.0) as i64
}

/// Some of its keys are beyond 40 bins.
#[mapreduce(sum, by_key)]
pub fn tally(v: f32, p: Pos) -> (u32, [u32; 2]) {
    ((v.abs() * 30.0) as u32, [1, (p.x + 2 * p.y) as u32 % 64])
}
