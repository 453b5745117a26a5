//! What an image's `multiscales` says: its axes, its arrays and their scales.

use super::group::{Group, items};
use crate::error::{Result, error};
use crate::picture::usable;
use crate::units::millimetres;
use serde_json::{Value, json};

const MOST_LEVELS: usize = 32;

/// Places in [`Axes`]. The first three are x, y and z.
pub const CHANNEL: usize = 3;
pub const TIME: usize = 4;

/// Which dimension of the arrays is x, y, z, the channel and the time.
pub type Axes = [Option<usize>; 5];

pub struct Multiscale {
    pub name: Option<String>,
    pub axes: Axes,
    /// The path of each level's array, and its scale along x, y and z. There is at least one.
    pub levels: Vec<(String, Option<[f64; 3]>)>,
    /// The millimetres in a step of scale 1.
    units: [Option<f64>; 3],
}

impl Multiscale {
    /// Of several, the first is the default.
    pub fn of(image: &Group) -> Result<Multiscale> {
        let stated = &image.attributes["multiscales"][0];
        let version = stated["version"].as_str().or(image.attributes["version"].as_str()).unwrap_or("0.4");
        if !["0.1", "0.2", "0.3", "0.4", "0.5"].contains(&version.split('-').next().unwrap_or(version)) {
            return Err(error!(Unsupported, "NGFF {version} is not supported"));
        }
        // Before 0.3 every image had these five.
        let usual = json!(["t", "c", "z", "y", "x"]);
        let listed = items(if stated["axes"].is_null() { &usual } else { &stated["axes"] });
        let axes = axes(listed)?;
        let scale = |owner: &Value| {
            let all = items(&owner["coordinateTransformations"]);
            let factors = &all.iter().find(|one| one["type"] == "scale")?["scale"];
            let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].map_or(Some(1.0), |at| factors[at].as_f64()));
            Some([x?, y?, z?]).filter(usable)
        };
        let levels = items(&stated["datasets"])
            .iter()
            .take(MOST_LEVELS)
            .map(|level| Ok((image.child(&level["path"])?, scale(level))));
        let levels = levels.collect::<Result<Vec<_>>>()?;
        if levels.is_empty() {
            return Err(error!(Invalid, "its metadata names no array"));
        }
        let common = scale(stated).unwrap_or([1.0; 3]);
        let units = [0, 1, 2].map(|axis| Some(millimetres(listed[axes[axis]?]["unit"].as_str()?)? * common[axis]));
        let name = stated["name"].as_str().filter(|name| !matches!(*name, "" | "/"));
        let place = image.path.strip_suffix('/');
        let name = place.zip(name).map(|(place, name)| format!("{place} {name}")).or(place.or(name).map(String::from));
        Ok(Multiscale { name, axes, levels, units })
    }

    /// A volume has none without its z.
    pub fn spacing(&self, depth: usize) -> Option<[f64; 3]> {
        let scale = self.levels[0].1?;
        let [x, y, z] = [0, 1, 2].map(|axis| self.units[axis].map(|unit| unit * scale[axis]));
        Some([x?, y?, z.or(x.filter(|_| depth == 1))?]).filter(usable)
    }
}

fn axes(listed: &[Value]) -> Result<Axes> {
    let name = |axis: &Value| axis.as_str().or(axis["name"].as_str()).unwrap_or_default().to_lowercase();
    let mut axes = Axes::default();
    // Axes of space with other names count as x, y and z from the last.
    for (at, axis) in listed.iter().enumerate().rev() {
        let place = match (axis["type"].as_str(), &*name(axis)) {
            (Some("space") | None, "x") => Some(0),
            (Some("space") | None, "y") => Some(1),
            (Some("space") | None, "z") => Some(2),
            (Some("space"), _) => (0..3).find(|&place| axes[place].is_none()),
            (Some("time"), _) | (None, "t") => Some(TIME),
            _ => Some(CHANNEL),
        };
        if place.is_none_or(|place| axes[place].replace(at).is_some()) {
            return Err(error!(Unsupported, "its axis `{}` is one too many of its kind", name(axis)));
        }
    }
    if axes[..2].contains(&None) {
        return Err(error!(Unsupported, "it lacks an x or a y axis"));
    }
    Ok(axes)
}
