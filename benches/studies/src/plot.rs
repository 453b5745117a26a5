//! The studies' plots, as SVG.

use crate::placement::Row;
use crate::tuner::{MOST_MEASUREMENTS, Verdict};
use hcv_bench::svg::{document, escaped};

const FONT_SIZE: u8 = 12;
const PANEL: [f64; 2] = [320.0, 300.0];
const MARGIN: f64 = 46.0;
const COLOURS: [&str; 5] = ["#0072b2", "#d55e00", "#009e73", "#555555", "#999999"];

fn text([x, y]: [f64; 2], anchor: &str, colour: &str, content: &str) -> String {
    let content = escaped(content);
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{colour}\">{content}</text>\n")
}

fn line(points: impl IntoIterator<Item = [f64; 2]>, colour: &str, width: f64) -> String {
    let points = String::from_iter(points.into_iter().map(|[x, y]| format!("{x:.1},{y:.1} ")));
    format!("<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n")
}

/// One panel for each device.
pub fn searches(verdicts: &[Verdict]) -> String {
    let mut body = String::new();
    for (panel, verdict) in verdicts.iter().enumerate() {
        let (left, span) = (panel as f64 * PANEL[0] + MARGIN, [PANEL[0] - MARGIN - 14.0, PANEL[1] - 2.0 * MARGIN]);
        let x = |count: usize| left + span[0] * (count as f64).ln() / (MOST_MEASUREMENTS as f64).ln();
        let y = |share: f64| MARGIN + span[1] * (1.0 - share.max(0.5)) / 0.5;
        body += &text([left + span[0] / 2.0, MARGIN - 16.0], "middle", "black", &verdict.device);
        for share in [0.5, 0.6, 0.7, 0.8, 0.9, 1.0] {
            body += &line([[left, y(share)], [left + span[0], y(share)]], "#e5e5e5", 1.0);
            body += &text([left - 4.0, y(share) + 4.0], "end", "black", &format!("{:.0}%", 100.0 * share));
        }
        for count in [1, 3, 8, 16, 32, 64] {
            body += &text([x(count), y(0.5) + 16.0], "middle", "black", &count.to_string());
        }
        body += &text([left + span[0] / 2.0, y(0.5) + 34.0], "middle", "black", "candidates measured");
        let [fixed, naive] = [verdict.fixed, verdict.naive].map(|share| vec![share; MOST_MEASUREMENTS]);
        for (curve, colour) in
            [&verdict.model, &verdict.genetic, &verdict.random, &fixed, &naive].into_iter().zip(COLOURS)
        {
            body += &line(curve.iter().enumerate().map(|(index, &share)| [x(index + 1), y(share)]), colour, 2.0);
        }
    }
    let labels = ["model", "genetic", "random", "best fixed", "naive (at 50% if lower)"];
    for (place, (label, colour)) in labels.into_iter().zip(COLOURS).enumerate() {
        body += &text([MARGIN + 70.0 * place as f64, PANEL[1] + 12.0], "start", colour, label);
    }
    document([(PANEL[0] * verdicts.len() as f64).max(500.0), PANEL[1] + 24.0], FONT_SIZE, &body)
}

/// Each device's speed as a multiple of the better of the CPU's and the GPU's.
pub fn placements(rows: &[Row]) -> String {
    let (left, step, scale) = (220.0, 18.0, 240.0);
    let (bottom, mut body) = (MARGIN + step * rows.len() as f64, String::new());
    for speed in [0.0, 0.5, 1.0, 1.5, 2.0] {
        let x = left + scale * speed;
        body += &line([[x, MARGIN - 10.0], [x, bottom]], if speed == 1.0 { "black" } else { "#e5e5e5" }, 1.0);
        body += &text([x, bottom + 16.0], "middle", "black", &format!("{speed}x"));
    }
    for (index, row) in rows.iter().enumerate() {
        let y = MARGIN + step * index as f64;
        body += &text([left - 8.0, y + 4.0], "end", "black", &format!("{} {}x{}", row.name, row.size[0], row.size[1]));
        for (seconds, (colour, radius)) in
            row.seconds.into_iter().zip([(COLOURS[2], 5), (COLOURS[1], 5), (COLOURS[0], 3)])
        {
            let x = left + scale * (row.best_alone() / seconds).min(2.0);
            body += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" fill=\"{colour}\"/>\n");
        }
    }
    for (place, (label, colour)) in
        [("CPU", COLOURS[2]), ("GPU", COLOURS[1]), ("Auto", COLOURS[0])].into_iter().enumerate()
    {
        body += &text([left + 50.0 * place as f64, 20.0], "start", colour, label);
    }
    document([left + 2.0 * scale + 30.0, bottom + 28.0], FONT_SIZE, &body)
}
