//! Refuses what the machine cannot hold. Linux grants such an allocation, and kills the process that fills it.

use super::context::Context;
use super::error::{Result, error};
use super::pool::with_idle_memory;
use std::fmt::Display;
use std::fs::read_to_string;

/// Below this, asking the system costs more than it is likely to tell.
const SMALLEST_CHECKED: usize = 256 << 20;

/// `what` says what needs the bytes. It is called only for the error.
pub(crate) fn check_room<D: Display>(bytes: usize, what: impl Fn() -> D) -> Result<()> {
    with_idle_memory(|| {
        let limit = Context::read(|context| context.budget.as_ref().map(|budget| budget.limit));
        let free = (bytes >= SMALLEST_CHECKED).then(free_bytes).flatten();
        match [(limit, "the memory limit is"), (free, "the machine has room for")] {
            [(Some(most), cause), _] | [_, (Some(most), cause)] if bytes > most => {
                Err(error!(Limit, "{}; that takes {}, but {cause} {}", what(), in_units(bytes), in_units(most)))
            }
            _ => Ok(()),
        }
    })
}

/// None on other systems, which refuse the allocation itself or swap.
fn free_bytes() -> Option<usize> {
    let facts = read_to_string("/proc/meminfo").ok()?;
    let kilobytes = |name: &str| {
        facts.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<usize>().ok())
    };
    let free = (kilobytes("MemAvailable:")? + kilobytes("SwapFree:")?) << 10;
    // A container, or a job on a cluster, has its limit on one of the groups that it is in.
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = std::path::Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or(""));
    let limit = |group| read_to_string(std::path::Path::new("/sys/fs/cgroup").join(group).join("memory.max")).ok();
    Some(own.ancestors().filter_map(|group| limit(group)?.trim().parse().ok()).fold(free, usize::min))
}

pub(crate) fn in_units(bytes: usize) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    let unit = units.into_iter().find(|(bits, _)| bytes >> bits > 0);
    unit.map_or(format!("{bytes} bytes"), |(bits, name)| format!("{:.1} {name}", bytes as f64 / (1u64 << bits) as f64))
}
