//! Rows as a table, or as JSON.

use crate::Result;
use serde::Serialize;
use std::io::{ErrorKind, Write};

pub fn print<Row: Serialize, const N: usize>(
    rows: &[Row],
    json: bool,
    headings: [&str; N],
    cells: fn(&Row) -> [String; N],
) -> Result {
    let mut out = std::io::stdout().lock();
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(rows)?)?);
    }
    // An imported name may hold anything.
    let printable = |cell: String| cell.replace(char::is_control, " ").chars().take(200).collect::<String>();
    let lines = Vec::from_iter(
        [headings.map(String::from)].into_iter().chain(rows.iter().map(|row| cells(row).map(printable))),
    );
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    for line in &lines {
        let padded = line.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        writeln!(out, "{}", String::from_iter(padded).trim_end())?;
    }
    Ok(())
}

/// The reader has seen enough, as `head` does.
pub fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
