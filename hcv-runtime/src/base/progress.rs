//! Tells the caller how far an evaluation by tiles has come.

use std::cell::RefCell;

type Report = Box<dyn FnMut(f64)>;

thread_local!(static REPORT: RefCell<Option<Report>> = const { RefCell::new(None) });

/// Runs `work`. Whenever an evaluation on this thread has finished a tile, `report` gets the share of that evaluation
/// that is done, from 0 to 1, over all its passes. An evaluation that needs no tiles reports nothing.
pub fn with_progress<T>(report: impl FnMut(f64) + 'static, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Report>);

    impl Drop for Restore {
        fn drop(&mut self) {
            REPORT.set(self.0.take());
        }
    }

    let _restore = Restore(REPORT.replace(Some(Box::new(report))));
    work()
}

pub(crate) fn report(done: f64) {
    // It is taken out meanwhile, since it may evaluate something itself.
    if let Ok(Some(mut report)) = REPORT.try_with(RefCell::take) {
        report(done);
        REPORT.set(Some(report));
    }
}
