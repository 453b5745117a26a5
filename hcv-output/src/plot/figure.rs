//! Lays text and panels out from top to bottom.

use super::svg::{self, FONT_SIZE, LINE_HEIGHT, Style};
use super::{BLACK, Colour, Panel};

const MARGIN: f64 = 16.0;

/// A whole plot. Each call adds something below what is already there.
#[derive(Debug)]
pub struct Figure {
    width: f64,
    /// The height that is taken so far.
    height: f64,
    body: String,
}

impl Figure {
    /// An empty figure that is this many pixels wide. It grows wider if a row of panels needs that.
    pub fn new(width: f64) -> Figure {
        Figure { width, height: 0.0, body: String::new() }
    }

    /// Adds a line of bold text, with some room above it.
    pub fn heading(&mut self, text: &str) {
        self.height += MARGIN / 2.0;
        let y = self.next_line();
        self.body += &svg::text([MARGIN, y], Style::Bold, BLACK, text);
    }

    /// Adds a line of plain text.
    pub fn caption(&mut self, text: &str) {
        self.legend(&[(text, BLACK)]);
    }

    /// Adds a line that names each series in its colour.
    pub fn legend(&mut self, series: &[(&str, Colour)]) {
        let y = self.next_line();
        let mut x = MARGIN;
        for &(name, colour) in series {
            self.body += &svg::text([x, y], Style::Start, colour, name);
            // The reader's font is unknown, so this allows for wide letters.
            x += 0.65 * FONT_SIZE * name.chars().count() as f64 + MARGIN;
        }
    }

    /// Adds a row of panels, side by side.
    pub fn panels(&mut self, panels: impl IntoIterator<Item = Panel>) {
        let top = self.height;
        let mut left = 0.0;
        for panel in panels {
            let [width, height] = panel.outer_size();
            self.body += &svg::group([left, top], 0, &panel.into_svg());
            left += width;
            self.height = self.height.max(top + height);
        }
        self.width = self.width.max(left);
    }

    /// The text of an SVG file.
    pub fn to_svg(&self) -> String {
        svg::document([self.width, self.height + MARGIN / 2.0], &self.body)
    }

    /// Takes the room for a line of text, and gives its middle.
    fn next_line(&mut self) -> f64 {
        self.height += LINE_HEIGHT;
        self.height - LINE_HEIGHT / 2.0
    }
}
