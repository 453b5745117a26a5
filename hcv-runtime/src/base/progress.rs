//! Tells the caller how far an evaluation by tiles has come.

use std::cell::{Cell, RefCell};

type Report = Box<dyn FnMut(f64)>;

thread_local! {
    static REPORT: RefCell<Option<Report>> = const { RefCell::new(None) };
    /// The work that the current evaluation has done, and all that it will do.
    static WORK: Cell<[f64; 2]> = const { Cell::new([0.0; 2]) };
}

/// Runs `work`. Whenever an evaluation on this thread has finished a tile, `report` gets the share of that evaluation
/// that is done, from 0 to 1, over all its passes. An evaluation that needs no tiles reports nothing.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn ramp(p: Pos) -> i32 {
///     p.x + p.y
/// }
///
/// let count = || ramp::apply([2000, 2000]).for_each_tile([1, 1], |_| Ok::<_, hcv::Error>(()), Ok);
/// hcv::with_progress(|done| eprint!("\r{:.0}%", 100.0 * done), count)?;
/// # Ok::<(), hcv::Error>(())
/// ```
pub fn with_progress<T>(report: impl FnMut(f64) + 'static, work: impl FnOnce() -> T) -> T {
    let outer = REPORT.replace(Some(Box::new(report)));
    let _restore = OnDrop(Some(|| REPORT.set(outer)));
    work()
}

/// Runs one evaluation. `total` is called only if someone is listening.
pub(crate) fn during<T>(total: impl FnOnce() -> f64, evaluation: impl FnOnce() -> T) -> T {
    if !REPORT.try_with(|report| report.borrow().is_some()).unwrap_or(false) {
        return evaluation();
    }
    let outer = WORK.replace([0.0, total()]);
    let _restore = OnDrop(Some(|| WORK.set(outer)));
    evaluation()
}

pub(crate) fn advance(work: f64) {
    // It is taken out meanwhile, since it may evaluate something itself.
    if let Ok(Some(mut report)) = REPORT.try_with(RefCell::take) {
        let [before, total] = WORK.get();
        WORK.set([before + work, total]);
        if total > 0.0 {
            report(((before + work) / total).min(1.0));
        }
        REPORT.set(Some(report));
    }
}

struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|restore| restore());
    }
}
