//! Raw GRBG to 8-bit RGB: hot pixels, demosaic, colour matrix, tone curve, sharpening.
use hcv::prelude::*;

#[stencil(radius = 2)]
pub fn hot_pixels(w: Window<u16>) -> u16 {
    w.center().min(w.at(-2, 0).max(w.at(2, 0)).max(w.at(0, -2)).max(w.at(0, 2)))
}

#[stencil(radius = 1, stride = 2)]
pub fn quads(w: Window<u16>) -> (u16, u16, u16, u16) {
    (w.center(), w.at(1, 0), w.at(0, 1), w.at(1, 1))
}

#[helper]
pub fn mean(a: u16, b: u16) -> u16 {
    ((a as u32 + b as u32 + 1) >> 1) as u16
}

#[helper]
pub fn smoother(a: u16, b: u16, c: u16, d: u16) -> u16 {
    if a.abs_diff(b) < c.abs_diff(d) { mean(a, b) } else { mean(c, d) }
}

#[stencil(radius = 1)]
pub fn greens(gr: Window<u16>, gb: Window<u16>) -> (u16, u16) {
    let at_red = smoother(gr.at(1, 0), gr.center(), gb.at(0, -1), gb.center());
    (at_red, smoother(gb.at(-1, 0), gb.center(), gr.at(0, 1), gr.center()))
}

/// The mean of colour `c` at two sites, corrected by how far green there is from green `here`.
#[helper]
pub fn guided(here: u16, c: Window<u16>, g: Window<u16>, a: [i32; 2], b: [i32; 2]) -> i16 {
    let base = mean(c.at(a[0], a[1]), c.at(b[0], b[1]));
    here.wrapping_sub(mean(g.at(a[0], a[1]), g.at(b[0], b[1]))).wrapping_add(base) as i16
}

#[helper]
fn diagonal(here: u16, c: Window<u16>, g: Window<u16>, x: i32, y: i32) -> i16 {
    let first = c.center().abs_diff(c.at(x, y)) < c.at(x, 0).abs_diff(c.at(0, y));
    if first { guided(here, c, g, [0, 0], [x, y]) } else { guided(here, c, g, [x, 0], [0, y]) }
}

#[stencil(radius = 1)]
pub fn demosaic(gr: u16, r: Window<u16>, b: Window<u16>, gb: u16, g_r: Window<u16>, g_b: Window<u16>) -> [i16; 12] {
    [
        guided(gr, r, g_r, [0, 0], [-1, 0]),
        gr as i16,
        guided(gr, b, g_b, [0, 0], [0, -1]),
        r.center() as i16,
        g_r.center() as i16,
        diagonal(g_r.center(), b, g_b, 1, -1),
        diagonal(g_b.center(), r, g_r, -1, 1),
        g_b.center() as i16,
        b.center() as i16,
        guided(gb, r, g_r, [0, 0], [0, 1]),
        gb as i16,
        guided(gb, b, g_b, [0, 0], [1, 0]),
    ]
}

#[stencil(radius = 0, upsample = 2)]
pub fn unquad(w: Window<[i16; 12]>, p: Pos) -> [i16; 3] {
    let (q, i) = (w.center(), (3 * (2 * (p.y & 1) + (p.x & 1))) as usize);
    [q[i], q[i + 1], q[i + 2]]
}

#[map]
pub fn tone_curve(p: Pos, #[param] gamma: f32, #[param] contrast: f32, #[param] black: i32, #[param] white: i32) -> u8 {
    let b = 2.0 - (contrast / 100.0).exp2();
    let a = 2.0 - 2.0 * b;
    let g = ((p.x - black) as f32 / (white - black) as f32).clamp(0.0, 1.0).powf(1.0 / gamma);
    let z = if g > 0.5 { 1.0 - (a * (1.0 - g) * (1.0 - g) + b * (1.0 - g)) } else { a * g * g + b * g };
    (z * 255.0 + 0.5) as u8
}

#[helper]
pub fn toned(v: [i16; 3], m: [i16; 4], curve: Table<u8>) -> u8 {
    let sum = m[3] as i32 + m[0] as i32 * v[0] as i32 + m[1] as i32 * v[1] as i32 + m[2] as i32 * v[2] as i32;
    curve.get((sum >> 8) as i16 as i32)
}

#[map]
pub fn colour(v: [i16; 3], curve: Table<u8>, #[param] m: [[i16; 4]; 3]) -> [u8; 3] {
    [toned(v, m[0], curve), toned(v, m[1], curve), toned(v, m[2], curve)]
}

#[helper]
pub fn blur121(a: u8, b: u8, c: u8) -> u8 {
    ((((a as u16 + c as u16 + 1) >> 1) + b as u16 + 1) >> 1) as u8
}

#[stencil(radius = (0, 1))]
pub fn soften(w: Window<[u8; 3]>) -> [u8; 3] {
    let (a, b, c) = (w.at(0, -1), w.center(), w.at(0, 1));
    [blur121(a[0], b[0], c[0]), blur121(a[1], b[1], c[1]), blur121(a[2], b[2], c[2])]
}

#[stencil(radius = (1, 0))]
pub fn sharpen(v: [u8; 3], soft: Window<[u8; 3]>, #[param] strength: u8) -> [u8; 3] {
    let mut out = [0; 3];
    for c in 0..3 {
        let mask = v[c] as i16 - blur121(soft.at(-1, 0)[c], soft.center()[c], soft.at(1, 0)[c]) as i16;
        out[c] = (v[c] as i16 + (mask.wrapping_mul(strength as i16) >> 5)).clamp(0, 255) as u8;
    }
    out
}

pub struct Settings {
    pub matrices: [[[f32; 4]; 3]; 2],
    pub kelvin: f32,
    pub gamma: f32,
    pub contrast: f32,
    pub sharpen: f32,
    pub levels: [i32; 2],
}

impl Settings {
    pub fn matrix(&self) -> [[i16; 4]; 3] {
        let t = (1.0 / self.kelvin - 1.0 / 3200.0) / (1.0 / 7000.0 - 1.0 / 3200.0);
        let [a, b] = self.matrices;
        std::array::from_fn(|y| std::array::from_fn(|x| ((a[y][x] * t + b[y][x] * (1.0 - t)) * 256.0) as i16))
    }
}

pub fn camera_pipe(raw: &Image<u16>, s: &Settings) -> Image<[u8; 3]> {
    let (gr, r, b, gb) = quads::apply(&hot_pixels::apply(raw));
    let (g_r, g_b) = greens::apply(&gr, &gb);
    let rgb = unquad::apply(raw.shape(), &demosaic::apply(&gr, &r, &b, &gb, &g_r, &g_b));
    let curve = tone_curve::apply([1024, 1], s.gamma, s.contrast, s.levels[0], s.levels[1]);
    let toned = colour::apply(&rgb, &curve, s.matrix());
    sharpen::apply(&toned, &soften::apply(&toned), (s.sharpen * 32.0) as u8)
}
