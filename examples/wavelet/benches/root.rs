//! What a stream costs its root, from streams that compute nothing. Start it with `mpirun`.

use hcv::{Cluster, Error, Image};
use std::time::{Duration, Instant};

fn blank(bytes: usize) -> Image<u8> {
    Image::from_vec([bytes, 1], vec![1; bytes]).expect("the shape fits")
}

/// The processor time of all threads of this process, in Linux's ticks of 10 ms.
fn ticks() -> u64 {
    let status = std::fs::read_to_string("/proc/self/stat").expect("this runs on Linux");
    status.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<u64>().ok()).sum()
}

fn main() -> Result<(), Error> {
    let mut cluster = Cluster::join()?;
    for (count, item_bytes, result_bytes) in
        [(20_000, 1, 1), (2000, 1, 1 << 20), (100, 20 << 20, 1), (100, 1, 20 << 20)]
    {
        let (item, result, start) = (blank(item_bytes), blank(result_bytes), Instant::now());
        let mut results = cluster.stream(std::iter::repeat_n(item, count), move |_| result.clone());
        results.try_for_each(|result| result.map(drop))?;
        drop(results);
        let rate = count as f64 / start.elapsed().as_secs_f64();
        if cluster.rank() == 0 {
            let gigabytes = rate * (item_bytes + result_bytes) as f64 / 1e9;
            println!("items of {item_bytes} B, results of {result_bytes} B: {rate:.0} a second, {gigabytes:.2} GB/s");
        }
    }

    let (before, wait) = (ticks(), Duration::from_secs(4));
    cluster.stream([wait].into_iter().inspect(|&wait| std::thread::sleep(wait)), |_| blank(1)).for_each(drop);
    for (rank, ticks) in cluster.gather(ticks() - before)?.into_iter().enumerate() {
        println!("rank {rank} used {:.1}% of a core while it waited", ticks as f64 / wait.as_secs_f64());
    }
    Ok(())
}
