//! The binary, as a user runs it.

mod support;

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};
use support::{BINARY, Folder, assert_fails_with, feed, gray, succeeds, video};

/// Three groups, from `odd_colour(5)` with `--keep 1 --group 2`.
const EXACT_VERSION_1: &[u8] = include_bytes!("fixtures/exact-1.hcvw");
/// From `video("W8 H4 F30000:1001 It C422p10", 64, 10, 3)` with `--keep 0.3 --levels 1`, and what that decoded to.
const LOSSY_VERSION_1: [&[u8]; 2] = [include_bytes!("fixtures/lossy-1.hcvw"), include_bytes!("fixtures/lossy-1.y4m")];

fn odd_colour(frames: usize) -> Vec<u8> {
    video("W7 H5 F25:2 Ip A0:0 C420jpeg XYSCSS=420JPEG XCOLORRANGE=LIMITED", 35 + 2 * 12, 8, frames)
}

impl Folder {
    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn psnr(&self, first: &str, second: &str) -> Vec<f64> {
        let output = self.run(&format!("compare {first} {second}"));
        let lines = String::from_utf8(output.stdout.clone()).unwrap();
        succeeds(output);
        lines.lines().map(|line| line.split_whitespace().nth(2).unwrap().parse().unwrap()).collect()
    }

    fn assert_exact(&self, input: &str, options: &str) {
        succeeds(self.run(&format!("encode {input} -o exact.hcvw --keep 1 {options}")));
        succeeds(self.run("decode exact.hcvw -o exact.y4m"));
        assert!(self.read("exact.y4m") == self.read(input), "{input} {options}");
    }
}

/// Where each record starts, from the header's to the end's.
fn records(file: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + 16 + u64::from_le_bytes(*file[at..].first_chunk().unwrap()) as usize);
    std::iter::successors(Some(6), |at| next(at).filter(|&next| next < file.len())).collect()
}

#[test]
fn alpha_and_more_than_12_bits_are_refused() {
    for (content, cause) in
        [(video("W1 H1 C444alpha", 4, 8, 1), "with alpha"), (video("W1 H1 Cmono16", 1, 16, 1), "16 bits")]
    {
        let folder = Folder::with("in.y4m", &content);
        assert_fails_with(cause, folder.run("encode in.y4m -o out.hcvw"));
        assert_fails_with(cause, folder.run("compare in.y4m in.y4m"));
        assert_eq!(folder.names(), ["in.y4m"]);
    }
}

#[test]
fn with_nothing_dropped_every_byte_comes_back() {
    for (content, options) in [
        (odd_colour(3), "--group 2 --levels 1"),
        (video("W4 H2 F1:1 C444p12", 24, 12, 2), "--levels 1"),
        (video("W5 H2 F1:1 C411", 18, 8, 2), "--levels 1"),
        (video("W2 H3 F1:1 C440p9", 14, 9, 2), "--levels 1"),
        (video("W1 H1 F1:1 Cmono", 1, 8, 1), "--levels 3"),
        (gray(0), ""),
    ] {
        Folder::with("in.y4m", &content).assert_exact("in.y4m", options);
    }
}

#[test]
fn large_frames_get_shorter_groups_unless_told_otherwise() {
    for (size, frames) in [("W1920 H1080", 16), ("W3840 H2160", 4), ("W7680 H4320", 4), ("W16000 H16000", 1)] {
        let folder = Folder::with("in.y4m", &video(&format!("{size} F1:1 C420"), 0, 8, 0));
        succeeds(folder.run("encode in.y4m -o usual.hcvw"));
        succeeds(folder.run(&format!("encode in.y4m -o told.hcvw --group {frames}")));
        assert_eq!(folder.read("usual.hcvw"), folder.read("told.hcvw"), "{size}");
    }
}

#[test]
fn files_of_version_1_open() {
    for (file, expected) in [(EXACT_VERSION_1, &odd_colour(5)[..]), LOSSY_VERSION_1.into()] {
        let folder = Folder::with("old.hcvw", file);
        succeeds(folder.run("decode old.hcvw -o old.y4m"));
        assert_eq!(folder.read("old.y4m"), expected);
    }
}

#[test]
fn pipes_give_the_same_bytes_as_files_and_shares_are_shown() {
    let tagged = [&gray(0)[..], b"FRAME Ip\n", &gray(5)[gray(0).len() + 6..]].concat();
    let folder = Folder::with("in.y4m", &tagged);
    let report = succeeds(folder.run("encode in.y4m -o file.hcvw --keep 1 --group 2 --levels 1"));
    assert!(
        report.starts_with("2/5 frames\n") && report.contains("5 frames in") && report.contains("100.0%  rank 0  "),
        "{report}"
    );
    succeeds(feed(folder.command(BINARY, "encode - -o pipe.hcvw --keep 1 --group 2 --levels 1"), &gray(5)));
    assert_eq!(folder.read("pipe.hcvw"), folder.read("file.hcvw"));
    assert_eq!(feed(folder.command(BINARY, "decode - -o -"), &folder.read("file.hcvw")).stdout, gray(5));
    assert_eq!(folder.names(), ["file.hcvw", "in.y4m", "pipe.hcvw"]);
}

#[test]
fn opencl_gives_the_same_file() {
    if hcv_tests::opencl("the wavelet codec", hcv::Runtime::builder()).is_none() {
        return;
    }
    let folder = Folder::with("in.y4m", &gray(4));
    let [cpu, opencl] = ["cpu", "opencl"].map(|device| {
        let mut encode = folder.command(BINARY, "encode in.y4m -o out.hcvw --keep 0.3 --levels 1");
        let report = succeeds(encode.env("HCV_DEVICE", device).output().unwrap());
        assert_eq!(report.contains("rank 0  CPU"), device == "cpu", "{report}");
        folder.read("out.hcvw")
    });
    assert_eq!(cpu, opencl);
}

#[test]
fn a_killed_encode_goes_on_from_its_last_whole_group() {
    let (folder, options) = (Folder::with("in.y4m", &gray(20)), "--group 2 --levels 1");
    succeeds(folder.run(&format!("encode in.y4m -o whole.hcvw {options}")));
    let (whole, again) = (folder.read("whole.hcvw"), format!("encode in.y4m -o out.hcvw {options}"));
    let third_group = records(&whole)[3];

    // The pipe stays open, so it is still running when it is killed.
    let mut piped = folder.command(BINARY, &format!("encode - -o out.hcvw {options}"));
    let mut encode = piped.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    encode.stdin.as_ref().unwrap().write_all(&gray(16)).unwrap();
    let start = Instant::now();
    while fs::read(folder.path("out.hcvw.part")).unwrap_or_default().len() <= third_group {
        assert!(start.elapsed() < Duration::from_secs(120), "no group was written");
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_fails_with("another encode is writing it", folder.run(&again));
    encode.kill().unwrap();
    encode.wait().unwrap();
    assert!(!folder.path("out.hcvw").exists());
    assert!(succeeds(folder.run(&again)).contains("resuming at group"));
    assert_eq!(folder.read("out.hcvw"), whole);

    // As if it had died in the middle of a write.
    folder.write("out.hcvw.part", &whole[..third_group + 20]);
    let report = succeeds(feed(folder.command(BINARY, &format!("encode - -o out.hcvw {options}")), &gray(20)));
    assert!(report.contains("resuming at group 2 ") && report.contains("16 frames in"), "{report}");
    assert_eq!(folder.read("out.hcvw"), whole);
    assert_eq!(folder.names(), ["in.y4m", "out.hcvw", "whole.hcvw"]);
}

#[test]
fn groups_of_another_input_or_other_options_are_not_resumed() {
    let folder = Folder::with("in.y4m", &gray(6));
    succeeds(folder.run("encode in.y4m -o earlier.hcvw --group 2 --levels 1 --keep 1"));
    let mut edited = gray(6);
    edited[gray(3).len() - 1] ^= 1;
    folder.write("edited.y4m", &edited);
    for (input, options) in [("edited.y4m", "--group 2 --levels 1"), ("in.y4m", "--group 3 --levels 1")] {
        folder.write("exact.hcvw.part", &folder.read("earlier.hcvw"));
        folder.assert_exact(input, options);
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_group_named() {
    let source = Folder::with("in.y4m", &gray(3));
    succeeds(source.run("encode in.y4m -o in.hcvw --group 1 --levels 1"));
    let file = source.read("in.hcvw");
    let [header, first, second, third, end] = records(&file)[..] else { panic!("it has three groups") };
    let flipped = |at: usize| [&file[..at], &[file[at] ^ 2], &file[at + 1..]].concat();
    for (damaged, cause) in [
        (flipped(0), "not an .hcvw file"),
        (flipped(4), "version 3"),
        (flipped(header + 20), "the header is damaged"),
        (flipped(first + 7), "group 0 is damaged: its checksum"),
        (flipped(second + 30), "group 1 is damaged: its checksum"),
        (file[..third + 30].to_vec(), "group 2 is damaged: the file is cut short"),
        (file[..second].to_vec(), "group 1 is damaged: the file is cut short"),
        ([&file[..first], &file[second..]].concat(), "group 0 is damaged: group 1 is in its place"),
        ([&file[..third], &file[end..]].concat(), "group 2 is damaged: it is missing"),
        ([&file[..], b"\n"].concat(), "bytes after its last group"),
        ([&EXACT_VERSION_1[..records(EXACT_VERSION_1)[1]], &file[first..]].concat(), "group 0 is damaged: its bands"),
    ] {
        let folder = Folder::with("bad.hcvw", &damaged);
        folder.write("out.y4m", b"precious");
        assert_fails_with(cause, folder.run("decode bad.hcvw -o out.y4m"));
        assert_eq!((folder.names().len(), folder.read("out.y4m")), (2, b"precious".to_vec()));
    }
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    let folder = Folder::with("in.y4m", &gray(2));
    folder.write("cut.y4m", &gray(2)[..gray(2).len() - 1]);
    folder.write("notes.part", b"precious");
    folder.write("later.part", b"HCVW\x02\0groups");
    folder.write("huge.y4m", b"YUV4MPEG2 W16000 H16000 F25:1 Cmono\n");
    folder.write("short.y4m", &gray(1));
    let before = folder.names();
    for (arguments, cause) in [
        ("encode absent.y4m -o out.hcvw", "cannot read absent.y4m"),
        ("encode notes.part -o out.hcvw", "not a Y4M"),
        ("encode - -o out.hcvw", "cannot read the standard input"),
        ("encode cut.y4m -o out.hcvw", "truncated in frame 1"),
        ("encode huge.y4m -o out.hcvw --group 16", "2 frames of 16000x16000, not 16"),
        ("encode in.y4m -o ./in.y4m", "also an input"),
        ("encode in.y4m -o absent/out.hcvw", "cannot write absent/out.hcvw"),
        ("encode in.y4m -o .", "needs a regular file"),
        ("encode in.y4m -o absent/", "needs a regular file"),
        ("encode in.y4m -o notes", "notes.part: no encode left it"),
        ("encode in.y4m -o later", "later.part: another version's encode left it"),
        ("encode in.y4m -o out.hcvw --keep 0", "above 0 and up to 1"),
        ("encode in.y4m -o out.hcvw --keep NaN", "above 0 and up to 1"),
        ("encode in.y4m -o out.hcvw --levels 7", "1..=6"),
        ("decode in.y4m -o out.y4m", "not an .hcvw file"),
        ("decode in.y4m -o in.y4m", "also an input"),
        ("compare in.y4m huge.y4m", "in.y4m is 8x6 Mono of 8 bits, but huge.y4m is 16000x16000"),
        ("compare in.y4m short.y4m", "short.y4m ends after 1 frames"),
    ] {
        assert_fails_with(cause, folder.run(arguments));
    }
    assert_fails_with("truncated in frame 1", feed(folder.command(BINARY, "encode - -o x"), &folder.read("cut.y4m")));
    for arguments in ["encode - -o in.y4m", "decode - -o in.y4m"] {
        let redirected = fs::File::open(folder.path("in.y4m")).unwrap();
        assert_fails_with("also an input", folder.command(BINARY, arguments).stdin(redirected).output().unwrap());
    }
    assert_eq!(folder.names(), before);
    assert_eq!((folder.read("in.y4m"), folder.read("notes.part")), (gray(2), b"precious".to_vec()));
    assert_eq!(folder.read("later.part"), b"HCVW\x02\0groups");
}

#[test]
fn psnr_is_given_for_each_plane_and_for_all() {
    let frame = |samples: [u8; 6]| [&b"YUV4MPEG2 W2 H2 F1:1 C420\nFRAME\n"[..], &samples].concat();
    let folder = Folder::with("a.y4m", &frame([0, 0, 0, 10, 7, 255]));
    folder.write("b.y4m", &frame([0, 2, 0, 10, 7, 0]));
    assert_eq!(folder.psnr("a.y4m", "b.y4m"), [48.13, f64::INFINITY, 0.0, 7.78]);
}

#[test]
fn the_sample_clip_moves_and_survives_compression() {
    let folder = Folder::with("empty", &[]);
    succeeds(folder.run("sample -o in.y4m --width 32 --height 24 --frames 4"));
    let clip = folder.read("in.y4m");
    let frames = Vec::from_iter(clip.rchunks_exact(6 + 32 * 24 * 3 / 2));
    assert!(frames.len() == 4 && frames[0] != frames[1]);
    succeeds(folder.run("encode in.y4m -o out.hcvw --keep 0.25"));
    succeeds(folder.run("decode out.hcvw -o out.y4m"));
    assert!(folder.read("out.hcvw").len() < clip.len());
    assert!((30.0..50.0).contains(&folder.psnr("in.y4m", "out.y4m")[0]));
}

#[test]
fn keeping_very_little_takes_more_levels() {
    let folder = Folder::with("in.y4m", &gray(0));
    for (keep, levels) in [(0.05, 2), (0.01, 3), (0.001, 4)] {
        succeeds(folder.run(&format!("encode in.y4m -o usual.hcvw --keep {keep}")));
        succeeds(folder.run(&format!("encode in.y4m -o told.hcvw --keep {keep} --levels {levels}")));
        assert_eq!(folder.read("usual.hcvw"), folder.read("told.hcvw"));
    }
}

#[test]
fn short_groups_keep_their_picture() {
    for (frames, options) in [(9, "--keep 0.004 --group 8"), (1, "--keep 0.004 --group 1")] {
        let frame = [&b"FRAME\n"[..], &Vec::from_iter((0..32 * 32).map(|at| 100 + (at % 32 + at / 32) as u8))].concat();
        let folder = Folder::with("in.y4m", &[video("W32 H32 F1:1 Cmono", 0, 8, 0), frame.repeat(frames)].concat());
        succeeds(folder.run(&format!("encode in.y4m -o out.hcvw {options}")));
        succeeds(folder.run("decode out.hcvw -o out.y4m"));
        assert!(folder.read("out.y4m").iter().rev().take(32 * 32).all(|&sample| sample > 60), "{options}");
    }
}

#[test]
fn public_videos_come_back_and_match_the_psnr_of_pywavelets() {
    let Some(data) = hcv_tests::public_data("the public videos") else { return };
    let read = |name: &str| fs::read(data.join(format!("video/cars_{name}.y4m"))).unwrap();
    for name in ["420", "420_odd", "420p10", "422", "444", "mono"] {
        Folder::with("in.y4m", &read(name)).assert_exact("in.y4m", "");
    }
    let folder = Folder::with("in.y4m", &read("420"));
    succeeds(folder.run("encode in.y4m -o out.hcvw --keep 0.05 --group 60"));
    succeeds(folder.run("decode out.hcvw -o out.y4m"));
    // With its frames rounded to 8 bits, PyWavelets gives 40.385.
    assert!((folder.psnr("in.y4m", "out.y4m")[0] - 40.385).abs() < 0.03);
}

#[test]
fn an_encode_goes_down_a_pipe() {
    let folder = Folder::with("in.y4m", &gray(3));
    succeeds(folder.run("encode in.y4m -o out.hcvw --levels 1 --group 2"));
    assert_eq!(folder.run("encode in.y4m -o - --levels 1 --group 2").stdout, folder.read("out.hcvw"));
    assert_eq!(folder.names(), ["in.y4m", "out.hcvw"]);
}

#[test]
#[cfg(unix)]
fn an_encode_replaces_no_link_and_appends_to_no_input() {
    let folder = Folder::with("in.y4m", &gray(1));
    let links = [("out.hcvw", "made"), ("made.part", "elsewhere"), ("in.part", "in.y4m")];
    links.iter().for_each(|(link, target)| std::os::unix::fs::symlink(target, folder.path(link)).unwrap());
    succeeds(folder.run("encode in.y4m -o out.hcvw --levels 1"));
    assert!(links.iter().all(|(link, _)| folder.path(link).is_symlink()) && !folder.path("made").is_symlink());
    let first = folder.read("made");

    fs::hard_link(folder.path("made"), folder.path("other")).unwrap();
    succeeds(folder.run("encode in.y4m -o other --levels 1 --keep 1"));
    assert!(folder.read("made") == folder.read("other") && folder.read("made") != first);
    assert!(!folder.path("other.part").exists());

    assert_fails_with("also an input", folder.run("encode in.y4m -o in"));
    let appended = fs::File::options().append(true).open(folder.path("made")).unwrap();
    assert_fails_with("also an input", folder.command(BINARY, "decode made -o -").stdout(appended).output().unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn an_endless_sample_stops_quietly_when_its_reader_has_gone() {
    let folder = Folder::with("empty", &[]);
    let mut command = folder.command(BINARY, "sample -o - --width 8 --height 8 --frames 1000000000");
    assert_eq!(succeeds(command.stdout(app_checks::closed_pipe()).output().unwrap()), "");
}

#[cfg(target_os = "linux")]
fn write_inputs(folder: &std::path::Path) {
    fs::write(folder.join("in.y4m"), gray(4)).unwrap();
    fs::write(folder.join("in.hcvw"), LOSSY_VERSION_1[0]).unwrap();
}

#[cfg(target_os = "linux")]
app_checks::check!(
    encoding,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_wavelet"),
        arguments: "encode in.y4m -o out.hcvw --group 2 --levels 1",
        prepare: write_inputs,
        inputs: &["in.y4m"],
        outputs: &["out.hcvw"],
    }
);

#[cfg(target_os = "linux")]
app_checks::check!(
    decoding,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_wavelet"),
        arguments: "decode in.hcvw -o out.y4m",
        prepare: write_inputs,
        inputs: &["in.hcvw"],
        outputs: &["out.y4m"],
    }
);
