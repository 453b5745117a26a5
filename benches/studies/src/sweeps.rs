//! Files of raw timings: JSON, one unit or graph to a line, in gzip members that can be appended and concatenated.

use crate::Result;
use crate::programs::Group;
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use hcv::__private::learning::{Cutting, Description, Kind, Record};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// One program on one device, at one size.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub device: Description,
    pub group: Group,
    pub program: String,
    pub size: [usize; 2],
}

/// The candidates of one unit.
#[derive(Serialize, Deserialize)]
pub struct Sweep {
    pub subject: Subject,
    /// For a real program, the last timing is of the naive tuning.
    pub record: Record,
    /// For a real program, a second series of the same timings. Searches see the first and are judged by this one.
    pub again: Vec<f64>,
    /// Whether it has every candidate, and not a sample.
    pub is_exhaustive: bool,
}

/// The ways to cut one graph of a real program, which has several if it has host stages.
#[derive(Serialize, Deserialize)]
pub struct Graph {
    pub subject: Subject,
    pub stages: usize,
    pub cuttings: Vec<Cutting>,
}

#[derive(Serialize, Deserialize)]
pub enum Line {
    Sweep(Box<Sweep>),
    Graph(Graph),
}

#[derive(Default)]
pub struct Timings {
    pub sweeps: Vec<Sweep>,
    pub graphs: Vec<Graph>,
}

pub fn compress(lines: &[Line]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    for line in lines {
        writeln!(encoder, "{}", serde_json::to_string(line)?)?;
    }
    Ok(encoder.finish()?)
}

pub fn lines(path: &Path) -> Result<Vec<Line>> {
    let read = || -> Result<Vec<Line>> {
        let lines = BufReader::new(MultiGzDecoder::new(File::open(path)?)).lines();
        lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
    };
    Ok(read().map_err(|cause| format!("cannot read {}: {cause}", path.display()))?)
}

impl Timings {
    pub fn read(paths: &[PathBuf]) -> Result<Timings> {
        let mut timings = Timings::default();
        for path in paths {
            for line in lines(path)? {
                match line {
                    Line::Sweep(sweep) => timings.sweeps.push(*sweep),
                    Line::Graph(graph) => timings.graphs.push(graph),
                }
            }
        }
        Ok(timings)
    }

    /// The corpus's records for one kind of device.
    pub fn training(&self, kind: Kind) -> Vec<(&Description, &Record)> {
        let is_wanted = |sweep: &&Sweep| sweep.subject.device.kind == kind && sweep.subject.group == Group::Corpus;
        self.sweeps.iter().filter(is_wanted).map(|sweep| (&sweep.subject.device, &sweep.record)).collect()
    }
}
