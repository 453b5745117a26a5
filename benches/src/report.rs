//! The results of a comparison: saved as JSON, printed as a table.

use crate::catalog::Group;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub device: String,
    pub size: [usize; 2],
    pub volume_size: [usize; 3],
    /// Bytes read plus bytes written, by the faster of the GPU's plain copies.
    pub copy_gb_per_s: Option<f64>,
    pub rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub group: Group,
    /// Input plus output: the least that any implementation must move.
    pub bytes: usize,
    pub first_choice_ms: Option<f64>,
    pub searched_ms: Option<f64>,
    pub search_seconds: Option<f64>,
    pub peers_ms: BTreeMap<String, f64>,
    pub errors: Vec<String>,
}

/// Picks one of a row's times for `hcv`.
pub type Tuning = fn(&Row) -> Option<f64>;
pub const FIRST_CHOICE: Tuning = |row| row.first_choice_ms;
pub const SEARCHED: Tuning = |row| row.searched_ms;

impl Row {
    pub fn new(name: &str, group: Group) -> Self {
        Self {
            name: name.into(),
            group,
            bytes: 0,
            first_choice_ms: None,
            searched_ms: None,
            search_seconds: None,
            peers_ms: BTreeMap::new(),
            errors: Vec::new(),
        }
    }

    pub fn fastest_peer(&self) -> Option<(&str, f64)> {
        self.peers_ms.iter().map(|(peer, &ms)| (peer.as_str(), ms)).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Above 1, `hcv` is the faster. A row with wrong bits or a missing peer has none.
    pub fn ratio(&self, tuning: Tuning) -> Option<f64> {
        self.errors.is_empty().then_some(self.fastest_peer()?.1 / tuning(self)?)
    }
}

impl Report {
    pub fn title(&self) -> String {
        format!("{}, {}x{}", self.device, self.size[0], self.size[1])
    }

    pub fn rows_of(&self, group: Group) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.group == group)
    }

    pub fn header(&self) -> String {
        let titles = ["peer ms", "first ms", "ratio", "searched ms", "ratio", "search s", "first/copy", "srch./copy"];
        format!("{}\n{}", self.title(), self.columns("workload", "fastest peer", titles.map(String::from)))
    }

    pub fn line(&self, row: &Row) -> String {
        let cell =
            |value: Option<f64>, digits: usize, unit| value.map_or("-".into(), |v| format!("{v:.digits$}{unit}"));
        let copy_share = |tuning: Tuning| Some(100.0 * row.bytes as f64 / (tuning(row)? * 1e6) / self.copy_gb_per_s?);
        let (peer, peer_ms) = row.fastest_peer().unzip();
        let cells = [
            cell(peer_ms, 3, ""),
            cell(row.first_choice_ms, 3, ""),
            cell(row.ratio(FIRST_CHOICE), 2, "x"),
            cell(row.searched_ms, 3, ""),
            cell(row.ratio(SEARCHED), 2, "x"),
            cell(row.search_seconds, 1, ""),
            cell(copy_share(FIRST_CHOICE), 0, "%"),
            cell(copy_share(SEARCHED), 0, "%"),
        ];
        let errors: String = row.errors.iter().map(|error| format!("\n  FAILED: {error}")).collect();
        self.columns(&row.name, peer.unwrap_or("-"), cells) + &errors
    }

    fn columns(&self, name: &str, peer: &str, cells: [String; 8]) -> String {
        let shown = if self.copy_gb_per_s.is_some() { 8 } else { 6 };
        let cells = cells.iter().zip([9, 10, 8, 13, 8, 10, 12, 12]).take(shown);
        cells.fold(format!("{name:<17}{peer:<14}"), |line, (cell, width)| format!("{line}{cell:>width$}"))
    }

    /// The geometric mean of the group's ratios and the worst of them, for each tuning that has any.
    pub fn scores(&self, group: Group) -> Vec<String> {
        let score = |(label, tuning): (&str, Tuning)| {
            let ratios: Vec<_> = self.rows_of(group).filter_map(|row| Some((row.ratio(tuning)?, &row.name))).collect();
            let (worst, name) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
            let mean = hcv_bench::geometric_mean(ratios.iter().map(|(ratio, _)| *ratio));
            let (title, scored, run) = (group.title(), ratios.len(), self.rows_of(group).count());
            Some(format!("{title}, {label}: score {mean:.2}x over {scored} of {run} run, worst {worst:.2}x ({name})"))
        };
        [("first choice", FIRST_CHOICE), ("searched", SEARCHED)].into_iter().filter_map(score).collect()
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Ratios of 8 and 0.5, and a row that failed.
    pub fn sample() -> Report {
        let row = |name, ms, errors| Row {
            bytes: 1_000_000,
            first_choice_ms: Some(ms),
            peers_ms: [("slow".into(), 9.0), ("fast".into(), 4.0)].into(),
            errors,
            ..Row::new(name, Group::Ten)
        };
        let rows = vec![row("win", 0.5, vec![]), row("loss", 8.0, vec![]), row("broken", 0.1, vec!["bits".into()])];
        Report { device: "<A & B>".into(), size: [4, 2], volume_size: [2; 3], copy_gb_per_s: Some(8.0), rows }
    }

    #[test]
    fn the_score_is_against_the_fastest_peer_and_leaves_out_failures() {
        let expected = "the ten workloads, first choice: score 2.00x over 2 of 3 run, worst 0.50x (loss)";
        assert_eq!(sample().scores(Group::Ten), [expected]);
        assert!(sample().scores(Group::General).is_empty());
    }

    #[test]
    fn a_line_shows_the_share_of_copy_speed_and_any_failure() {
        let report = sample();
        let line = report.line(&report.rows[0]);
        let cells: Vec<_> = line.split_whitespace().collect();
        assert_eq!(cells, ["win", "fast", "4.000", "0.500", "8.00x", "-", "-", "-", "25%", "-"]);
        assert!(report.line(&report.rows[2]).ends_with("FAILED: bits"));
    }
}
