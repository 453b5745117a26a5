use crate::grid::Grid;
use std::array::from_fn;

pub fn interpolate(input: &Grid<[f32; 4]>, levels: usize) -> Grid<[f32; 3]> {
    let mut pyramid = vec![input.map(|[r, g, b, a]| [r * a, g * a, b * a, a])];
    for level in 1..levels {
        pyramid.push(shrink(&pyramid[level - 1]));
    }
    let mut filled = pyramid.pop().unwrap();
    while let Some(fine) = pyramid.pop() {
        filled = Grid::new(fine.size, |x, y| {
            let row = |y, c: usize| filled.at(x / 2, y)[c] + filled.at((x + 1) / 2, y)[c];
            let v = fine.at(x, y);
            from_fn(|c| v[c] + (1.0 - v[3]) * ((row(y / 2, c) + row((y + 1) / 2, c)) / 4.0))
        });
    }
    filled.map(|[r, g, b, a]| [r / a, g / a, b / a])
}

fn shrink(fine: &Grid<[f32; 4]>) -> Grid<[f32; 4]> {
    let smooth = |[a, b, c]: [f32; 3]| (a + 2.0 * b + c) / 4.0;
    Grid::new(fine.size.map(|side| side.div_ceil(2)), |x, y| {
        from_fn(|c| smooth([-1, 0, 1].map(|dy| smooth([-1, 0, 1].map(|dx| fine.at(2 * x + dx, 2 * y + dy)[c])))))
    })
}
