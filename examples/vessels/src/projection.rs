//! A volume's maximum along each axis, side by side, upright and with square pixels.

use hcv::prelude::*;
use vessels::SquareGrid;

/// The volume's longest side takes about a pixel for each voxel, within these bounds.
const LONGEST_SIDE: [f32; 2] = [384.0, 2048.0];
const GAP: usize = 8;
const BACKGROUND: u8 = 64;

#[mapreduce(max, axis = x)]
fn along_x(value: f32) -> f32 {
    value
}

#[mapreduce(max, axis = y)]
fn along_y(value: f32) -> f32 {
    value
}

#[mapreduce(max, axis = z)]
fn along_z(value: f32) -> f32 {
    value
}

#[mapreduce(max)]
fn highest(value: f32) -> f32 {
    value
}

#[map]
fn stretched(value: f32, #[param] white: f32) -> u8 {
    hcv_vision::saturate::<u8>(255.0 * value / white)
}

/// Puts a view into the box of `[left, width, height]`. Its voxel at a pixel is `start + x * across + y * down`.
#[map]
fn pasted(canvas: u8, view: Table<u8>, p: Pos, #[param] place: [i32; 3], #[param] steps: [[f32; 3]; 3]) -> u8 {
    let ([left, width, height], [start, across, down]) = (place, steps);
    let (x, y) = ((p.x - left) as f32 + 0.5, p.y as f32 + 0.5);
    let voxel = [0, 1, 2].map(|axis| (start[axis] + x * across[axis] + y * down[axis]) as i32);
    let is_inside = p.x >= left && p.x < left + width && p.y < height;
    if is_inside { view.at3(voxel[0], voxel[1], voxel[2]) } else { canvas }
}

/// The axes that run across and down a view, and whether the second is to be reversed.
fn arrangement([first, second]: [usize; 2], axes: Option<[[f32; 3]; 3]>) -> (usize, usize, bool) {
    let Some(axes) = axes else { return (first, second, false) };
    // Up is towards the top of the head or, seen from there, towards the face.
    let up = if axes[first][2].hypot(axes[second][2]) > 0.5 { 2 } else { 1 };
    let (across, down) = if axes[first][up].abs() > axes[second][up].abs() { (second, first) } else { (first, second) };
    (across, down, axes[down][up] > 0.0)
}

/// The volume on the grid with right angles, which is what [`draw`] takes.
pub fn squared(volume: &Image<f32>, grid: &SquareGrid) -> Image<f32> {
    grid.squared(&volume.with_border(Border::Constant(0.0)))
}

/// The views are along z, y and x, from black at 0 to white at the greatest value. They are turned upright if
/// `is_placed`, which says that the grid's axes are in the patient's frame.
pub fn draw(volume: &Image<f32>, grid: &SquareGrid, is_placed: bool) -> Image<u8> {
    let spacing = grid.spacing;
    let Shape { width, height, depth } = volume.shape();
    let voxels = [width, height, depth].map(|count| count as f32);
    let lengths = [0, 1, 2].map(|axis| voxels[axis] * spacing[axis]);
    let (longest, finest) = (lengths.into_iter().fold(0.0, f32::max), spacing.into_iter().fold(f32::MAX, f32::min));
    let pitch = longest / (longest / finest).clamp(LONGEST_SIDE[0], LONGEST_SIDE[1]);
    let pixels = lengths.map(|length| ((length / pitch).round() as usize).max(1));

    let volume = volume.with_border(Border::Clamp);
    let views =
        [(along_z::apply(&volume), [0, 1]), (along_y::apply(&volume), [0, 2]), (along_x::apply(&volume), [1, 2])];
    let white = highest::apply(&views[0].0);
    let views =
        views.map(|(view, axes)| (stretched::apply(&view, &white), arrangement(axes, is_placed.then_some(grid.axes))));
    let shape = views.iter().fold([0, 0], |[width, height], &(_, (across, down, _))| {
        [width + pixels[across] + GAP, pixels[down].max(height)]
    });
    let (mut canvas, mut left) = (Image::from_fn([shape[0] - GAP, shape[1]], |_, _, _| BACKGROUND), 0);
    for (view, (across, down, is_reversed)) in views {
        let mut steps = [[0.0; 3]; 3];
        steps[1][across] = voxels[across] / pixels[across] as f32;
        steps[2][down] = voxels[down] / pixels[down] as f32;
        if is_reversed {
            (steps[0][down], steps[2][down]) = (voxels[down], -steps[2][down]);
        }
        canvas = pasted::apply(&canvas, &view, [left, pixels[across], pixels[down]].map(|n| n as i32), steps);
        left += pixels[across] + GAP;
    }
    canvas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_voxel_shows_in_each_view_with_square_pixels_and_the_head_up() {
        // 384 x 12 x 24 units, so that a pixel is one unit.
        let volume = Image::from_fn([96, 4, 4], |x, y, z| if (x, y, z) == (1, 0, 3) { 1.0 } else { 0.0 });
        let axes = [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]];
        let grid = SquareGrid::new(volume.shape(), [4.0, 3.0, 6.0], axes).unwrap();
        let picture = draw(&squared(&volume, &grid), &grid, true);
        assert_eq!(picture.shape(), [384 + 8 + 384 + 8 + 12, 24].into());
        let boxes = [(4..8, 0..3), (396..400, 0..6), (784..787, 0..6)];
        for (index, &value) in picture.pixels().unwrap().iter().enumerate() {
            let (x, y) = (index % 796, index / 796);
            assert_eq!(value == 255, boxes.iter().any(|(xs, ys)| xs.contains(&x) && ys.contains(&y)), "{x}, {y}");
        }
    }

    #[test]
    fn a_tube_that_crosses_tilted_slices_at_right_angles_is_a_dot_from_above() {
        // Each slice lies three rows further on, so the tube comes three rows earlier in it.
        let volume = Image::from_fn([384, 12, 4], |x, y, z| f32::from(x == 5 && y + 3 * z == 10));
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.6, 0.8]];
        let grid = SquareGrid::new(volume.shape(), [1.0, 1.0, 5.0], axes).unwrap();
        let picture = draw(&squared(&volume, &grid), &grid, false);
        let width = picture.shape().width;
        let lit = picture.pixels().unwrap().iter().enumerate().filter(|(_, value)| **value > BACKGROUND);
        let lit = Vec::from_iter(lit.map(|(index, _)| [index % width, index / width]));
        let in_view =
            |view: std::ops::Range<usize>| Vec::from_iter(lit.iter().copied().filter(|[x, _]| view.contains(x)));
        assert_eq!(in_view(0..384), [[5, 10]]);
        // Four slices, each 4 units thick.
        assert_eq!(in_view(784..width), Vec::from_iter((0..16).map(|y| [794, y])));
    }
}
