//! The frame and the text of a plot.

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, "")
}

pub fn document([width, height]: [f64; 2], font_size: u8, body: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
 font-family="sans-serif" font-size="{font_size}">
<rect width="100%" height="100%" fill="white"/>
{body}</svg>
"#
    )
}
