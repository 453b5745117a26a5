use super::math;
use crate::grid::Grid;
use hcv_photo::camera_pipe::Settings;
use std::array::from_fn;

pub fn camera_pipe(raw: &Grid<u16>, settings: &Settings) -> Grid<[u8; 3]> {
    let cleaned = Grid::new(raw.size, |x, y| {
        let around = [(-2, 0), (2, 0), (0, -2), (0, 2)].map(|(dx, dy)| raw.at(x + dx, y + dy));
        i32::from(raw.at(x, y).min(around.into_iter().max().unwrap()))
    });
    let curve = tone_curve(settings);
    let t = (1.0 / settings.kelvin - 1.0 / 3200.0) / (1.0 / 7000.0 - 1.0 / 3200.0);
    let [first, second] = settings.matrices;
    let toned: Grid<[i32; 3]> = demosaic(&cleaned).map(|[r, g, b]| {
        from_fn(|c| {
            let m = |i: usize| ((first[c][i] * t + second[c][i] * (1.0 - t)) * 256.0) as i32;
            curve.at((m(0) * r + m(1) * g + m(2) * b + m(3)) >> 8, 0)
        })
    });
    let strength = (settings.sharpen * 32.0) as i32;
    let smooth = |at: &dyn Fn(i32) -> i32| average(average(at(-1), at(1)), at(0));
    Grid::new(raw.size, |x, y| {
        from_fn(|c| {
            let (v, soft) = (toned.at(x, y)[c], smooth(&|dx| smooth(&|dy| toned.at(x + dx, y + dy)[c])));
            (v + ((v - soft) * strength).div_euclid(32)).clamp(0, 255) as u8
        })
    })
}

fn average(a: i32, b: i32) -> i32 {
    (a + b + 1) / 2
}

/// The mosaic is GRBG, and a sensor's ten bits overflow nothing.
fn demosaic(mosaic: &Grid<i32>) -> Grid<[i32; 3]> {
    let half = mosaic.size.map(|side| side.div_ceil(2));
    let [gr, r, b, gb] =
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| Grid::new(half, |x, y| mosaic.at(2 * x + i, 2 * y + j)));
    let green = |along: &Grid<i32>, across: &Grid<i32>, d: i32| {
        Grid::new(half, |x, y| {
            let (row, column) = ((along.at(x, y), along.at(x + d, y)), (across.at(x, y), across.at(x, y - d)));
            let (p, q) = if row.0.abs_diff(row.1) < column.0.abs_diff(column.1) { row } else { column };
            average(p, q)
        })
    };
    let (green_at_r, green_at_b) = (green(&gr, &gb, 1), green(&gb, &gr, -1));
    let (red, blue) = ([&r, &green_at_r], [&b, &green_at_b]);

    Grid::new(mosaic.size, |column, row| {
        let (x, y) = (column / 2, row / 2);
        let mean =
            |of: &Grid<i32>, [(i, j), (k, l)]: [(i32, i32); 2]| average(of.at(x + i, y + j), of.at(x + k, y + l));
        let excess = |[colour, green]: [&Grid<i32>; 2], sites| mean(colour, sites) - mean(green, sites);
        let straight = |planes, i, j| excess(planes, [(0, 0), (i, j)]);
        let slanted = |planes: [&Grid<i32>; 2], i, j| {
            let at = |i, j| planes[0].at(x + i, y + j);
            let is_smoother = at(0, 0).abs_diff(at(i, j)) < at(i, 0).abs_diff(at(0, j));
            excess(planes, if is_smoother { [(0, 0), (i, j)] } else { [(i, 0), (0, j)] })
        };
        let (greens, more_red, more_blue) = match (column % 2, row % 2) {
            (0, 0) => (&gr, straight(red, -1, 0), straight(blue, 0, -1)),
            (1, 0) => (&green_at_r, straight(red, 0, 0), slanted(blue, 1, -1)),
            (0, _) => (&green_at_b, slanted(red, -1, 1), straight(blue, 0, 0)),
            _ => (&gb, straight(red, 0, 1), straight(blue, 1, 0)),
        };
        [more_red, 0, more_blue].map(|more| greens.at(x, y) + more)
    })
}

fn tone_curve(settings: &Settings) -> Grid<i32> {
    let [black, white] = settings.levels;
    let linear = Grid::new([1024, 1], |x, _| ((x - black) as f32 / (white - black) as f32).clamp(0.0, 1.0));
    let b = 2.0 - math::exp2(settings.contrast / 100.0);
    let toe = |g: f32| (2.0 - 2.0 * b) * g * g + b * g;
    math::powf(&linear, 1.0 / settings.gamma).map(|g| {
        let tone = if g > 0.5 { 1.0 - toe(1.0 - g) } else { toe(g) };
        (tone * 255.0 + 0.5) as i32
    })
}
