//! The kernels of pairs that do the same work, spelt in two ways.

use hcv::prelude::*;

#[map]
pub fn lookup(v: u16, table: Table<f32>) -> f32 {
    table.at3(v as i32 & 127, 1, 1)
}

#[helper]
fn between(w: Window<u16>) -> u16 {
    ((w.at(1, 0) as u32 + w.at(-1, 0) as u32 + 1) >> 1) as u16
}

#[stencil(radius = 1)]
pub fn call_in_branch(w: Window<u16>, p: Pos) -> u16 {
    if p.x & 1 == 0 { w.center() } else { between(w) }
}

#[stencil(radius = 1)]
pub fn call_before_branch(w: Window<u16>, p: Pos) -> u16 {
    let mean = between(w);
    if p.x & 1 == 0 { w.center() } else { mean }
}

#[map]
pub fn curve_as_param(v: u16, #[param] curve: [u8; 1024]) -> u8 {
    curve[v.min(1023) as usize]
}

#[map]
pub fn curve_as_table(v: u16, curve: Table<u8>) -> u8 {
    curve.get(v as i32)
}

#[stencil(radius = (0, 1))]
pub fn tent<const N: usize>(w: Window<[f32; N]>) -> [f32; N] {
    let mut out = [0.0; N];
    for c in 0..N {
        out[c] = (w.at(0, -1)[c] + 2.0 * w.center()[c] + w.at(0, 1)[c]) * 0.25;
    }
    out
}

#[stencil(radius = 0, upsample = 2)]
pub fn pick_by_index(w: Window<[u16; 4]>, p: Pos) -> u16 {
    w.center()[(2 * (p.y & 1) + (p.x & 1)) as usize]
}

#[stencil(radius = 0, upsample = 2)]
pub fn pick_by_branch(a: Window<u16>, b: Window<u16>, c: Window<u16>, d: Window<u16>, p: Pos) -> u16 {
    let (upper, lower) = if p.x & 1 == 0 { (a.center(), c.center()) } else { (b.center(), d.center()) };
    if p.y & 1 == 0 { upper } else { lower }
}

#[map]
pub fn halve(v: f32) -> f32 {
    0.5 * v
}
