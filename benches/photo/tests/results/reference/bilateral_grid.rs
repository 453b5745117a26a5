use crate::grid::Grid;
use std::collections::HashMap;

type Cell = [i32; 3];

pub fn bilateral_grid(input: &Grid<f32>, r_sigma: f32) -> Grid<f32> {
    let (input, per_unit) = (input.map(|v| v.clamp(0.0, 1.0)), 1.0 / r_sigma);
    let one = (1 << 24) as f32;
    let mut bins = HashMap::<Cell, (u32, u32)>::new();
    for y in 0..input.size[1] as i32 {
        for x in 0..input.size[0] as i32 {
            let v = input.at(x, y);
            let (sum, count) = bins.entry([(x + 4) / 8, (y + 4) / 8, (v * per_unit + 0.5) as i32]).or_default();
            *sum += (v * one) as u32;
            *count += 1;
        }
    }
    let sums = |cell| bins.get(&cell).map_or(0.0, |bin| bin.0 as f32 / one);
    let counts = |cell| bins.get(&cell).map_or(0.0, |bin| bin.1 as f32);
    let [width, height] = input.size.map(|side| side / 8 + 2);
    let planes = |value: &dyn Fn(Cell) -> f32| {
        let plane = |z| Grid::new([width, height], |x, y| blurred(value, [x, y, z]));
        Vec::from_iter((0..per_unit as i32 + 2).map(plane))
    };
    let (sums, counts) = (planes(&sums), planes(&counts));
    Grid::new(input.size, |x, y| {
        let depth = input.at(x, y) * per_unit;
        trilinear(&sums, x, y, depth) / trilinear(&counts, x, y, depth)
    })
}

/// Blurs along z, then x, then y. The cells outside the grid are empty.
fn blurred(value: &dyn Fn(Cell) -> f32, [x, y, z]: Cell) -> f32 {
    let binomial = |at: &dyn Fn(i32) -> f32| at(-2) + 4.0 * at(-1) + 6.0 * at(0) + 4.0 * at(1) + at(2);
    binomial(&|dy| binomial(&|dx| binomial(&|dz| value([x + dx, y + dy, z + dz]))))
}

fn trilinear(planes: &[Grid<f32>], x: i32, y: i32, depth: f32) -> f32 {
    let mix = |t: f32, at: &dyn Fn(i32) -> f32| at(0) + t * (at(1) - at(0));
    let corner = |i, j, k| planes[(depth as i32 + k) as usize].at(x / 8 + i, y / 8 + j);
    mix(depth.fract(), &|k| mix((y % 8) as f32 / 8.0, &|j| mix((x % 8) as f32 / 8.0, &|i| corner(i, j, k))))
}
