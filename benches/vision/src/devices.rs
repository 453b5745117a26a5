//! Each operator's bits through OpenCL against those on the CPU.

use crate::Result;
use crate::cases::Filter;
use crate::inputs::{Inputs, SMALL, UHD};
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    filter: Filter,
    /// Use the large images of `speed`, which get other tunings.
    #[arg(long)]
    large: bool,
}

fn digest(numbers: &[f64]) -> String {
    let mut hasher = DefaultHasher::new();
    // Only a NaN's sign and payload may differ.
    numbers.iter().for_each(|v| hasher.write_u64(if v.is_nan() { f64::NAN } else { *v }.to_bits()));
    format!("{:016x}", hasher.finish())
}

/// One line for each case, also if it fails.
pub fn print_digests(options: &Options) -> Result {
    let inputs = Inputs::new(if options.large { UHD } else { SMALL })?;
    for case in options.filter.cases()? {
        match case.run(&inputs).and_then(|outcome| outcome.numbers()) {
            Ok(numbers) => println!("{}", digest(&numbers)),
            Err(error) => println!("{:?}", error.to_string()),
        }
    }
    Ok(())
}

/// Each device has a process of its own, since operators may use the global runtime.
pub fn compare(options: &Options) -> Result {
    let cases = options.filter.cases()?;
    let start = |device| {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("digests").args(&options.filter.names).args(options.large.then_some("--large"));
        command.env("HCV_DEVICE", device).stdout(Stdio::piped()).spawn()
    };
    let mut children = [start("cpu")?, start("opencl")?];
    let [cpu, opencl] = children.each_mut().map(|child| BufReader::new(child.stdout.take().expect("piped")).lines());
    let mut agreed = 0;
    for (case, (cpu, opencl)) in cases.iter().zip(cpu.zip(opencl)) {
        let (cpu, opencl) = (cpu?, opencl?);
        if cpu == opencl && u64::from_str_radix(&cpu, 16).is_ok() {
            println!("same       {}", case.name);
            agreed += 1;
        } else {
            println!("DIFFERENT  {}: {cpu} on the CPU, {opencl} through OpenCL", case.name);
        }
    }
    children.iter_mut().try_for_each(|child| child.wait().map(drop))?;
    if agreed < cases.len() {
        return Err(format!("only {agreed} of {} cases have the same bits", cases.len()).into());
    }
    println!("All {agreed} cases have the same bits.");
    Ok(())
}
