//! The CSV file, with a row for each nucleus.

use crate::Result;
use hcv_io::Draft;
use hcv_vision::Region;
use std::fmt::Display;
use std::path::{Path, PathBuf};

const COLUMNS: [&str; 11] =
    ["file", "label", "x", "y", "area", "major_axis", "minor_axis", "mean", "min", "max", "area_um2"];

pub struct Table {
    writer: csv::Writer<Draft>,
    path: PathBuf,
}

fn unwritten(path: &Path, cause: impl Display) -> String {
    format!("cannot write {}: {cause}", path.display())
}

impl Table {
    pub fn create(path: &Path) -> Result<Table> {
        let mut writer = csv::Writer::from_writer(Draft::create(path)?);
        writer.write_record(COLUMNS)?;
        Ok(Table { writer, path: path.into() })
    }

    /// `spacing` is in millimetres.
    pub fn add(&mut self, name: &str, nuclei: &[Region], spacing: Option<[f64; 3]>) -> Result {
        // A spreadsheet would run a name such as `=1+1.tif`. With `./` it is text, and still names the file.
        let name = if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("./{name}") };
        for nucleus in nuclei {
            let ([x, y, _], [major, minor]) = (nucleus.centroid, nucleus.ellipse_axes());
            let [x, y, major, minor] = [x, y, major, minor].map(|length| format!("{length:.2}"));
            let [mean, min, max] = [nucleus.mean, nucleus.min, nucleus.max].map(|value| value as f32);
            let true_area = spacing.map(|[x, y, _]| (nucleus.area as f64 * x * y * 1e6) as f32);
            let row = (&name, nucleus.label, x, y, nucleus.area, major, minor, mean, min, max, true_area);
            self.writer.serialize(row).map_err(|error| unwritten(&self.path, error))?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result {
        Ok(self.writer.into_inner().map_err(|error| unwritten(&self.path, error.error()))?.commit()?)
    }
}
