//! Dominance and hypervolume, for rows of finite costs of which less is better.

/// The lower and upper bound on each axis.
pub type Cell = Vec<[f64; 2]>;

/// The rows that no other beats, in order of their costs. Of equal rows, the first stays.
pub fn front(costs: &[Vec<f64>]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..costs.len());
    order.sort_by(|&a, &b| costs[a].partial_cmp(&costs[b]).expect("costs are finite"));
    let mut front: Vec<usize> = Vec::new();
    for row in order {
        if !front.iter().rev().any(|&kept| costs[kept].iter().zip(&costs[row]).all(|(kept, own)| kept <= own)) {
            front.push(row);
        }
    }
    front
}

/// The least and the greatest of the values.
pub fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
}

/// The corner at which a hypervolume ends. It lies beyond the worst of `front`, by a tenth of the extent of `scale`.
pub fn reference_point(front: &[Vec<f64>], scale: &[Vec<f64>]) -> Vec<f64> {
    let on_axis = |axis: usize| {
        let [[_, worst], [low, high]] = [front, scale].map(|rows| extent(rows.iter().map(|row| row[axis])));
        worst + if high > low { 0.1 * (high - low) } else { 1.0 }
    };
    (0..front[0].len()).map(on_axis).collect()
}

/// Cuts the part of `whole` that no row dominates into disjoint cells.
pub fn non_dominated_cells(front: &[Vec<f64>], whole: Cell) -> Vec<Cell> {
    let mut cells = vec![whole];
    for row in front {
        let reached =
            Vec::from_iter(cells.extract_if(.., |cell| cell.iter().zip(row).all(|([_, high], cost)| cost < high)));
        for mut rest in reached {
            for (axis, &cost) in row.iter().enumerate() {
                if rest[axis][0] < cost {
                    let mut open = rest.clone();
                    open[axis][1] = cost;
                    rest[axis][0] = cost;
                    cells.push(open);
                }
            }
        }
    }
    cells
}

/// The volume that the rows dominate, up to the reference point.
pub fn hypervolume(front: &[Vec<f64>], reference_point: &[f64]) -> f64 {
    let bounds = |(axis, &end): (usize, &f64)| [front.iter().map(|row| row[axis]).fold(end, f64::min), end];
    let volume = |cell: &Cell| cell.iter().map(|[low, high]| high - low).product::<f64>();
    let whole = reference_point.iter().enumerate().map(bounds).collect();
    volume(&whole) - non_dominated_cells(front, whole).iter().map(volume).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hypervolume_counts_the_dominated_unit_cubes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for axes in 2..=4 {
            let rows = Vec::from_iter((0..12).map(|_| Vec::from_iter((0..axes).map(|_| f64::from(rng.u8(..7))))));
            let beats = |row: &Vec<f64>, cube: u32| {
                (0..axes).all(|axis| row[axis as usize] <= f64::from(cube / 5u32.pow(axis) % 5))
            };
            let cubes = (0..5u32.pow(axes)).filter(|&cube| rows.iter().any(|row| beats(row, cube))).count();
            let kept = Vec::from_iter(front(&rows).into_iter().map(|row| rows[row].clone()));
            assert!(cubes > 0 && kept.len() < rows.len());
            assert_eq!(hypervolume(&kept, &vec![5.0; axes as usize]), cubes as f64);
        }
    }
}
