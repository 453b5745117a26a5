//! Plots as SVG. A [`Figure`] stacks lines of text and rows of [`Panel`]s, and each panel has two [`Axis`] values.
//!
//! ```
//! use hcv_output::plot::{Axis, BLUE, Figure, Panel};
//!
//! let points = [[1.0, 9.5], [4.0, 3.0], [30.0, 2.5]];
//! let time = Axis::logarithmic_around(points.map(|[time, _]| time)).titled("milliseconds");
//! let error = Axis::linear_around(points.map(|[_, error]| error)).titled("error");
//! let mut panel = Panel::new([400.0, 200.0], time, error);
//! panel.line(points, BLUE);
//!
//! let mut figure = Figure::new(520.0);
//! figure.heading("Error < 10");
//! figure.panels([panel]);
//! assert!(figure.to_svg().contains("Error &lt; 10"));
//! ```

mod axis;
mod figure;
mod panel;
mod svg;

pub use axis::{Axis, Scale, number};
pub use figure::Figure;
pub use panel::Panel;

/// A colour for a mark. The constants of this module stay distinct for colour-blind readers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(&'static str);

/// The main result, or a win.
pub const BLUE: Colour = Colour("#0072b2");
/// The first rival, or a loss.
pub const ORANGE: Colour = Colour("#d55e00");
/// The second rival.
pub const GREEN: Colour = Colour("#009e73");
/// Text, axes and lines of reference.
pub const BLACK: Colour = Colour("#000000");
/// What is only there for comparison.
pub const GREY: Colour = Colour("#999999");

impl std::fmt::Display for Colour {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.0)
    }
}
