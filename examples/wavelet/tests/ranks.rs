//! The binary under `mpirun`, on this machine.

mod support;

use std::fs;
use std::process::Output;
use support::{BINARY, Folder, assert_fails_with, feed, gray, succeeds};

const OPTIONS: &str = "--group 2 --levels 1 --keep 0.4";

/// Each part gives `mpirun`'s options for some ranks.
fn mpirun(folder: &Folder, parts: &[&str], arguments: &str, input: &[u8]) -> Output {
    let mut command = folder.command("mpirun", "--allow-run-as-root --oversubscribe --timeout 120");
    for (index, part) in parts.iter().enumerate() {
        command.args((index > 0).then_some(":")).args(part.split(' ')).arg(BINARY).args(arguments.split(' '));
    }
    feed(command, input)
}

#[test]
fn any_number_of_ranks_writes_the_same_bytes() {
    let folder = Folder::with("in.y4m", &gray(15));
    succeeds(folder.run(&format!("encode in.y4m -o alone.hcvw {OPTIONS}")));
    succeeds(folder.run("decode alone.hcvw -o alone.y4m"));
    for (ranks, input) in [(1, "in.y4m"), (2, "-"), (4, "in.y4m")] {
        let (part, piped) = (format!("-n {ranks}"), if input == "-" { gray(15) } else { Vec::new() });
        let report = succeeds(mpirun(&folder, &[&part], &format!("encode {input} -o out.hcvw {OPTIONS}"), &piped));
        assert!((0..ranks).all(|rank| report.contains(&format!("%  rank {rank}  "))), "{report}");
        assert_eq!(folder.read("out.hcvw"), folder.read("alone.hcvw"));
        succeeds(mpirun(&folder, &[&part], "decode out.hcvw -o out.y4m", &[]));
        assert_eq!(folder.read("out.y4m"), folder.read("alone.y4m"));
    }
}

#[test]
fn a_rank_that_sees_another_file_is_sent_its_groups() {
    let folder = Folder::with("in.y4m", &gray(8));
    fs::create_dir(folder.path("other")).unwrap();
    folder.write("other/in.y4m", &gray(1));
    succeeds(folder.run(&format!("encode in.y4m -o alone.hcvw {OPTIONS}")));
    succeeds(mpirun(&folder, &["-n 1", "-n 1 --wdir other"], &format!("encode in.y4m -o out.hcvw {OPTIONS}"), &[]));
    assert_eq!(folder.read("out.hcvw"), folder.read("alone.hcvw"));
}

#[test]
fn a_failure_on_any_rank_ends_the_job_with_its_cause() {
    let folder = Folder::with("in.y4m", &gray(8));
    let output = mpirun(&folder, &["-n 2", "-n 1 -x HCV_DEVICE=abacus", "-n 1"], "encode in.y4m -o out.hcvw", &[]);
    assert_fails_with("rank 2: HCV_DEVICE is `abacus`", output);
    assert!(!folder.path("out.hcvw").exists());
    let output = mpirun(&folder, &["-n 2"], "encode absent.y4m -o out.hcvw", &[]);
    assert_fails_with("rank 0: cannot read absent.y4m", output);
}

#[test]
fn each_rank_reads_its_own_groups_and_a_failed_job_resumes_on_other_ranks() {
    let (folder, encode) = (Folder::with("in.y4m", &gray(8)), format!("encode in.y4m -o out.hcvw {OPTIONS}"));
    // The second rank's copy looks the same, but cannot be read in the second group, which is the first that it gets.
    let mut copy = gray(8);
    copy[gray(2).len()] = b'?';
    fs::create_dir(folder.path("other")).unwrap();
    folder.write("other/in.y4m", &copy);
    let modified = fs::metadata(folder.path("in.y4m")).unwrap().modified().unwrap();
    fs::File::open(folder.path("other/in.y4m")).unwrap().set_modified(modified).unwrap();
    let output = mpirun(&folder, &["-n 1", "-n 1 --wdir other"], &encode, &[]);
    assert_fails_with("rank 1: cannot read in.y4m: in the group at byte", output);

    assert!(succeeds(mpirun(&folder, &["-n 3"], &encode, &[])).contains("resuming at group 1 "));
    succeeds(folder.run(&format!("encode in.y4m -o alone.hcvw {OPTIONS}")));
    assert_eq!(folder.read("out.hcvw"), folder.read("alone.hcvw"));

    let file = folder.read("out.hcvw");
    folder.write("cut.hcvw", &file[..file.len() - 30]);
    assert_fails_with("group 3 is damaged", mpirun(&folder, &["-n 2"], "decode cut.hcvw -o out.y4m", &[]));
    assert!(!folder.path("out.y4m").exists());
}
