//! The studies' plots, as SVG.

use crate::placement::Row;
use crate::tuner::{MOST_MEASUREMENTS, Verdict};
use hcv_output::plot::{Axis, BLACK, BLUE, Colour, Figure, GREEN, GREY, ORANGE, Panel, Scale};

const SEARCHES: [(&str, Colour); 5] =
    [("model", BLUE), ("genetic", ORANGE), ("random", GREEN), ("best fixed", BLACK), ("naive (at 50% if lower)", GREY)];
/// In the order of a row's times.
const DEVICES: [(&str, Colour); 3] = [("CPU", GREEN), ("GPU", ORANGE), ("Auto", BLUE)];
/// `Auto` has the smallest dot, so that it does not hide the device whose speed it matches.
const RADII: [f64; 3] = [5.0, 5.0, 3.0];

/// Each search's share of the best tuning's speed, with one panel for each device.
pub fn searches(verdicts: &[Verdict]) -> String {
    let mut figure = Figure::new(620.0);
    figure.heading("Share of the best tuning's speed");
    figure.legend(&SEARCHES);
    figure.panels(verdicts.iter().map(search_panel));
    figure.to_svg()
}

fn search_panel(verdict: &Verdict) -> Panel {
    let counts = [1.0, 3.0, 8.0, 16.0, 32.0, 64.0].map(|count| (count, count.to_string()));
    let shares = (5..=10).map(|tenths| (f64::from(tenths) / 10.0, format!("{tenths}0%")));
    let x = Axis::new(Scale::Logarithmic, [1.0, MOST_MEASUREMENTS as f64], counts).titled("candidates measured");
    let y = Axis::new(Scale::Linear, [0.5, 1.0], shares).titled(&verdict.device);
    let mut panel = Panel::new([230.0, 220.0], x, y);
    let [fixed, naive] = [verdict.fixed, verdict.naive].map(|share| vec![share; MOST_MEASUREMENTS]);
    let curves = [&verdict.model, &verdict.genetic, &verdict.random, &fixed, &naive];
    for (curve, (_, colour)) in curves.into_iter().zip(SEARCHES) {
        panel.line((1..).zip(curve).map(|(count, &share)| [f64::from(count), share]), colour);
    }
    panel
}

/// Each device's speed as a multiple of the better of the CPU's and the GPU's.
pub fn placements(rows: &[Row]) -> String {
    let speeds = [0.0, 0.5, 1.0, 1.5, 2.0].map(|speed| (speed, format!("{speed}x")));
    let x = Axis::new(Scale::Linear, [0.0, 2.0], speeds).titled("speed against the better of the CPU and the GPU");
    let names = rows.iter().map(|row| format!("{} {}x{}", row.name, row.size[0], row.size[1]));
    let mut panel = Panel::with_rows(480.0, x, names);
    panel.rule(1.0);
    for (index, row) in rows.iter().enumerate() {
        for ((seconds, (_, colour)), radius) in row.seconds.into_iter().zip(DEVICES).zip(RADII) {
            panel.dot([row.best_alone() / seconds, index as f64], radius, colour, None);
        }
    }
    let mut figure = Figure::new(0.0);
    figure.legend(&DEVICES);
    figure.panels([panel]);
    figure.to_svg()
}
