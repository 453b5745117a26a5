//! The whole method in plain loops, one pixel and one candidate at a time, with no slabs.

use stereo::Settings;

pub struct Grid<T> {
    pub width: i32,
    pub height: i32,
    pub values: Vec<T>,
}

impl<T: Copy> Grid<T> {
    fn at(&self, x: i32, y: i32) -> T {
        self.values[(y.clamp(0, self.height - 1) * self.width + x.clamp(0, self.width - 1)) as usize]
    }

    fn map<U>(&self, f: impl Fn(i32, i32) -> U) -> Grid<U> {
        let values = (0..self.width * self.height).map(|i| f(i % self.width, i / self.width)).collect();
        Grid { width: self.width, height: self.height, values }
    }
}

type View = Grid<[u8; 3]>;

/// Beyond the edges, the even columns and the odd each repeat their own last.
fn column<T: Copy>(grid: &Grid<T>, x: i32, y: i32) -> T {
    grid.at(2 * (x >> 1).clamp(0, (grid.width - 1) / 2) + (x & 1), y)
}

/// The census and the two slopes.
fn texture(view: &View) -> Grid<([bool; 8], i32, i32)> {
    let light = |x, y| column(view, x, y).iter().zip([1, 2, 1]).map(|(&channel, k)| channel as i32 * k).sum::<i32>();
    view.map(|x, y| {
        let ring = [(-2, -1), (0, -2), (2, -1), (-2, 0), (2, 0), (-2, 1), (0, 2), (2, 1)];
        let slope = |rise: &dyn Fn(i32) -> i32| (rise(-1) + 2 * rise(0) + rise(1)).div_euclid(8).clamp(-128, 127);
        let across = slope(&|k| light(x + 1, y + k) - light(x - 1, y + k));
        let down = slope(&|k| light(x + k, y + 1) - light(x + k, y - 1));
        (ring.map(|(dx, dy)| light(x + dx, y + dy) < light(x, y)), across, down)
    })
}

/// The pixels of the support region, in a view of the even columns.
fn region(view: &View, x: i32, y: i32, settings: &Settings) -> Vec<(i32, i32)> {
    let arm = |x: i32, y: i32, dx: i32, dy: i32| {
        let belongs = |&k: &i32| {
            let (u, v) = (x + k * dx, y + k * dy);
            let is_like = (0..3).all(|c| view.at(u, v)[c].abs_diff(view.at(x, y)[c]) as usize <= settings.threshold);
            (0..view.width).contains(&u) && (0..view.height).contains(&v) && (k == 1 || is_like)
        };
        (1..=if dy == 0 { settings.arm / 2 } else { settings.arm.div_ceil(4) } as i32).take_while(belongs).count()
            as i32
    };
    let row = |v| (x - arm(x, v, -1, 0)..=x + arm(x, v, 1, 0)).map(move |u| (u, v));
    (y - arm(x, y, 0, -1)..=y + arm(x, y, 0, 1)).flat_map(row).collect()
}

pub fn disparity(left: &View, right: &View, settings: &Settings) -> Vec<f32> {
    let even = even_columns(left, right, settings);
    let widened = left.map(|x, y| {
        let (before, after) = (even.at(x / 2, y), even.at((x + 1) / 2, y));
        let distance = |u| (0..3).map(|c| left.at(x, y)[c].abs_diff(column(left, u, y)[c]) as u32).sum::<u32>();
        let nearer = if distance(x + 1) < distance(x - 1) { after } else { before };
        if (before - after).abs() <= 1.0 { (before + after) / 2.0 } else { nearer }
    });
    widened.values.iter().map(|candidate| candidate * settings.step as f32).collect()
}

fn even_columns(whole: &View, right: &View, settings: &Settings) -> Grid<f32> {
    let (width, step) = ((whole.width + 1) / 2, settings.step as i32);
    let left = &Grid::<()> { width, height: whole.height, values: Vec::new() }.map(|x, y| whole.at(2 * x, y));
    let count = (settings.max_disparity as i32).min(whole.width - 1) / step + 1;
    let regions = left.map(|x, y| region(left, x, y, settings));
    let region = |x, y| &regions.values[(y * width + x) as usize];
    let (ours, theirs) = (texture(whole), texture(right));
    let scaled_costs = |d: i32| {
        let costs = left.map(|x, y| {
            let other = column(right, 2 * x - d, y);
            let colour: usize = (0..3).map(|c| left.at(x, y)[c].abs_diff(other[c]) as usize).sum();
            let (a, b) = (ours.at(2 * x, y), column(&theirs, 2 * x - d, y));
            let census = (0..8).filter(|&bit| a.0[bit] != b.0[bit]).count() as u32;
            colour.min(settings.cost_limit) as u32 / 2
                + 2 * (census + a.1.abs_diff(b.1).min(4) + a.2.abs_diff(b.2).min(3))
        });
        left.map(|x, y| {
            let sum: u32 = region(x, y).iter().map(|&(u, v)| costs.at(u, v)).sum();
            (sum * ((32 << 16) / region(x, y).len() as u32).min(65535)) >> 16
        })
    };
    let costs = Vec::from_iter((0..count).map(|k| scaled_costs(k * step)));

    let winners = left.map(|x, y| {
        let (cost, k) = (0..count).map(|k| (costs[k as usize].at(x, y), k)).min().unwrap();
        (cost * 32 / region(x, y).len().min(32) as u32, k)
    });
    let checked = left.map(|x, y| {
        let target = |u| (2 * u - winners.at(u, y).1 * step).div_euclid(2);
        let strongest = (0..width).filter(|&u| target(u) == target(x)).map(|u| winners.at(u, y)).min();
        let own = winners.at(x, y).1;
        (target(x) >= 0 && (strongest.unwrap().1 - own).abs() * step <= 1).then_some(own)
    });
    let voted = left.map(|x, y| {
        let ballots = Vec::from_iter(region(x, y).iter().filter_map(|&(u, v)| checked.at(u, v)).map(|k| k ^ (k >> 1)));
        let wins = |bit: &i32| 2 * ballots.iter().filter(|&code| code & bit != 0).count() > ballots.len();
        let code: i32 = (0..12).map(|place| 1 << place).filter(wins).sum();
        let elected = (0..).find(|k| k ^ (k >> 1) == code).unwrap();
        let own = checked.at(x, y);
        let stands = 5 * ballots.len() <= region(x, y).len() || own.is_some_and(|own| own.abs_diff(elected) <= 1);
        if stands { own } else { Some(elected.min(count - 1)) }
    });
    let filled = left.map(|x, y| {
        let ends = [(0..=x).rev().find_map(|u| voted.at(u, y)), (x..width).find_map(|u| voted.at(u, y))];
        ends.into_iter().flatten().min().unwrap_or(0)
    });
    let median = left.map(|x, y| {
        let mut near = Vec::from_iter((0..9).map(|i| filled.at(x + i % 3 - 1, y + i / 3 - 1)));
        near.sort();
        near[4] as f32
    });
    let smooth = |grid: Grid<f32>, dx: i32, dy: i32| {
        grid.map(|x, y| {
            let line = (-3..=3).map(|k| grid.at(x + k * dx, y + k * dy));
            let near = Vec::from_iter(line.filter(|value| (value - grid.at(x, y)).abs() <= 1.0));
            near.iter().sum::<f32>() / near.len() as f32
        })
    };
    smooth(smooth(median, 1, 0), 0, 1)
}
