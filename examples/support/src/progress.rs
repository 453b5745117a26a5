//! A bar with the time left, on a terminal.

use hcv_output::console::stdout_is_taken;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::cell::Cell;
use std::io::{IsTerminal, stderr};
use std::rc::Rc;

/// The bar's length for one input.
const STEPS: u64 = 1 << 24;

/// Each piece of work adds its share of one input's time, in any order. The bar goes when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    /// For this many inputs.
    pub fn new(inputs: usize) -> Progress {
        // `mpirun` makes a terminal of the standard output alone, even if that goes to a log.
        let is_on_stderr = stderr().is_terminal() || stdout_is_taken();
        let target = if is_on_stderr { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::stdout_with_hz(1) };
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}%, {eta} left  {msg}").expect("it is valid");
        let bar = ProgressBar::with_draw_target(Some(inputs as u64 * STEPS), target);
        Progress(bar.with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Adds a share that is done.
    pub fn advance(&self, activity: &'static str, share: f64) {
        self.0.inc(steps(share));
        self.0.set_message(activity);
    }

    /// Adds a share bit by bit, as the evaluations of `work` finish their tiles.
    pub fn follow<T>(&self, activity: &'static str, share: f64, work: impl FnOnce() -> T) -> T {
        let (bar, added) = (self.0.clone(), Rc::new(Cell::new(0)));
        bar.set_message(activity);
        // A second evaluation starts from 0 again, and the bar does not go back.
        let reach = move |done: f64| {
            let reached = steps(share * done).max(added.get());
            bar.inc(reached - added.replace(reached));
        };
        let outcome = hcv::with_progress(reach.clone(), work);
        reach(1.0);
        outcome
    }

    /// Takes the bar away while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

fn steps(share: f64) -> u64 {
    (share * STEPS as f64) as u64
}
