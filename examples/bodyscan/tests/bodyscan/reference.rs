//! Echoes and back-projection by their definitions, in `f64`. It shares no code with the application.

use npyz::num_complex::Complex64;
use std::f64::consts::PI;

pub type Place = [f64; 3];

pub struct Scanner {
    antennas: Vec<Place>,
    hertz: Vec<f64>,
}

/// `count` even steps, with both ends.
fn spaced([first, last]: [f64; 2], count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |at| first + at as f64 * (last - first) / (count as f64 - 1.0))
}

impl Scanner {
    /// Reads a geometry as the manual describes it.
    pub fn new(geometry: &str) -> Scanner {
        let file: toml::Table = geometry.parse().unwrap();
        let (sweep, aperture) = (&file["sweep"], &file["aperture"]);
        let number = |value: &toml::Value| value.clone().try_into::<f64>().unwrap();
        let axis = |ends: &str, count: &str| {
            spaced([0, 1].map(|end| number(&aperture[ends][end])), number(&aperture[count]) as usize)
        };
        let row: Vec<[f64; 2]> = match aperture.get("radius").map(number) {
            None => axis("x", "columns").map(|x| [x, 0.0]).collect(),
            Some(radius) => {
                let angles = axis("degrees", "columns").map(|degrees| degrees * PI / 180.0);
                angles.map(|angle| [radius * angle.sin(), radius - radius * angle.cos()]).collect()
            }
        };
        let band = ["start_ghz", "stop_ghz"].map(|end| 1e9 * number(&sweep[end]));
        Scanner {
            antennas: axis("y", "rows").flat_map(|y| row.iter().map(move |&[x, z]| [x, y, z])).collect(),
            hertz: spaced(band, number(&sweep["steps"]) as usize).collect(),
        }
    }

    /// What a point that reflects all gives at each antenna and frequency.
    fn response(&self, point: Place) -> impl Iterator<Item = Complex64> {
        self.antennas.iter().flat_map(move |antenna| {
            let range = (0..3).map(|axis| (point[axis] - antenna[axis]).powi(2)).sum::<f64>().sqrt();
            self.hertz.iter().map(move |hertz| Complex64::cis(-4.0 * PI * hertz * range / 299_792_458.0))
        })
    }

    pub fn echoes(&self, points: &[Place]) -> Vec<[f32; 2]> {
        let mut sums = vec![Complex64::default(); self.antennas.len() * self.hertz.len()];
        for &point in points {
            sums.iter_mut().zip(self.response(point)).for_each(|(sum, echo)| *sum += echo);
        }
        sums.iter().map(|sum| [sum.re as f32, sum.im as f32]).collect()
    }

    pub fn reflectivity(&self, echoes: &[[f32; 2]], voxel: Place) -> f64 {
        let matched = |(ideal, &[re, im]): (Complex64, &[f32; 2])| ideal.conj() * Complex64::new(re.into(), im.into());
        self.response(voxel).zip(echoes).map(matched).sum::<Complex64>().norm() / echoes.len() as f64
    }
}
