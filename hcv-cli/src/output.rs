//! Rows as a table, or as JSON.

use crate::Result;
use hcv_output::console::say;
use serde::Serialize;

pub fn print<Row: Serialize, const N: usize>(
    rows: &[Row],
    json: bool,
    headings: [&str; N],
    cells: fn(&Row) -> [String; N],
) -> Result {
    if json {
        say(serde_json::to_string_pretty(rows)?);
        return Ok(());
    }
    // An imported name may hold anything.
    let printable = |cell: String| cell.replace(char::is_control, " ").chars().take(200).collect::<String>();
    let lines = Vec::from_iter(
        [headings.map(String::from)].into_iter().chain(rows.iter().map(|row| cells(row).map(printable))),
    );
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    for line in &lines {
        let padded = line.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        say(String::from_iter(padded).trim_end());
    }
    Ok(())
}
