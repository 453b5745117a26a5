//! What a device can fuse and how fast it is, roughly.

use crate::base::float_mode::Denormals;
use crate::graph::Stage;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;

/// The largest combined stride or factor that every device fuses through.
pub(crate) const COARSEST_SCALE: usize = 4;

/// A rough description of a device, from which the planner makes its first choice of cuts, and predicts the times
/// of units that the models do not tune.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    /// A typical tile, whose halo is computed more than once.
    pub tile: [usize; 3],
    /// The most operations worth repeating to save one byte of memory traffic.
    pub operations_per_byte: f64,
    /// The widest halo that a fused stage may have.
    pub widest_margin: [usize; 3],
    /// Whether a window with a run-time radius can read a fused producer.
    pub fuses_open_radii: bool,
    /// Whether scans and reductions along an axis run in tiles, as other units do. If not, they take no fused halo
    /// and no other scan.
    pub tiles_lines: bool,
    /// Whether a tile takes all the rows that one row is upsampled to, so that any factor in y can fuse.
    pub fuses_tall_factors: bool,
    pub most_stages: usize,
    pub most_reductions: usize,
    pub bytes_per_second: f64,
    pub operations_per_second: f64,
    pub launch_seconds: f64,
    pub build_seconds: f64,
    pub builds_at_once: usize,
    /// Whether its code is compiled in the user's crate, and so is slow when that is not optimised.
    pub runs_rust: bool,
    pub denormals: Denormals,
}

impl Traits {
    /// Whether a unit is within the limits on fusion, as one that was cut for another device may not be.
    pub fn admit(&self, unit: &Unit) -> bool {
        let has_fused_window =
            |stage: &Stage| stage.reads().any(|input| input.role == Role::Window && !unit.is_source(input.buffer));
        let fuses_open_radius =
            unit.graph.stages.iter().any(|stage| stage.has_open_radius() && has_fused_window(stage));
        let has_halo = unit.footprints.iter().any(|at| at.margin != [0; 3]);
        unit.reductions().count() <= self.most_reductions
            && unit.graph.stages.len() <= self.most_stages
            && (self.tiles_lines || unit.line().is_none() || !(has_halo || unit.lines().count() > 1))
            && unit.footprints.iter().all(|at| (0..3).all(|axis| at.margin[axis] <= self.widest_margin[axis]))
            && unit.footprints.iter().all(|&at| self.admit_scale(at))
            && (self.fuses_open_radii || !fuses_open_radius)
    }

    /// Whether a stage with this footprint has tiles that are neither too large nor too small.
    pub fn admit_scale(&self, at: Footprint) -> bool {
        let [across, down, deep] = at.divisor;
        let down = if self.fuses_tall_factors && at.scale[1] == 1 { 1 } else { down };
        at.scale.into_iter().chain([across, down, deep]).all(|scale| scale <= COARSEST_SCALE)
    }

    /// Whether a build would hold up a frame.
    pub fn builds_slowly(&self) -> bool {
        self.build_seconds > 0.01
    }

    /// A unit's time, from whichever of memory and arithmetic is the limit.
    pub fn seconds(&self, unit: &Unit) -> f64 {
        self.launch_seconds
            + (unit.traffic() / self.bytes_per_second).max(unit.operations() / self.operations_per_second)
    }
}
