use super::math;
use crate::grid::Grid;

pub fn nl_means(input: &Grid<[f32; 3]>, radius: i32, reach: i32, sigma: f32) -> Grid<[f32; 3]> {
    let spread = sigma * (2 * radius + 1) as f32;
    let scale = -1.0 / (spread * spread);
    let mut weights = Vec::new();
    for dy in -reach..=reach {
        for dx in -reach..=reach {
            let distance = Grid::new(input.size, |x, y| {
                let (a, b) = (input.at(x, y), input.at(x + dx, y + dy));
                (0..3).map(|c| (a[c] - b[c]) * (a[c] - b[c])).sum::<f32>()
            });
            let column = |x, y| (-radius..=radius).map(|d| distance.at(x, y + d)).sum::<f32>();
            let patch = |x, y| (-radius..=radius).map(|d| column(x + d, y)).sum::<f32>();
            weights.push((dx, dy, math::exp(&Grid::new(input.size, |x, y| patch(x, y) * scale))));
        }
    }
    Grid::new(input.size, |x, y| {
        let total: f32 = weights.iter().map(|(_, _, weight)| weight.at(x, y)).sum();
        std::array::from_fn(|c| {
            let sum: f32 = weights.iter().map(|(dx, dy, weight)| weight.at(x, y) * input.at(x + dx, y + dy)[c]).sum();
            (sum / total).clamp(0.0, 1.0)
        })
    })
}
