//! Draws ratios as SVG bars on a logarithmic axis, so that a loss is as long as the same win.

use crate::Result;
use crate::catalog::Group;
use crate::report::{FIRST_CHOICE, Report, Row, SEARCHED};
use hcv_output::plot::{Axis, BLACK, BLUE, Colour, Figure, ORANGE, Panel, Scale};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "JSON")]
    reports: Vec<PathBuf>,
    #[arg(short, long, value_name = "FILE.svg")]
    output: PathBuf,
}

/// The figure's width leaves room for the notes to the right of the bars.
const FIGURE_WIDTH: f64 = 920.0;
const PANEL_WIDTH: f64 = 460.0;
/// The axis reaches at most this many doublings to each side of 1x.
const MOST_OCTAVES: f64 = 5.0;
const WIN: Colour = BLUE;
const LOSS: Colour = ORANGE;

pub fn run(options: &Options) -> Result {
    let named = |path: &PathBuf| read(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into());
    let reports = options.reports.iter().map(named).collect::<Result<Vec<_>>>()?;
    crate::write(&options.output, &svg(&reports))
}

fn read(path: &Path) -> Result<Report> {
    Ok(serde_json::from_str(&std::fs::read_to_string(path)?)?)
}

pub fn svg(reports: &[Report]) -> String {
    let axis = ratio_axis(reports);
    let mut figure = Figure::new(FIGURE_WIDTH);
    figure.heading("The fastest peer's time divided by hcv's: right of 1x, hcv is faster.");
    figure.caption("Bars: after the search, where one ran. Dots: the first choice.");
    for report in reports {
        figure.heading(&report.title());
        for group in Group::ALL {
            let rows = Vec::from_iter(report.rows_of(group));
            report.scores(group).iter().for_each(|score| figure.caption(score));
            figure.panels((!rows.is_empty()).then(|| panel(&rows, axis.clone())));
        }
    }
    figure.to_svg()
}

/// One axis for all panels, with 1x in its middle.
fn ratio_axis(reports: &[Report]) -> Axis {
    let rows = reports.iter().flat_map(|report| &report.rows);
    let ratios = rows.flat_map(|row| [row.ratio(FIRST_CHOICE), row.ratio(SEARCHED)]).flatten();
    let octaves = ratios.map(|ratio| ratio.log2().abs().ceil()).fold(1.0, f64::max).min(MOST_OCTAVES) as i32;
    let tick =
        |octave: i32| (2f64.powi(octave), format!("{}{}x", if octave < 0 { "1/" } else { "" }, 1 << octave.abs()));
    Axis::new(Scale::Logarithmic, [2f64.powi(-octaves), 2f64.powi(octaves)], (-octaves..=octaves).map(tick))
}

fn panel(rows: &[&Row], axis: Axis) -> Panel {
    let mut panel = Panel::with_rows(PANEL_WIDTH, axis, rows.iter().map(|row| row.name.clone()));
    panel.rule(1.0);
    for (index, row) in rows.iter().enumerate() {
        draw_row(&mut panel, index as f64, row);
    }
    panel
}

fn draw_row(panel: &mut Panel, y: f64, row: &Row) {
    let Some((ratio, (peer, _))) = row.ratio(SEARCHED).or(row.ratio(FIRST_CHOICE)).zip(row.fastest_peer()) else {
        return panel.note(y, BLACK, if row.errors.is_empty() { "no peer timed" } else { "failed" });
    };
    let colour = if ratio < 1.0 { LOSS } else { WIN };
    panel.bar([1.0, ratio], y, colour);
    panel.note(y, colour, &format!("{ratio:.2}x against {peer}"));
    if let Some(first) = row.ratio(FIRST_CHOICE) {
        panel.dot([first, y], 3.5, BLACK, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wins_losses_and_failures_all_show_and_text_is_escaped() {
        let chart = svg(&[crate::report::tests::sample()]);
        let win = format!(r#""{WIN}">8.00x against fast"#);
        let loss = format!(r#""{LOSS}">0.50x against fast"#);
        for part in ["&lt;A &amp; B&gt;", &win, &loss, ">failed<"] {
            assert!(chart.contains(part), "{part} is missing from {chart}");
        }
    }
}
