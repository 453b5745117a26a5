//! What the compiler refuses, and in which words. `TRYBUILD=overwrite` records the messages anew.

use std::fs;
use std::path::Path;

#[test]
fn mistakes_are_refused_in_the_recorded_words() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

#[test]
fn each_mistake_is_one_error() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("ui")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect();
    assert!(cases.len() >= 35);
    for case in cases {
        let report = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let errors = report.lines().filter(|line| line.starts_with("error")).count();
        assert_eq!(errors, 1, "{}:\n{report}", case.display());
    }
}
