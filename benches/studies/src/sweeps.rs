//! Files of raw timings: JSON, one unit to a line, in gzip members that can be appended and concatenated.

use crate::Result;
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use hcv::__private::learning::{Description, Record};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// Every candidate of one unit.
#[derive(Serialize, Deserialize)]
pub struct Sweep {
    pub device: Description,
    pub pipeline: String,
    pub family: String,
    pub is_held_out: bool,
    /// For a held-out unit, the last timing is of the naive tuning.
    pub record: Record,
    /// For a held-out unit, a second series of the same timings. Searches see the first and are judged by this one.
    pub again: Vec<f64>,
}

impl Sweep {
    pub fn append_to(&self, mut file: &File) -> Result {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        writeln!(encoder, "{}", serde_json::to_string(self)?)?;
        Ok(file.write_all(&encoder.finish()?)?)
    }
}

pub fn read(paths: &[PathBuf]) -> Result<Vec<Sweep>> {
    let file = |path: &Path| -> Result<Vec<Sweep>> {
        let lines = BufReader::new(MultiGzDecoder::new(File::open(path)?)).lines();
        lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
    };
    let files = paths.iter().map(|path| file(path).map_err(|cause| format!("cannot read {}: {cause}", path.display())));
    Ok(files.collect::<std::result::Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}
