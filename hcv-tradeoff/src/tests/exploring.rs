//! Declarations, the journal and progress.

use crate::{Better, Error, Explorer, OperatingPoints, Progress, Setting};
use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;

/// The settings that each closure was called with.
#[derive(Default)]
struct Calls {
    times: RefCell<Vec<String>>,
    qualities: RefCell<Vec<String>>,
}

impl Calls {
    fn explorer(&self, subject: &str, journal: &Path) -> Explorer<'_> {
        // Some tenths need all seventeen digits, and must come back from the journal unchanged.
        let explorer = Explorer::new(subject).knob("size", 1..=6).knob("mix", (1..=6).map(|n| 0.1 * f64::from(n)));
        explorer.journal(journal).budget(20).portable_metric("quality", Better::Higher, |setting| {
            self.qualities.borrow_mut().push(setting.to_string());
            Ok(setting.get("size")?.sqrt() - (setting.get("mix")? - 0.3).abs())
        })
    }

    /// Fails once `most` settings have been timed in all.
    fn run<'a>(&'a self, explorer: Explorer<'a>, most: usize) -> Result<OperatingPoints, Error> {
        explorer.run(move |setting| {
            if self.times.borrow().len() == most {
                return Err("stopped".into());
            }
            self.times.borrow_mut().push(setting.to_string());
            Ok(Duration::from_secs_f64(setting.get("size")? / 100.0))
        })
    }
}

/// The number of calls, and of different settings among them.
fn counts(calls: &RefCell<Vec<String>>) -> [usize; 2] {
    [calls.borrow().len(), std::collections::BTreeSet::from_iter(calls.borrow().iter()).len()]
}

#[test]
fn an_exploration_resumes_after_a_kill_in_mid_line() {
    let (folder, calls, reports) = (tempfile::tempdir().unwrap(), Calls::default(), RefCell::new(Vec::new()));
    let journal = folder.path().join("journal");
    let failure = calls.run(calls.explorer("a", &journal), 9).unwrap_err().to_string();
    assert!(failure.starts_with("cannot measure seconds at mix=") && failure.ends_with(": stopped"), "{failure}");
    std::fs::write(&journal, std::fs::read_to_string(&journal).unwrap() + r#"{"subject":"a","dev"#).unwrap();

    let explorer = calls.explorer("a", &journal).on_progress(|progress| reports.borrow_mut().push(progress));
    let found = calls.run(explorer, usize::MAX).unwrap();
    assert_eq!([counts(&calls.times), counts(&calls.qualities)], [[20; 2]; 2]);
    assert_eq!(*reports.borrow(), Vec::from_iter((9..=20).map(|done| Progress { done, total: 20 })));
    assert_eq!(reports.borrow()[0].to_string(), "measured 9 of 20 settings");
    let best = Vec::from_iter((1..=6).map(|size| format!("mix=0.30000000000000004 size={size}")));
    assert_eq!(Vec::from_iter(found.points().iter().map(|point| point.setting.to_string())), best);
    assert_eq!(calls.run(calls.explorer("a", &journal), 20).unwrap().points(), found.points());
}

#[test]
fn a_journal_cut_at_any_byte_resumes_and_repeats_only_what_was_lost() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let measurements = || {
        let calls = Calls::default();
        calls.run(calls.explorer("größe", &journal).budget(2), usize::MAX).unwrap();
        counts(&calls.times)[0] + counts(&calls.qualities)[0]
    };
    assert_eq!(measurements(), 4);
    let whole = std::fs::read(&journal).unwrap();
    for cut in 0..=whole.len() {
        std::fs::write(&journal, &whole[..cut]).unwrap();
        // A line that lacks only its end is whole.
        let kept = whole.iter().take(cut + 1).filter(|&&byte| byte == b'\n').count().saturating_sub(1);
        assert_eq!(measurements(), 4 - kept, "{cut}");
        assert_eq!(std::fs::read(&journal).unwrap(), whole, "{cut}");
    }
}

#[test]
fn a_portable_metric_is_measured_once_over_devices_and_again_for_another_subject() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Calls::default());
    let journal = folder.path().join("journal");
    for (device, budget) in [("one", 20), ("two", 20), ("two", 36)] {
        calls.run(calls.explorer("a", &journal).device(device).budget(budget), usize::MAX).unwrap();
    }
    assert_eq!([counts(&calls.times), counts(&calls.qualities)], [[56, 36], [36, 36]]);
    calls.run(calls.explorer("b", &journal).device("one"), usize::MAX).unwrap();
    assert_eq!(counts(&calls.qualities)[0], 56);
}

#[test]
fn a_device_metric_is_measured_on_each_device() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Calls::default());
    for (device, joules) in [("one", 1.0), ("two", 2.0)] {
        let explorer = calls.explorer("a", &folder.path().join("journal")).device(device);
        let found = calls.run(explorer.device_metric("energy", Better::Lower, move |_| Ok(joules)), usize::MAX);
        assert!(found.unwrap().points().iter().all(|point| point.metric("energy").unwrap() == joules));
    }
}

#[test]
fn a_foreign_damaged_or_busy_journal_is_refused_and_left_alone() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Calls::default());
    let journal = folder.path().join("journal");
    let refusal = || calls.run(calls.explorer("a", &journal), 0).unwrap_err().to_string();
    for (text, cause) in [
        ("notes", "not in the format"),
        ("{\"format\":\"hcv exploration journal\",\"version\":2}\n", "version 2"),
        ("{\"format\":\"hcv exploration journal\",\"version\":1}\nnonsense\n{", "line 2 is damaged"),
    ] {
        std::fs::write(&journal, text).unwrap();
        assert!(refusal().contains(cause), "{}", refusal());
        assert_eq!(std::fs::read_to_string(&journal).unwrap(), text);
    }
    let holder = std::fs::File::create(&journal).unwrap();
    holder.lock().unwrap();
    assert!(refusal().contains("another exploration"));
}

#[test]
fn a_journal_of_version_1_is_read_also_as_editors_save_it() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Calls::default());
    let (journal, clean) = (folder.path().join("journal"), include_str!("journal-1.jsonl"));
    for text in [clean, clean.trim_end(), &format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n"))] {
        std::fs::write(&journal, text).unwrap();
        let found = calls.run(calls.explorer("a", &journal).device("one").budget(1), 0).unwrap();
        assert_eq!((found.points()[0].time.as_millis(), found.points()[0].metric("quality").unwrap()), (40, 1.9));
        assert!(std::fs::read_to_string(&journal).unwrap().starts_with(text));
    }
}

#[test]
fn a_full_journal_takes_no_more_and_still_opens() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Calls::default());
    let (journal, clean) = (folder.path().join("journal"), include_str!("journal-1.jsonl"));
    std::fs::write(&journal, format!("{}{clean}", " ".repeat((64 << 20) - clean.len()))).unwrap();
    let explore = |budget| calls.run(calls.explorer("a", &journal).device("one").budget(budget), usize::MAX);
    assert!(explore(2).unwrap_err().to_string().contains("reached the limit of 64 MiB"));
    assert_eq!(explore(1).unwrap().points().len(), 1);
}

#[test]
fn bad_declarations_and_results_are_named() {
    let error = |_: &Setting| Ok(1.0);
    let sound = || Explorer::new("a").knob("size", [1, 2]).portable_metric("error", Better::Lower, error);
    for (explorer, cause) in [
        (Explorer::new("a").portable_metric("error", Better::Lower, error), "no knob"),
        (Explorer::new("a").knob("size", [1]), "1 to 3 metrics"),
        (sound().knob("size", [3]), "declared twice"),
        (sound().knob("step", [0; 0]), "needs finite values"),
        (sound().knob("step", [f64::NAN]), "needs finite values"),
        ((0..64).fold(sound(), |all, knob| all.knob(&knob.to_string(), [0, 1])), "2^64"),
        (sound().device_metric("error", Better::Lower, error), "a name of its own"),
        (sound().device_metric("seconds", Better::Lower, error), "a name of its own"),
        (sound().budget(0), "budget"),
        (sound().device_metric("energy", Better::Lower, |_| Ok(f64::NAN)), "the result is NaN"),
        (sound().device_metric("energy", Better::Lower, |setting| Ok(setting.get("seize")?)), r#"only ["size"]"#),
    ] {
        let message = explorer.run(|_| Ok(Duration::from_millis(1))).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(sound().run(|_| Ok(Duration::ZERO)).unwrap_err().to_string().contains("the result is 0"));
}

#[test]
fn a_vast_space_with_constant_and_zero_metrics_is_explored() {
    let explorer = (0..8).fold(Explorer::new("a"), |all, knob| all.knob(&knob.to_string(), 1..=100));
    let explorer = explorer.portable_metric("error", Better::Lower, |_| Ok(0.0)).random_starts(0).budget(6);
    assert_eq!(explorer.run(|_| Ok(Duration::from_millis(1))).unwrap().points().len(), 1);
}
