//! Whole or not at all.

use crate::support::assert_refused;
use hcv_io::{Draft, ErrorKind, check_distinct};
use std::fs;
use std::io::Write;
use std::path::Path;
use tempfile::tempdir;

fn save(path: &Path, text: &str) {
    let mut draft = Draft::create(path).unwrap();
    draft.write_all(text.as_bytes()).unwrap();
    draft.commit().unwrap();
}

#[test]
fn an_abandoned_draft_changes_nothing() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("table.csv");
    save(&path, "old");
    let mut draft = Draft::create(&path).unwrap();
    draft.write_all(&[b'x'; 100_000]).unwrap();
    drop(draft);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_place_that_cannot_be_written_is_named_at_the_start() {
    let folder = tempdir().unwrap();
    let absent = ErrorKind::Io(std::io::ErrorKind::NotFound);
    assert_refused(Draft::create(folder.path().join("absent/table.csv")), absent, "table.csv");
    assert!(Draft::create(folder.path()).unwrap_err().to_string().starts_with("cannot write"));
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_as_for_a_plain_write() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempdir().unwrap();
    let [plain, drafted, link] = ["plain", "drafted", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    save(&drafted, "one");
    assert_eq!(mode(&drafted), mode(&plain));

    fs::set_permissions(&drafted, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&drafted, &link).unwrap();
    save(&link, "two");
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&drafted).unwrap().as_str(), mode(&drafted)), ("two", 0o640));
}

#[test]
fn an_output_may_not_be_an_input_or_another_output() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("in.png"), "").unwrap();
    fs::create_dir(at("sub")).unwrap();
    check_distinct([at("in.png")], [at("a.png"), at("b.png")]).unwrap();
    assert_refused(check_distinct([at("in.png")], [at("sub/../in.png")]), ErrorKind::Invalid, "an input");
    assert_refused(check_distinct([at("in.png")], [at("a"), at("sub/../a")]), ErrorKind::Invalid, "another output");
}
