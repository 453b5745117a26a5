use super::math;
use crate::grid::Grid;

const STEPS: i32 = 7 * 256;

pub fn local_laplacian(input: &Grid<[u16; 3]>, depth: usize, alpha: f32, beta: f32) -> Grid<[u16; 3]> {
    let differences = Grid::new([2 * STEPS as usize + 1, 1], |x, _| (x - STEPS) as f32 / 256.0);
    let bell = math::exp(&differences.map(|d| -d * d / 2.0));
    let luma = |[r, g, b]: [f32; 3]| (0.299 * r + 0.587 * g + 0.114 * b) * (1.0 / 65535.0);
    let gray = pyramid(input.map(|v| luma(v.map(f32::from))), depth);
    let remapped = Vec::from_iter((0..8).map(|k| {
        let intensity = k as f32 * (1.0 / 7.0);
        let remap = |g: f32| {
            let i = ((g * STEPS as f32) as i32).clamp(0, STEPS) - 256 * k + STEPS;
            beta * (g - intensity) + intensity + alpha * differences.at(i, 0) * bell.at(i, 0)
        };
        pyramid(gray[0].map(remap), depth)
    }));

    let detail = |level: usize, x, y| {
        let of = |k: usize| {
            let coarse = remapped[k].get(level + 1).map_or(0.0, |coarse| enlarged(coarse, x, y));
            remapped[k][level].at(x, y) - coarse
        };
        let position = gray[level].at(x, y) * 7.0;
        let k = (position as usize).min(6);
        let t = position - k as f32;
        (1.0 - t) * of(k) + t * of(k + 1)
    };
    let mut out = Grid::new(gray[depth - 1].size, |x, y| detail(depth - 1, x, y));
    for level in (0..depth - 1).rev() {
        out = Grid::new(gray[level].size, |x, y| enlarged(&out, x, y) + detail(level, x, y));
    }
    Grid::new(input.size, |x, y| {
        let gain = (out.at(x, y) + 0.01) / (gray[0].at(x, y) + 0.01);
        input.at(x, y).map(|v| (f32::from(v) * gain) as u16)
    })
}

fn pyramid(finest: Grid<f32>, depth: usize) -> Vec<Grid<f32>> {
    let smooth = |at: &dyn Fn(i32) -> f32| (at(-1) + 3.0 * (at(0) + at(1)) + at(2)) / 8.0;
    let mut levels = vec![finest];
    for level in 1..depth {
        let fine = &levels[level - 1];
        let half = fine.size.map(|side| side.div_ceil(2));
        levels.push(Grid::new(half, |x, y| smooth(&|dx| smooth(&|dy| fine.at(2 * x + dx, 2 * y + dy)))));
    }
    levels
}

fn enlarged(coarse: &Grid<f32>, x: i32, y: i32) -> f32 {
    let mix = |i: i32, at: &dyn Fn(i32) -> f32| 0.75 * at(i / 2) + 0.25 * at(i / 2 + if i % 2 == 0 { -1 } else { 1 });
    mix(y, &|j| mix(x, &|i| coarse.at(i, j)))
}
