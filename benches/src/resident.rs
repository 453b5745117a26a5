//! This process's memory. Linux only.

use crate::Result;

/// A field of `/proc/self/status`: `VmRSS` for now, or `VmHWM` for the peak.
pub fn megabytes(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let size = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"));
    Ok(size.ok_or(format!("/proc/self/status gives no {field} here"))?.trim().parse::<f64>()? * 1024.0 / 1e6)
}
