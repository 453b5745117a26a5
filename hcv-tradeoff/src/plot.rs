//! Draws operating points as SVG: one panel for each metric, against the time on a logarithmic axis.

use super::pareto::extent;
use super::{Better, OperatingPoints, Point};

const WIDTH: f64 = 720.0;
const TITLE: f64 = 60.0;
const PANEL: f64 = 380.0;
/// The edges of the plotting area within a panel.
const LEFT: f64 = 76.0;
const RIGHT: f64 = WIDTH - 24.0;
const BOTTOM: f64 = PANEL - 52.0;
const BLUE: &str = "#2166ac";

pub fn svg(set: &OperatingPoints) -> String {
    let height = TITLE + PANEL * set.metrics.len() as f64;
    let place = if set.device().is_empty() { String::new() } else { format!(" on {}", set.device()) };
    let (title, subtitle) = (escape(set.subject()), escape(&format!("{} operating points{place}", set.points().len())));
    let panels = String::from_iter(set.metrics.iter().enumerate().map(|(row, (metric, better))| {
        format!("<g transform=\"translate(0 {})\">\n{}</g>\n", TITLE + PANEL * row as f64, panel(set, metric, *better))
    }));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"
 font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="16" y="26" font-weight="bold">{title}</text>
<text x="16" y="44">{subtitle}</text>
{panels}</svg>
"#
    )
}

fn panel(set: &OperatingPoints, metric: &str, better: Better) -> String {
    let milliseconds = |point: &Point| point.time.as_secs_f64() * 1e3;
    let all = || set.beaten.iter().chain(set.points());
    let across = padded(extent(all().map(|point| milliseconds(point).log10())));
    // The extent of larger values would overflow.
    let height = |point: &Point| point.metrics[metric].clamp(-1e30, 1e30);
    let up = padded(extent(all().map(height)));
    let x = |time: f64| LEFT + (RIGHT - LEFT) * (time.log10() - across[0]) / (across[1] - across[0]);
    let y = |value: f64| BOTTOM * (up[1] - value) / (up[1] - up[0]);

    let mut lines = Vec::new();
    for (x, label) in logarithmic_ticks(across).into_iter().map(|tick| (x(tick), label(tick))) {
        lines.push(format!(r##"<path d="M{x:.1} 0V{BOTTOM}" stroke="#e4e4e4"/>"##));
        lines.push(format!(r#"<text x="{x:.1}" y="{}" text-anchor="middle">{label}</text>"#, BOTTOM + 18.0));
    }
    for (y, label) in linear_ticks(up).into_iter().map(|tick| (y(tick), label(tick))) {
        lines.push(format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#e4e4e4"/>"##));
        lines.push(format!(r#"<text x="{}" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#, LEFT - 8.0));
    }
    let (name, middle) = (escape(metric), (LEFT + RIGHT) / 2.0);
    let direction = if better == Better::Lower { "lower" } else { "higher" };
    lines.push(format!(
        r#"<path d="M{LEFT} 0V{BOTTOM}H{RIGHT}" fill="none" stroke="black"/>
<text x="{middle}" y="{}" text-anchor="middle">milliseconds a frame</text>
<text transform="translate(20 {}) rotate(-90)" text-anchor="middle">{name} ({direction} is better)</text>"#,
        BOTTOM + 38.0,
        BOTTOM / 2.0
    ));

    let centre = |point: &Point| (x(milliseconds(point)), y(height(point)));
    for (x, y) in set.beaten.iter().map(centre) {
        lines.push(format!(r##"<circle cx="{x:.1}" cy="{y:.1}" r="2" fill="#aaa"/>"##));
    }
    // The best value that each time allows.
    let mut steps = Vec::from_iter(set.points());
    steps.dedup_by(|next, kept| better.cost(next.metrics[metric]) >= better.cost(kept.metrics[metric]));
    let (start_x, start_y) = centre(steps[0]);
    let stairs = String::from_iter(steps[1..].iter().copied().map(centre).map(|(x, y)| format!("H{x:.1}V{y:.1}")));
    lines.push(format!(r#"<path d="M{start_x:.1} {start_y:.1}{stairs}" fill="none" stroke="{BLUE}"/>"#));
    for point in set.points() {
        let ((x, y), value) = (centre(point), label(point.metrics[metric]));
        let tip = escape(&format!("{}: {:.2?}, {metric} {value}", point.setting, point.time));
        lines.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{BLUE}"><title>{tip}</title></circle>"#));
    }
    lines.join("\n") + "\n"
}

fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    let margin = 0.05 * if high - low > 1e-300 { high - low } else { low.abs().max(1.0) };
    [low - margin, high + margin]
}

/// Three to eight round numbers.
fn linear_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    let least = (high - low) / 8.0;
    let unit = 10f64.powf(least.log10().floor());
    let step = [unit, 2.0 * unit, 5.0 * unit].into_iter().find(|&step| step >= least).unwrap_or(10.0 * unit);
    (0..=8).map(|tick| ((low / step).ceil() + f64::from(tick)) * step).filter(|&tick| tick <= high).collect()
}

/// Round numbers between two powers of ten.
fn logarithmic_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    if high - low < 1.0 {
        return linear_ticks([low, high].map(|power| 10f64.powf(power)));
    }
    let digits: &[f64] = if high - low < 4.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let decade = |power: i32| digits.iter().map(move |digit| digit * 10f64.powi(power));
    (low.floor() as i32..=high as i32).flat_map(decade).filter(|tick| (low..=high).contains(&tick.log10())).collect()
}

/// Single precision drops the rounding errors of the ticks' arithmetic, and adding 0 the sign of -0.
fn label(value: f64) -> String {
    let value = value as f32;
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { (value + 0.0).to_string() } else { format!("{value:e}") }
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let is_forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, " ")
}
