use crate::grid::Grid;
use std::array::from_fn;

pub fn iir_blur(input: &Grid<[f32; 3]>, alpha: f32) -> Grid<[f32; 3]> {
    let [width, height] = input.size;
    let mut pixels = input.pixels.clone();
    let columns = (0..width).map(|x| Vec::from_iter((0..height).map(|y| y * width + x)));
    let rows = (0..height).map(|y| Vec::from_iter(y * width..(y + 1) * width));
    for mut line in columns.chain(rows) {
        for _ in 0..2 {
            for pair in line.windows(2) {
                pixels[pair[1]] = from_fn(|c| (1.0 - alpha) * pixels[pair[0]][c] + alpha * pixels[pair[1]][c]);
            }
            line.reverse();
        }
    }
    Grid { size: input.size, pixels }
}
