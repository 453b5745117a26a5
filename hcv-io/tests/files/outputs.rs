//! Links, descriptors, pipes and owners. Every link and pipe here is the test's own.

use crate::support::{assert_refused, encoded};
use hcv::Image;
use hcv_io::{Draft, ErrorKind, check_distinct};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::{TempDir, tempdir};

fn save(path: &Path, text: &str) {
    let mut draft = Draft::create(path).unwrap();
    draft.write_all(text.as_bytes()).unwrap();
    draft.commit().unwrap();
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn link_to(descriptor: &impl AsRawFd, folder: &TempDir, name: &str) -> PathBuf {
    let link = folder.path().join(name);
    symlink(format!("/proc/self/fd/{}", descriptor.as_raw_fd()), &link).unwrap();
    link
}

fn named_pipe(folder: &TempDir, name: &str) -> PathBuf {
    assert!(Command::new("mkfifo").arg(name).current_dir(folder).status().unwrap().success());
    folder.path().join(name)
}

#[test]
fn a_descriptor_keeps_its_offset_under_every_name() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("all"), "..........").unwrap();
    let mut file = File::options().write(true).open(at("all")).unwrap();
    file.seek(SeekFrom::Start(2)).unwrap();
    symlink("/proc/self/fd", at("descriptors")).unwrap();
    let own = format!("/proc/{}/fd", std::process::id());
    for (index, descriptors) in ["/proc/self/fd", &own, "/proc/thread-self/fd", "descriptors"].iter().enumerate() {
        let link = at(&index.to_string());
        symlink(format!("{descriptors}/{}", file.as_raw_fd()), &link).unwrap();
        save(&link, &index.to_string());
        assert!(link.is_symlink());
    }
    file.write_all(b"!").unwrap();
    assert_eq!(text(at("all")), "..0123!...");
}

#[test]
fn an_abandoned_draft_adds_nothing_through_a_descriptor() {
    let folder = tempdir().unwrap();
    let file = tempfile::tempfile().unwrap();
    let link = link_to(&file, &folder, "out");
    Draft::create(&link).unwrap().write_all(&[b'x'; 100_000]).unwrap();
    save(&link, "whole");
    assert_eq!(text(link), "whole");
}

#[test]
fn a_descriptor_that_only_reads_is_refused_and_its_file_is_kept() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in"), "precious").unwrap();
    let file = File::open(folder.path().join("in")).unwrap();
    let error = Draft::create(link_to(&file, &folder, "out")).unwrap_err();
    assert!(error.to_string().contains("not open for writing"), "{error}");
    assert_eq!(text(folder.path().join("in")), "precious");
}

#[test]
fn another_process_keeps_what_its_descriptor_has_written() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("log"), "earlier ").unwrap();
    let log = File::options().append(true).open(at("log")).unwrap();
    let mut child = Command::new("cat").stdin(std::process::Stdio::piped()).stdout(log).spawn().unwrap();
    symlink(format!("/proc/{}/fd/1", child.id()), at("out")).unwrap();
    save(&at("out"), "ours ");
    child.stdin.take().unwrap().write_all(b"theirs").unwrap();
    child.wait().unwrap();
    assert_eq!(text(at("log")), "earlier ours theirs");
}

#[test]
fn every_format_goes_through_a_socket_that_does_not_block() {
    let folder = tempdir().unwrap();
    let image = Image::from_fn([700, 500], |x, y, _| (x * y % 251) as u8);
    let optional = [cfg!(feature = "tiff").then_some("a.tif"), cfg!(feature = "nifti").then_some("a.nii.gz")];
    for name in ["a.png", "a.pgm", "a.jpg"].into_iter().chain(optional.into_iter().flatten()) {
        let (mut reader, writer) = UnixStream::pair().unwrap();
        writer.set_nonblocking(true).unwrap();
        let link = link_to(&writer, &folder, name);
        let mut received = Vec::new();
        std::thread::scope(|scope| {
            scope.spawn(|| reader.read_to_end(&mut received).unwrap());
            let written = hcv_io::write(link, &image);
            writer.shutdown(std::net::Shutdown::Write).unwrap();
            written.unwrap();
        });
        assert!(received == encoded(name, &image), "{name}");
    }
}

#[test]
fn named_pipes_can_be_read_one_after_the_other() {
    let folder = tempdir().unwrap();
    let pipes = ["first", "second"].map(|name| named_pipe(&folder, name));
    // With no reader yet, opening either would wait for ever.
    drop(Draft::create(&pipes[0]).unwrap());
    let drafts = pipes.each_ref().map(|pipe| Draft::create(pipe).unwrap());
    let reader = std::thread::spawn(move || pipes.map(text));
    for (mut draft, content) in drafts.into_iter().zip(["one", "two"]) {
        draft.write_all(content.as_bytes()).unwrap();
        draft.commit().unwrap();
    }
    assert_eq!(reader.join().unwrap(), ["one", "two"]);
}

#[test]
fn a_named_pipe_is_no_image_of_a_folder() {
    let folder = tempdir().unwrap();
    named_pipe(&folder, "a.png");
    fs::write(folder.path().join("b.png"), "").unwrap();
    assert_eq!(hcv_io::list_images(&folder, &[]).unwrap(), [folder.path().join("b.png")]);
}

#[test]
fn no_link_is_replaced() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("sub")).unwrap();
    let links = [("out", "sub/next"), ("sub/next", "../made"), ("ring", "ring"), ("lost", "absent/file")];
    links.iter().for_each(|(link, target)| symlink(target, at(link)).unwrap());
    for content in ["new", "again"] {
        save(&at("out"), content);
        assert_eq!(text(at("made")), content);
    }
    assert!(["ring", "lost", "folder/"].iter().all(|name| Draft::create(at(name)).is_err()));
    assert!(links.iter().all(|(link, _)| at(link).is_symlink()));
    assert_eq!(folder.path().read_dir().unwrap().count(), 5);
}

#[test]
fn a_replaced_file_keeps_its_hard_links() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("out"), "old text").unwrap();
    fs::hard_link(at("out"), at("other")).unwrap();
    Draft::create(at("out")).unwrap().write_all(b"abandoned").unwrap();
    assert_eq!(text(at("other")), "old text");
    for content in ["a longer text than before", "short", ""] {
        save(&at("out"), content);
        assert_eq!([text(at("out")), text(at("other"))], [content; 2]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_replaced_file_keeps_its_owner_whoever_writes_it() {
    const OWNER: u32 = 60_001;
    const GROUP: u32 = 60_002;
    if let Some(folder) = std::env::var_os("HCV_TEST_AS_USER").map(PathBuf::from) {
        save(&folder.join("open/shared"), "by another");
        save(&folder.join("shut/shared"), "by another");
        let denied = ErrorKind::Io(std::io::ErrorKind::PermissionDenied);
        return assert_refused(Draft::create(folder.join("open/private")), denied, "private");
    }
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let set_mode = |name: &str, mode| fs::set_permissions(at(name), fs::Permissions::from_mode(mode)).unwrap();
    if folder.path().metadata().unwrap().uid() != 0 {
        // Not `eprintln!`, which the harness hides for a test that passes.
        return std::io::stderr().write_all(b"SKIPPED: other owners (only root can make them)\n").unwrap();
    }
    for (name, mode) in [(".", 0o755), ("open", 0o777), ("shut", 0o755)] {
        fs::create_dir_all(at(name)).unwrap();
        set_mode(name, mode);
    }
    let files = [("open/shared", 0o664), ("shut/shared", 0o664), ("open/private", 0o640)];
    for (name, mode) in files {
        fs::write(at(name), "old").unwrap();
        chown(at(name), Some(OWNER), Some(GROUP)).unwrap();
        set_mode(name, mode);
        save(&at(name), "by root");
    }

    // The other user may not be able to enter the folder of the test's binary.
    let mut command = Command::new("/proc/self/exe");
    command.uid(OWNER + 7).gid(GROUP);
    let output = command.arg("keeps_its_owner").env("HCV_TEST_AS_USER", folder.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    for ((name, mode), content) in files.into_iter().zip(["by another", "by another", "by root"]) {
        let file = at(name).metadata().unwrap();
        assert_eq!((file.uid(), file.gid(), file.mode() & 0o777, text(at(name))), (OWNER, GROUP, mode, content.into()));
    }
    assert_eq!(at("open").read_dir().unwrap().count(), 2);
}

#[test]
fn a_replaced_file_keeps_its_extended_attributes() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    if let Err(cause) = rustix::fs::setxattr(&path, "user.note", b"kept", rustix::fs::XattrFlags::empty()) {
        return writeln!(std::io::stderr(), "SKIPPED: extended attributes ({cause})").unwrap();
    }
    save(&path, "new");
    let mut note = [0; 4];
    rustix::fs::getxattr(&path, "user.note", &mut note).unwrap();
    assert_eq!((&note, text(path)), (b"kept", "new".into()));
}

#[test]
fn every_name_of_a_file_is_that_file() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir_all(at("series/deep")).unwrap();
    fs::write(at("series/deep/1"), [&[0; 128][..], b"DICM"].concat()).unwrap();
    fs::write(at("series/earlier.nii"), "a result").unwrap();
    fs::write(at("in"), "").unwrap();
    fs::hard_link(at("in"), at("hard")).unwrap();
    symlink("series/deep/1", at("slice.nii")).unwrap();
    symlink("new", at("dangling")).unwrap();
    named_pipe(&folder, "pipe");
    let inputs = ["in", "series", "pipe"].map(at);
    for output in ["hard", "absent/../in", "slice.nii", "pipe"] {
        assert_refused(check_distinct(&inputs, [at(output)]), ErrorKind::Invalid, "an input");
    }
    let (_reader, writer) = std::io::pipe().unwrap();
    let piped = ["a", "b"].map(|name| link_to(&writer, &folder, name));
    for outputs in [["new", "dangling"].map(at), ["absent/a", "series/../absent/./a"].map(at), piped] {
        assert_refused(check_distinct(&inputs, outputs), ErrorKind::Invalid, "another output");
    }
    check_distinct(&inputs, ["series/earlier.nii", "series/new.nii", "dangling"].map(at)).unwrap();
}
