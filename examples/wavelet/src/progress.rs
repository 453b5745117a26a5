//! A bar while frames are written, or lines where there is no terminal, and then the speed and each device's share.

use crate::files::is_standard;
use crate::ranks::Ranks;
use app_support::{stdout_is_taken, tell};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::path::Path;
use std::time::{Duration, Instant};

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    first: u64,
    last_line: Option<Instant>,
}

impl Progress {
    pub fn new(output: &Path, first: u64, frames: Option<usize>) -> Progress {
        // `mpirun` makes a terminal of the standard output alone.
        let is_taken = is_standard(output) || stdout_is_taken();
        let target = if is_taken { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::stdout() };
        let template =
            if frames.is_some() { "{bar:40} {pos}/{len} frames, {eta} left" } else { "{spinner} {pos} frames" };
        let bar = ProgressBar::with_draw_target(frames.map(|frames| frames as u64), target)
            .with_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        Progress { bar: bar.with_position(first).with_finish(ProgressFinish::AndClear), first, last_line: None }
    }

    pub fn reach(&mut self, frame: u64) {
        self.bar.set_position(frame);
        if self.bar.is_hidden() && self.last_line.is_none_or(|last| last.elapsed() >= BETWEEN_LINES) {
            tell(format_args!("{frame}{} frames", self.bar.length().map(|all| format!("/{all}")).unwrap_or_default()));
            self.last_line = Some(Instant::now());
        }
    }

    pub fn finish(self, ranks: &Ranks) {
        let (frames, seconds) = (self.bar.position() - self.first, self.bar.elapsed().as_secs_f64());
        self.bar.finish_and_clear();
        tell(format_args!("{frames} frames in {seconds:.2} s, {:.1} a second", frames as f64 / seconds));
        for share in ranks.shares() {
            tell(format_args!("{:5.1}%  rank {}  {}", 100.0 * share.fraction, share.rank, share.device));
        }
    }
}
