//! Ends while OpenCL is at work in the background: in a warm-up of `Auto`, or for a stream.

/// Its argument chooses the work and the way to end, and spreads the moment.
#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use hcv::Devices;
    use hcv_tests::flaky::{costly, was_called};
    use std::time::{Duration, Instant};

    let run: u64 = std::env::args().nth(1).ok_or("it takes a number")?.parse()?;
    let devices = if run.is_multiple_of(2) { Devices::Auto } else { Devices::OpenCl };
    let runtime = hcv::RuntimeBuilder::from_environment()?.devices(devices).threads(2).learning(false).build()?;
    let work = move || {
        let frames = std::iter::repeat_with(|| hcv::Image::from_fn([128; 2], |_, _, _| 1.0));
        runtime.stream(frames, |frame| costly::apply(&frame, false)).for_each(|result| drop(result.unwrap().to_vec()));
    };
    let wait = move || {
        let start = Instant::now();
        while !was_called() {
            assert!(start.elapsed().as_secs() < 60, "no warm-up has started");
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(20_000 + run * 7919 % 200_000));
    };
    match run / 2 % 3 {
        0 => {
            std::thread::spawn(work);
            wait();
        }
        1 => {
            std::thread::spawn(work);
            wait();
            std::process::exit(0);
        }
        // This thread has never used `hcv`.
        _ => {
            std::thread::spawn(move || {
                wait();
                std::process::exit(0);
            });
            work();
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {}
