//! Photo-like inputs in integer arithmetic, so that peers/photo.py makes the same bits.
pub fn hash(x: usize, y: usize, c: usize) -> u32 {
    let mut h =
        (x as u32).wrapping_mul(0x9E3779B1) ^ (y as u32).wrapping_mul(0x85EBCA77) ^ (c as u32).wrapping_mul(0xC2B2AE3D);
    h = (h ^ h >> 15).wrapping_mul(0x2C1B3C6D);
    h = (h ^ h >> 12).wrapping_mul(0x297A2D39);
    h ^ h >> 15
}

fn triangle(t: usize, period: usize) -> usize {
    let m = t % (2 * period);
    m.min(2 * period - m) * 4096 / period
}

/// Two ramps, a grid of bright discs and 3% of noise.
pub fn photo(x: usize, y: usize, c: usize) -> u16 {
    let disc = (x % 190).abs_diff(60).pow(2) + (y % 230).abs_diff(50).pow(2) < 1600;
    let smooth = 4000 + 5 * triangle(x + y / 3 + 90 * c, 411) + 4 * triangle(y + 2 * x / 5 + 50 * c, 297);
    (smooth + 14000 * usize::from(disc) + (hash(x, y, c) & 2047) as usize) as u16
}

pub fn unit(x: usize, y: usize, c: usize) -> f32 {
    photo(x, y, c) as f32 / 65535.0
}

/// One 4x4 block in eight is opaque.
pub fn sparse(x: usize, y: usize, c: usize) -> f32 {
    if c < 3 { unit(x, y, c) } else { f32::from(hash(x / 4, y / 4, 7) % 8 == 0) }
}

/// A GRBG mosaic with a few hot pixels.
pub fn raw(x: usize, y: usize, _: usize) -> u16 {
    if hash(x, y, 9) % 4001 == 0 { 1023 } else { photo(x, y, (y & 1) + 1 - (x & 1)) >> 7 }
}

pub const CAMERA: crate::camera_pipe::Settings = crate::camera_pipe::Settings {
    matrices: [
        [
            [1.6697, -0.2693, -0.4004, -42.4346],
            [-0.3576, 1.0615, 1.5949, -37.1158],
            [-0.2175, -1.8751, 6.9640, -26.6970],
        ],
        [
            [2.2997, -0.4478, 0.1706, -39.0923],
            [-0.3826, 1.5906, -0.2080, -25.4311],
            [-0.0888, -0.7344, 2.2832, -20.0826],
        ],
    ],
    kelvin: 3700.0,
    gamma: 2.0,
    contrast: 50.0,
    sharpen: 1.0,
    levels: [25, 1023],
};
