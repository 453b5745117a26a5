//! Real MPI jobs on this machine. Each test starts itself again under `mpirun`, where it is one of the ranks.

use hcv::prelude::*;
use hcv::{Cluster, Devices, Error, Runtime};
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

#[map]
fn share(v: i32) -> i32 {
    60 / v
}

#[mapreduce(sum)]
fn total(v: i32) -> i32 {
    v
}

fn is_a_rank() -> bool {
    std::env::var_os("OMPI_COMM_WORLD_RANK").is_some()
}

/// Whether the job succeeded, and what it printed.
fn mpirun(size: usize, settings: &[&str]) -> (bool, String) {
    // Jobs that start together race to make one session folder.
    let (mut mpirun, session) = (Command::new("mpirun"), tempfile::tempdir().unwrap());
    mpirun.env("OMPI_MCA_orte_tmpdir_base", session.path());
    mpirun.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "60", "-n", &size.to_string()]);
    mpirun.args(["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]);
    mpirun.args(settings.iter().flat_map(|setting| ["-x", setting]));
    mpirun.arg(std::env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap()]);
    let output = mpirun.output().expect("these tests need Open MPI's mpirun");
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn job(sizes: &[usize], rank: impl FnOnce(Cluster)) {
    if is_a_rank() {
        return rank(Cluster::join().unwrap());
    }
    for &size in sizes {
        let (has_succeeded, report) = mpirun(size, &[]);
        assert!(has_succeeded && report.matches(" 1 passed").count() == size, "{report}");
    }
}

fn level(value: i32) -> Image<i32> {
    Image::from_fn([3, 2], |_, _, _| value)
}

/// The values before the first error, and that error's rank and text.
fn until_error<T>(results: impl Iterator<Item = Result<T, Error>>) -> (Vec<T>, usize, String) {
    let mut results = Vec::from_iter(results);
    let Some(Err(Error::Rank { rank, message, .. })) = results.pop() else {
        panic!("it did not end in a rank's error")
    };
    (results.into_iter().map(Result::unwrap).collect(), rank, message)
}

#[test]
fn results_reach_the_root_in_order_and_every_rank_works() {
    job(&[1, 2, 4], |mut cluster| {
        let (is_root, ranks) = (cluster.rank() == 0, cluster.ranks());
        // The first four are far larger than what MPI sends in one piece.
        let frame = |n: usize| {
            Image::from_fn([if n < 4 { 40_000 } else { n }, 2], |x, y, _| ((x + y + n) % 7 + 1) as i32)
                .with_border(Border::Constant(n as f64))
        };
        let results = cluster.stream((0..60).map(frame), |frame| (share::apply(&frame), total::apply(&frame)));
        let results = Vec::from_iter(results.map(Result::unwrap));
        assert_eq!(results.len(), if is_root { 60 } else { 0 });
        for (n, (shares, sum)) in results.into_iter().enumerate() {
            let pixels = frame(n).into_vec().unwrap();
            assert_eq!((shares.shape(), shares.border()), (frame(n).shape(), Border::Constant(n as f64)));
            assert_eq!(shares.into_vec().unwrap(), Vec::from_iter(pixels.iter().map(|v| 60 / v)));
            assert_eq!(sum.get().unwrap(), pixels.iter().sum::<i32>());
        }
        let shares = cluster.shares();
        assert!(shares.iter().map(|share| share.rank).eq(0..if is_root { ranks } else { 0 }), "{shares:?}");
        assert!(!is_root || (shares.iter().map(|share| share.fraction).sum::<f64>() - 1.0).abs() < 1e-9);
    });
}

#[test]
fn calls_follow_each_other_even_when_a_stream_is_empty_or_dropped() {
    job(&[3], |cluster| {
        static PULLED: AtomicUsize = AtomicUsize::new(0);
        let mut cluster = cluster.with_runtime(Runtime::builder().devices(Devices::Cpu).threads(1).build().unwrap());
        let (rank, sum) = (cluster.rank(), |n| total::apply(&level(n)));
        let on_root = |values: &[i32]| if rank == 0 { values.to_vec() } else { Vec::new() };
        assert_eq!(cluster.stream(0..0, sum).count(), 0);

        let endless = (0..).inspect(|_| _ = PULLED.fetch_add(1, Ordering::Relaxed));
        let slowly = cluster.stream(endless, sum).inspect(|_| std::thread::sleep(Duration::from_millis(20)));
        assert_eq!(Vec::from_iter(slowly.take(3).map(|sum| sum.unwrap().get().unwrap())), on_root(&[0, 6, 12]));
        assert!(PULLED.load(Ordering::Relaxed) <= 3 + 15 * cluster.ranks());

        assert_eq!(cluster.broadcast(vec![rank + 7; 50_000]).unwrap(), [7; 50_000]);
        assert_eq!(cluster.gather(10 * rank as i32).unwrap(), on_root(&[0, 10, 20]));
        let finished = cluster.try_stream_then((1..=3).map(Ok::<_, Error>), move |n| {
            Ok((sum(n), move |sum: Value<i32>| Ok(sum.get()? + 100 * rank as i32)))
        });
        assert_eq!(Vec::from_iter(finished.map(Result::unwrap)), on_root(&[6, 112, 218]));
        assert!(cluster.shares().iter().all(|share| share.device.contains("1 thread")));
        assert!(matches!(Cluster::join(), Err(Error::Setting { .. })));
    });
}

#[test]
fn a_fault_ends_the_stream_in_its_place_and_every_rank_learns_where_and_why() {
    job(&[1, 2, 4], |mut cluster| {
        let (is_root, last) = (cluster.rank() == 0, cluster.ranks() - 1);
        // The first items go to the ranks in turn.
        let divisors = (0..).map(move |n| i32::from(n != last));
        let (before, rank, message) = until_error(cluster.stream(divisors, |v| share::apply(&level(v))));
        assert_eq!((before.len(), rank), (if is_root { last } else { 0 }, last));
        assert!(message.starts_with(&format!("rank {last}: ")) && message.contains("`share`"), "{message}");
    });
}

#[test]
fn the_errors_of_items_of_process_and_of_finish_name_their_rank() {
    job(&[2], |mut cluster| {
        for (failing, expected) in [("item", 0), ("process", 1), ("finish", 1)] {
            let check = move |step: &str, n: i32| if (step, n) == (failing, 1) { Err(step.to_owned()) } else { Ok(n) };
            let results = cluster.try_stream_then((0..50).map(|n| check("item", n)), move |n| {
                Ok((total::apply(&level(check("process", n)?)), move |_| check("finish", n)))
            });
            let (before, rank, message) = until_error(results);
            assert_eq!(before.len(), usize::from(cluster.rank() == 0));
            assert_eq!((rank, message), (expected, format!("rank {expected}: {failing}")));
        }
    });
}

#[test]
fn a_rank_whose_runtime_cannot_start_is_named_even_if_it_is_a_call_ahead() {
    if std::env::var("OMPI_COMM_WORLD_RANK").as_deref() == Ok("1") {
        // SAFETY: a rank runs this test alone, and has not yet started MPI or a runtime.
        unsafe { std::env::set_var("HCV_THREADS", "many") };
    }
    job(&[3], |mut cluster| {
        // The root is still gathering when rank 1 starts its stream.
        std::thread::sleep(Duration::from_millis(if cluster.rank() == 2 { 200 } else { 0 }));
        cluster.gather(()).unwrap();
        let (_, _, message) = until_error(cluster.stream(0.., |n| total::apply(&level(n))));
        assert!(message.starts_with("rank 1: HCV_THREADS is `many`"), "{message}");
    });
}

#[test]
fn a_panic_ends_the_stream() {
    job(&[2], |mut cluster| {
        for failing in [1, 0] {
            let panics = cluster.rank() == failing;
            let (_, rank, message) = until_error(cluster.stream(0.., move |n| {
                assert!(!panics, "out of luck");
                total::apply(&level(n))
            }));
            assert_eq!((rank, message), (failing, format!("rank {failing}: it panicked: out of luck")));
        }
    });
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    if !is_a_rank() {
        let (has_succeeded, report) = mpirun(3, &[]);
        return assert!(!has_succeeded && report.contains("rank 2 with PID"), "{report}");
    }
    let mut cluster = Cluster::join().unwrap();
    let dies = cluster.rank() == 2;
    cluster.stream(0.., move |n| if dies { std::process::abort() } else { total::apply(&level(n)) }).for_each(drop);
}

#[test]
fn a_silent_rank_is_lost_and_a_busy_one_is_not() {
    if !is_a_rank() {
        let (has_succeeded, report) = mpirun(3, &["HCV_RANK_TIMEOUT=2"]);
        return assert!(!has_succeeded && report.contains("ended by rank 2: it has been silent for 2 s"), "{report}");
    }
    let mut cluster = Cluster::join().unwrap();
    let rank = cluster.rank();
    let (before, _, message) = until_error(cluster.stream(0..3, move |n| {
        // Rank 1 is busy for a second before rank 2 stops, so it would be the first to be lost.
        std::thread::sleep(Duration::from_secs([0, 4, 1][rank]));
        if rank == 2 {
            Command::new("sh").args(["-c", "kill -STOP $PPID"]).status().unwrap();
        }
        total::apply(&level(n))
    }));
    assert!(before.len() < 3);
    std::io::stderr().write_all(format!("ended by {message}\n").as_bytes()).unwrap();
}

#[test]
fn a_slow_rank_gets_fewer_items() {
    job(&[2], |mut cluster| {
        let rank = cluster.rank();
        let owners = cluster.try_stream_then((0..100).map(Ok::<_, Error>), move |n| {
            std::thread::sleep(Duration::from_millis(if rank == 1 { 300 } else { 0 }));
            Ok((level(n), move |_| Ok(rank)))
        });
        let slow = owners.filter(|owner| *owner.as_ref().unwrap() == 1).count();
        assert!(rank == 1 || (1..25).contains(&slow), "{slow}");
    });
}

fn assert_the_others_notice(mut cluster: Cluster, leaver: usize) {
    for _ in 0..2 {
        if cluster.rank() != leaver {
            let (_, rank, message) = until_error(cluster.stream(0.., |n| total::apply(&level(n))));
            assert_eq!((rank, message), (leaver, format!("rank {leaver}: it left the job early")));
        }
    }
}

#[test]
fn a_rank_that_leaves_is_named() {
    job(&[3], |cluster| assert_the_others_notice(cluster, 2));
}

#[test]
fn a_root_that_leaves_is_named() {
    job(&[2], |cluster| assert_the_others_notice(cluster, 0));
}

#[test]
fn a_rank_that_makes_another_call_is_named() {
    job(&[2], |mut cluster| {
        let message = match cluster.rank() {
            0 => until_error(cluster.stream(0.., |n| total::apply(&level(n)))).2,
            _ => cluster.gather(1).unwrap_err().to_string(),
        };
        assert!(message.starts_with("rank 1: it did not make the same calls"), "{message}");
    });
}
