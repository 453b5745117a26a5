//! Draws ratios as SVG bars on a logarithmic axis, so that a loss is as long as the same win.

use crate::Result;
use crate::catalog::Group;
use crate::report::{FIRST_CHOICE, Report, Row, SEARCHED};
use hcv_bench::svg::{document, escaped};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "JSON")]
    reports: Vec<PathBuf>,
    #[arg(short, long, value_name = "FILE.svg")]
    output: PathBuf,
}

const WIDTH: f64 = 900.0;
const LINE: f64 = 20.0;
const MARGIN: f64 = 16.0;
/// Where 1x lies, and how far the axis reaches to each side of it.
const PARITY_X: f64 = 420.0;
const REACH: f64 = 250.0;
const WIN: &str = "#2166ac";
const LOSS: &str = "#d6402b";

pub fn run(options: &Options) -> Result {
    let read = |path: &PathBuf| -> Result<Report> { Ok(serde_json::from_str(&std::fs::read_to_string(path)?)?) };
    let named = |path| read(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into());
    crate::write(&options.output, &svg(&options.reports.iter().map(named).collect::<Result<Vec<_>>>()?))
}

pub fn svg(reports: &[Report]) -> String {
    let rows = reports.iter().flat_map(|report| &report.rows);
    let ratios = rows.flat_map(|row| [row.ratio(FIRST_CHOICE), row.ratio(SEARCHED)]).flatten();
    let octaves = ratios.map(|ratio| ratio.log2().abs().ceil()).fold(1.0, f64::max).min(5.0);
    let mut chart = Chart { body: String::new(), y: 0.0, octaves };
    chart.caption("The fastest peer's time divided by hcv's: right of 1x, hcv is faster.", "");
    chart.caption("Bars: after the search, where one ran. Circles: the first choice.", "");
    for report in reports {
        chart.y += LINE;
        chart.caption(&report.title(), r#"font-weight="bold" font-size="15""#);
        Group::ALL.into_iter().for_each(|group| chart.panel(report, group));
    }
    document([WIDTH, chart.y + LINE], 13, &chart.body)
}

struct Chart {
    body: String,
    /// The baseline of the last line drawn.
    y: f64,
    octaves: f64,
}

impl Chart {
    fn x(&self, ratio: f64) -> f64 {
        (PARITY_X + REACH * (ratio.log2() / self.octaves).clamp(-1.0, 1.0)).round()
    }

    fn element(&mut self, element: String) {
        self.body += &(element + "\n");
    }

    fn text(&mut self, x: f64, text: &str, style: &str) {
        let text = escaped(text);
        self.element(format!(r#"<text x="{x}" y="{}" {style}>{text}</text>"#, self.y));
    }

    fn caption(&mut self, text: &str, style: &str) {
        self.y += LINE;
        self.text(MARGIN, text, style);
    }

    fn panel(&mut self, report: &Report, group: Group) {
        let count = report.rows_of(group).count();
        if count == 0 {
            return;
        }
        self.y += LINE / 2.0;
        report.scores(group).iter().for_each(|score| self.caption(score, r#"font-style="italic""#));
        self.y += LINE;
        let (top, bottom) = (self.y + 5.0, self.y + 6.0 + LINE * count as f64);
        for octave in -self.octaves as i32..=self.octaves as i32 {
            let (x, colour) = (self.x(2f64.powi(octave)), if octave == 0 { "black" } else { "lightgray" });
            let label = format!("{}{}x", if octave < 0 { "1/" } else { "" }, 1 << octave.abs());
            self.text(x, &label, r#"text-anchor="middle" font-size="11""#);
            self.element(format!(r#"<line x1="{x}" y1="{top}" x2="{x}" y2="{bottom}" stroke="{colour}"/>"#));
        }
        report.rows_of(group).for_each(|row| self.bar(row));
    }

    fn bar(&mut self, row: &Row) {
        self.caption(&row.name, "");
        let label_x = PARITY_X + REACH + MARGIN;
        let Some((ratio, (peer, _))) = row.ratio(SEARCHED).or(row.ratio(FIRST_CHOICE)).zip(row.fastest_peer()) else {
            return self.text(label_x, if row.errors.is_empty() { "no peer timed" } else { "failed" }, "");
        };
        let (end, colour, middle) = (self.x(ratio), if ratio < 1.0 { LOSS } else { WIN }, self.y - 4.0);
        let (x, y, width) = (end.min(PARITY_X), middle - 7.0, (end - PARITY_X).abs());
        self.element(format!(r#"<rect x="{x}" y="{y}" width="{width}" height="14" fill="{colour}"/>"#));
        if let Some(first) = row.ratio(FIRST_CHOICE) {
            self.element(format!(
                r#"<circle cx="{}" cy="{middle}" r="4" fill="white" stroke="black"/>"#,
                self.x(first)
            ));
        }
        self.text(label_x, &format!("{ratio:.2}x against {peer}"), &format!(r#"fill="{colour}""#));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wins_losses_and_failures_all_show_and_text_is_escaped() {
        let chart = svg(&[crate::report::tests::sample()]);
        for part in ["&lt;A &amp; B&gt;", "8.00x against fast", "0.50x against fast", WIN, LOSS, ">failed<"] {
            assert!(chart.contains(part), "{part} is missing from {chart}");
        }
    }
}
