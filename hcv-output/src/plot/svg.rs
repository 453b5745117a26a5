//! SVG elements, in pixels from the top left corner. All text is escaped here, so none can become markup.

use super::Colour;

pub const FONT_SIZE: f64 = 13.0;
/// The distance from one line of text to the next.
pub const LINE_HEIGHT: f64 = 20.0;

pub fn document([width, height]: [f64; 2], body: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
 font-family="sans-serif" font-size="{FONT_SIZE}">
<rect width="100%" height="100%" fill="white"/>
{body}</svg>
"#
    )
}

/// Moves `body` to `[x, y]`, and turns it clockwise about that place.
pub fn group([x, y]: [f64; 2], degrees: i32, body: &str) -> String {
    format!("<g transform=\"translate({x:.1} {y:.1}) rotate({degrees})\">\n{body}</g>\n")
}

/// Where a text stands against its `x`, and its weight.
#[derive(Clone, Copy)]
pub enum Style {
    Start,
    Middle,
    End,
    Bold,
}

/// `y` is at half the height of the letters.
pub fn text([x, y]: [f64; 2], style: Style, colour: Colour, text: &str) -> String {
    let style = match style {
        Style::Start => "",
        Style::Middle => r#" text-anchor="middle""#,
        Style::End => r#" text-anchor="end""#,
        Style::Bold => r#" font-weight="bold""#,
    };
    let baseline = y + FONT_SIZE / 3.0;
    format!("<text x=\"{x:.1}\" y=\"{baseline:.1}\" fill=\"{colour}\"{style}>{}</text>\n", escape(text))
}

pub fn polyline(points: impl IntoIterator<Item = [f64; 2]>, colour: Colour, width: f64) -> String {
    let points = Vec::from_iter(points.into_iter().map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ");
    format!("<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n")
}

pub fn circle([x, y]: [f64; 2], radius: f64, colour: Colour, tooltip: Option<&str>) -> String {
    let title = tooltip.map(|tooltip| format!("<title>{}</title>", escape(tooltip))).unwrap_or_default();
    format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" fill=\"{colour}\">{title}</circle>\n")
}

/// XML has no way to write most control characters, so they become spaces.
fn escape(text: &str) -> String {
    let is_forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, " ")
}
