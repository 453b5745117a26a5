//! Pairs with a known truth.

use std::path::{Path, PathBuf};
use stereo::{Pair, Result, Truth, files};

#[derive(clap::Args)]
pub struct Data {
    /// Holds stereo/NAME/ for each pair, with left.png, right.png, truth.png and nonocc.png.
    #[arg(long, env = "HCV_DATA", value_name = "DIR")]
    data: PathBuf,
    /// A pair, the scale of its truth and its largest disparity. Times are taken on the first.
    #[arg(long = "pair", value_name = "NAME:SCALE:MAX", default_values = ["teddy:4:59", "tsukuba:16:15", "venus:8:19"])]
    pairs: Vec<String>,
}

pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    pub scale: f32,
    pub max_disparity: usize,
    pub pair: Pair,
    pub truth: Truth,
}

impl Data {
    pub fn all(&self) -> Result<Vec<Case>> {
        self.pairs.iter().map(|pair| Case::read(&self.data, pair)).collect()
    }

    pub fn first(&self) -> Result<Case> {
        Case::read(&self.data, &self.pairs[0])
    }
}

impl Case {
    fn read(data: &Path, description: &str) -> Result<Case> {
        let [name, scale, max_disparity] = Vec::from_iter(description.split(':'))[..] else {
            return Err(format!("{description} is not NAME:SCALE:MAX").into());
        };
        let (folder, scale) = (data.join("stereo").join(name), scale.parse()?);
        let pair = files::read_pair(&folder.join("left.png"), &folder.join("right.png"))?;
        let truth =
            files::read_truth(&folder.join("truth.png"), scale, Some(&folder.join("nonocc.png")), pair.shape())?;
        Ok(Case { name: name.into(), folder, scale, max_disparity: max_disparity.parse()?, pair, truth })
    }
}
