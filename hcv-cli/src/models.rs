//! `hcv models`

use crate::{Result, output, store};
use hcv::__private::learning::{
    Description, DeviceData, Kind, Models, Record, Store, export, median, priors, read_export,
};
use hcv_output::{check_distinct, console, files_below, write_whole};
use serde::Serialize;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in priors, and what is stored for each device.
    Show,
    /// Write all timings and models to one file, for `import` or `RuntimeBuilder::import`.
    Export {
        /// The file to write.
        file: PathBuf,
    },
    /// Add an exported file's timings to the store, and fit the models again.
    Import {
        /// A file from `export`.
        file: PathBuf,
    },
    /// Delete all stored timings and models. The priors and built programs stay.
    Reset,
}

#[derive(Serialize)]
pub struct Summary {
    device: String,
    source: &'static str,
    units: usize,
    timings: Option<usize>,
    /// Those of them whose knobs this release no longer has. They are kept, and the models pass them over.
    outdated: Option<usize>,
    /// The time model's median error on the stored units: the priors', and after it was fitted to them.
    prior_error: Option<f64>,
    refined_error: Option<f64>,
}

impl Summary {
    pub fn of(DeviceData { device, records, models }: &DeviceData) -> Summary {
        let priors = priors(device.kind);
        let error = |models: &Models| {
            let relative =
                |record: &Record| Some(priors?.seconds(models, device, &record.profile) / record.least_seconds()?);
            median(records.iter().filter_map(relative).map(|relative| (relative - 1.0).abs()))
        };
        let outdated = |record: &Record| {
            let is_known = |tuning| priors.is_none_or(|priors| priors.knows(device, &record.profile, tuning));
            record.all_timings().filter(|timing| !is_known(&timing.tuning)).count()
        };
        Summary {
            device: device.name.clone(),
            source: "stored",
            units: records.len(),
            timings: Some(records.iter().map(|record| record.all_timings().count()).sum()),
            outdated: Some(records.iter().map(outdated).sum()),
            prior_error: priors.and_then(|priors| error(priors.models())),
            refined_error: models.as_ref().and_then(error),
        }
    }

    fn of_priors((kind, device): (Kind, &str)) -> Summary {
        let units = priors(kind).map_or(0, |priors| priors.models().units);
        Summary {
            device: device.into(),
            source: "built in",
            units,
            timings: None,
            outdated: None,
            prior_error: None,
            refined_error: None,
        }
    }
}

pub fn print(summaries: &[Summary], json: bool) -> Result {
    let columns = ["device", "source", "units", "timings", "outdated", "time error", "refined"];
    output::print(summaries, json, columns, |summary| {
        let [prior, refined] = [summary.prior_error, summary.refined_error]
            .map(|error| error.map_or("-".into(), |error| format!("{:.0}%", 100.0 * error)));
        let [timings, outdated] =
            [summary.timings, summary.outdated].map(|count| count.map_or("-".into(), |count| count.to_string()));
        [summary.device.clone(), summary.source.into(), summary.units.to_string(), timings, outdated, prior, refined]
    })
}

pub fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> String {
    move |cause| format!("cannot write {}: {cause}", path.display())
}

pub fn refit(store: &Store, device: &Description) -> Result {
    let refitted = priors(device.kind).and_then(|priors| store.device_store(device).refit(priors));
    Ok(refitted.map_or(Ok(()), |(_, written)| written).map_err(unwritable(store.folder()))?)
}

pub fn run(command: &Command, json: bool) -> Result {
    match command {
        Command::Show => {
            let priors = [(Kind::Cpu, "any CPU"), (Kind::Gpu, "any GPU")].map(Summary::of_priors);
            let stored = store().map_or(Vec::new(), |store| store.contents());
            print(&Vec::from_iter(priors.into_iter().chain(stored.iter().map(Summary::of))), json)
        }
        Command::Export { file } => {
            let store = store()?;
            check_distinct(files_below(store.folder()), [file]).map_err(|(_, cause)| unwritable(file)(cause))?;
            console::make_way_for(file);
            let contents = store.contents();
            if contents.is_empty() {
                return Err("nothing has been learned yet; run your program or `hcv calibrate` first".into());
            }
            match write_whole(file, &export(&contents)) {
                // The reader has seen enough, as `head` does.
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(()),
                written => written.map_err(unwritable(file))?,
            }
            print(&Vec::from_iter(contents.iter().map(Summary::of)), json)
        }
        Command::Import { file } => {
            let (store, contents) = (store()?, read_export(file)?);
            for DeviceData { device, records, .. } in &contents {
                store.device_store(device).add(records.iter().cloned()).map_err(unwritable(store.folder()))?;
                refit(&store, device)?;
            }
            print(&Vec::from_iter(contents.iter().map(Summary::of)), json)
        }
        Command::Reset => {
            let store = store()?;
            let removed = Vec::from_iter(store.contents().iter().map(Summary::of));
            match std::fs::remove_dir_all(store.folder()) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    Err(format!("cannot delete {}: {cause}", store.folder().display()).into())
                }
                _ if json => print(&removed, json),
                _ => {
                    let units: usize = removed.iter().map(|device| device.units).sum();
                    console::say(format_args!("deleted {units} stored units"));
                    Ok(())
                }
            }
        }
    }
}
