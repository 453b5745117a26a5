//! One plotting area, with its grid, its labels and its marks.

use super::svg::{self, LINE_HEIGHT, Style};
use super::{Axis, BLACK, Colour};

const GRID: Colour = Colour("#e4e4e4");
const TOP_MARGIN: f64 = 12.0;
const RIGHT_MARGIN: f64 = 24.0;
/// The left margins that hold numbers and a title, and the names of rows.
const NUMBERS_MARGIN: f64 = 76.0;
const NAMES_MARGIN: f64 = 220.0;
/// The distance from the plotting area to the text beside it.
const GAP: f64 = 8.0;

/// A plotting area. Marks take `[x, y]` in the units of its axes, and one beyond an axis is drawn at its end.
#[derive(Debug)]
pub struct Panel {
    /// The size of the plotting area in pixels, without the labels around it.
    size: [f64; 2],
    left_margin: f64,
    x: Axis,
    y: Axis,
    /// Elements in pixels from the top left corner of the plotting area.
    body: String,
}

impl Panel {
    /// An empty panel whose plotting area has this width and height in pixels.
    pub fn new(size: [f64; 2], x: Axis, y: Axis) -> Panel {
        let mut panel = Panel { size, left_margin: NUMBERS_MARGIN, x, y, body: String::new() };
        panel.body = panel.x_axis() + &panel.y_axis();
        panel
    }

    /// A panel with a row for each name. The top row has `y = 0`, the next has `y = 1`, and so on.
    pub fn with_rows(width: f64, x: Axis, names: impl IntoIterator<Item = String>) -> Panel {
        let ticks = Vec::from_iter(names.into_iter().enumerate().map(|(row, name)| (row as f64, name)));
        let rows = ticks.len() as f64;
        let y = Axis::new(super::Scale::Linear, [rows - 0.5, -0.5], ticks);
        Panel { left_margin: NAMES_MARGIN, ..Panel::new([width, LINE_HEIGHT * rows], x, y) }
    }

    /// Joins the points with straight lines.
    pub fn line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, colour: Colour) {
        self.body += &svg::polyline(points.into_iter().map(|point| self.pixel(point)), colour, 2.0);
    }

    /// Draws a dot with a radius in pixels. A browser shows the tooltip when the pointer rests on it.
    pub fn dot(&mut self, point: [f64; 2], radius: f64, colour: Colour, tooltip: Option<&str>) {
        self.body += &svg::circle(self.pixel(point), radius, colour, tooltip);
    }

    /// Draws a horizontal bar between two values of x.
    pub fn bar(&mut self, ends: [f64; 2], y: f64, colour: Colour) {
        self.body += &svg::polyline(ends.map(|x| self.pixel([x, y])), colour, 0.7 * LINE_HEIGHT);
    }

    /// Draws a vertical line of reference.
    pub fn rule(&mut self, x: f64) {
        self.body += &self.vertical(self.x_pixel(x), BLACK);
    }

    /// Writes to the right of the plotting area. The figure must be wide enough for the text.
    pub fn note(&mut self, y: f64, colour: Colour, text: &str) {
        self.body += &svg::text([self.size[0] + GAP, self.y_pixel(y)], Style::Start, colour, text);
    }

    /// The width and height with the labels.
    pub(super) fn outer_size(&self) -> [f64; 2] {
        let lines_below = if self.x.title.is_some() { 2.5 } else { 1.5 };
        [self.left_margin + self.size[0] + RIGHT_MARGIN, TOP_MARGIN + self.size[1] + lines_below * LINE_HEIGHT]
    }

    pub(super) fn into_svg(self) -> String {
        svg::group([self.left_margin, TOP_MARGIN], 0, &self.body)
    }

    fn x_pixel(&self, x: f64) -> f64 {
        self.size[0] * self.x.fraction(x)
    }

    fn y_pixel(&self, y: f64) -> f64 {
        self.size[1] * (1.0 - self.y.fraction(y))
    }

    fn pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x_pixel(x), self.y_pixel(y)]
    }

    fn vertical(&self, x: f64, colour: Colour) -> String {
        svg::polyline([[x, 0.0], [x, self.size[1]]], colour, 1.0)
    }

    fn horizontal(&self, y: f64, colour: Colour) -> String {
        svg::polyline([[0.0, y], [self.size[0], y]], colour, 1.0)
    }

    fn x_axis(&self) -> String {
        let [width, height] = self.size;
        let mut elements = String::new();
        for (value, label) in &self.x.ticks {
            let x = self.x_pixel(*value);
            elements += &self.vertical(x, GRID);
            elements += &svg::text([x, height + 0.7 * LINE_HEIGHT], Style::Middle, BLACK, label);
        }
        if let Some(title) = &self.x.title {
            elements += &svg::text([width / 2.0, height + 1.7 * LINE_HEIGHT], Style::Middle, BLACK, title);
        }
        elements
    }

    fn y_axis(&self) -> String {
        let mut elements = String::new();
        for (value, label) in &self.y.ticks {
            let y = self.y_pixel(*value);
            elements += &self.horizontal(y, GRID);
            elements += &svg::text([-GAP, y], Style::End, BLACK, label);
        }
        if let Some(title) = &self.y.title {
            let upright = svg::text([0.0, 0.0], Style::Middle, BLACK, title);
            elements += &svg::group([2.0 * GAP - NUMBERS_MARGIN, self.size[1] / 2.0], -90, &upright);
        }
        elements
    }
}
