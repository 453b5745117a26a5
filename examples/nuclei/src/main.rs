//! The command: images or folders in; labels, measures and pictures out.

mod analysis;
mod jobs;
mod options;
mod overlay;
mod ranks;
#[cfg(feature = "mpi")]
mod sharing;
mod table;

use analysis::Analysis;
use app_support::{Output, Progress, complain, exit_status, say};
use clap::Parser;
use jobs::Job;
use options::Options;
use ranks::Ranks;
use std::cell::RefCell;
use std::collections::HashMap;
use std::process::ExitCode;
use table::{Rows, Table};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn run(jobs: &[Job], options: &Options, ranks: &mut Ranks) -> Result {
    let mut table = options.csv.as_deref().map(Table::create).transpose()?;
    let is_folder = options.folder().is_some();
    let progress = Progress::new(jobs.len());

    // The stream evaluates only the labels, so the rest of each image waits beside it.
    let started = RefCell::new(HashMap::new());
    let outcomes = app_support::try_stream(jobs, |job| -> Result<_> {
        let analysis = Analysis::start(job, options, &progress)?;
        Ok(started.borrow_mut().entry(&job.labels).or_insert(analysis).labels_ahead())
    });
    let mut failures = 0;
    for (job, outcome) in jobs.iter().zip(outcomes) {
        let waiting = started.borrow_mut().remove(&job.labels);
        let finished = outcome.and_then(|_| {
            let analysis = waiting.expect("what has labels was started");
            let mut rows = table.is_some().then(|| Rows::new(&job.name(), &analysis.picture));
            Ok((analysis.finish(ranks, rows.as_mut())?, rows))
        });
        // A single image's rows are in the table's draft before its old labels are replaced. A folder's table holds only the
        // images whose labels are in place.
        let finished = finished.and_then(|((text, outputs), mut rows)| {
            table.as_mut().zip(rows.take_if(|_| !is_folder)).map(|(table, rows)| table.add(rows)).transpose()?;
            outputs.into_iter().try_for_each(Output::commit)?;
            Ok((text, rows))
        });
        match finished {
            Ok((text, rows)) => {
                table.as_mut().zip(rows).map(|(table, rows)| table.add(rows)).transpose()?;
                progress.suspend(|| say(format_args!("{}: {text}", job.name())));
            }
            Err(error) if !is_folder => return Err(error),
            Err(error) => {
                progress.suspend(|| complain(error));
                failures += 1;
            }
        }
    }
    if failures < jobs.len() {
        table.map(Table::commit).transpose()?;
    }
    if failures > 0 { Err(format!("{failures} of {} images failed", jobs.len()).into()) } else { Ok(()) }
}

fn main() -> ExitCode {
    app_support::show_warnings();
    let options = Options::parse();
    // The paths are checked before MPI opens descriptors of its own.
    let jobs = ranks::is_root().then(|| jobs::list(&options));
    // The root speaks before it leaves the job, since `mpirun` kills the rest once any rank has failed.
    match (Ranks::join(), jobs) {
        (Err(error), _) => exit_status(Err(error)),
        (Ok(mut ranks), Some(jobs)) => exit_status(jobs.and_then(|jobs| run(&jobs, &options, &mut ranks))),
        (Ok(mut ranks), None) => exit_status(ranks.serve()),
    }
}
