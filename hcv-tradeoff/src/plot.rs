//! Draws operating points: one panel for each metric, against the time on a logarithmic axis.

use crate::{Better, OperatingPoints, Point};
use hcv_output::plot::{Axis, BLUE, Figure, GREY, Panel, number};

const FIGURE_WIDTH: f64 = 720.0;
const PANEL_SIZE: [f64; 2] = [620.0, 320.0];

pub fn svg(set: &OperatingPoints) -> String {
    let place = if set.device().is_empty() { String::new() } else { format!(" on {}", set.device()) };
    let mut figure = Figure::new(FIGURE_WIDTH);
    figure.heading(set.subject());
    figure.caption(&format!("{} operating points{place}", set.points().len()));
    for (metric, better) in &set.metrics {
        figure.panels([panel(set, metric, *better)]);
    }
    figure.to_svg()
}

fn panel(set: &OperatingPoints, metric: &str, better: Better) -> Panel {
    let place = |point: &Point| [point.time.as_secs_f64() * 1e3, point.metrics[metric]];
    let places = || set.dominated.iter().chain(set.points()).map(place);
    let direction = if better == Better::Lower { "lower" } else { "higher" };
    let x = Axis::logarithmic_around(places().map(|[time, _]| time)).titled("milliseconds a frame");
    let y = Axis::linear_around(places().map(|[_, value]| value)).titled(&format!("{metric} ({direction} is better)"));

    let mut panel = Panel::new(PANEL_SIZE, x, y);
    for point in &set.dominated {
        panel.dot(place(point), 2.0, GREY, None);
    }
    panel.line(staircase(set.points().iter().map(place).collect(), better), BLUE);
    for point in set.points() {
        let tooltip = format!("{}: {:.2?}, {metric} {}", point.setting, point.time, number(point.metrics[metric]));
        panel.dot(place(point), 4.0, BLUE, Some(&tooltip));
    }
    panel
}

/// The corners of the line that shows the best value which each time allows. `places` are in order of time.
fn staircase(mut places: Vec<[f64; 2]>, better: Better) -> Vec<[f64; 2]> {
    places.dedup_by(|next, kept| better.cost(next[1]) >= better.cost(kept[1]));
    let steps = places.windows(2).flat_map(|pair| [[pair[1][0], pair[0][1]], pair[1]]);
    std::iter::once(places[0]).chain(steps).collect()
}
