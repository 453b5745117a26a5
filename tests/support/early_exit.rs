//! Ends while `Auto` warms a GPU up. Only a main thread leaves a warm-up running, and no test runs on one.

/// Its argument spreads the moment over the warm-up. An odd one calls `exit`, and an even one returns.
#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use hcv_tests::flaky::{costly, was_called_in_background};

    let run: u64 = std::env::args().nth(1).ok_or("it takes a number")?.parse()?;
    let (runtime, input) = (
        hcv::RuntimeBuilder::from_environment()?.devices(hcv::Devices::Auto).threads(2).learning(false).build()?,
        hcv::Image::from_fn([128; 2], |_, _, _| 1.0),
    );
    let start = std::time::Instant::now();
    while !was_called_in_background() {
        runtime.eval(&costly::apply(&input, false))?;
        assert!(start.elapsed().as_secs() < 60, "no warm-up has started");
    }
    std::thread::sleep(std::time::Duration::from_micros(run * 7919 % 50_000));
    if run % 2 == 1 {
        std::process::exit(0);
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {}
