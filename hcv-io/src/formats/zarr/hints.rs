//! How to show an image: NGFF's `omero`, and an attribute of our own for what NGFF has no place for.

use crate::display::{DisplayHints, range};
use crate::picture::{Orientation, Picture, Space};
use crate::raster::Number;
use serde_json::{Value, from_value, json};
use std::array::from_fn;

/// The digit is the version.
pub const OWN_KEY: &str = "hcv_1";

/// Viewers need a range for each channel, so a picture without one gets none of this.
pub fn omero(picture: &Picture) -> Option<Value> {
    let layout = picture.pixels.layout();
    let full = [(Number::U8, 255.0), (Number::U16, 65535.0)].into_iter().find(|(number, _)| *number == layout.number);
    let [start, end] = picture.display.range.or(full.filter(|_| layout.channels > 1).map(|(_, end)| [0.0, end]))?;
    let [red, green, blue] = picture.display.table.as_ref().map_or([255; 3], |table| table[255]);
    let tint = format!("{red:02X}{green:02X}{blue:02X}");
    let mut channels = match layout.channels {
        1 | 2 => vec![("grey", &*tint)],
        _ => vec![("red", "FF0000"), ("green", "00FF00"), ("blue", "0000FF")],
    };
    channels.resize(layout.channels, ("alpha", "FFFFFF"));
    let channel = |(label, colour)| {
        let window = json!({ "min": start, "max": end, "start": start, "end": end });
        let inverted = picture.display.inverted;
        json!({ "label": label, "color": colour, "active": label != "alpha", "inverted": inverted, "window": window })
    };
    Some(json!({ "channels": Vec::from_iter(channels.into_iter().map(channel)), "rdefs": { "model": "color" } }))
}

pub fn own(picture: &Picture) -> Value {
    let place = |Orientation { origin, axes, space }| json!({ "space": space as i32, "origin": origin, "axes": axes });
    json!({
        "is_interleaved": picture.pixels.channels() > 1,
        "thickness": picture.spacing.filter(|_| picture.pixels.shape().depth == 1).map(|[_, _, z]| z),
        "orientation": picture.orientation.map(place),
        "range": picture.display.range,
        "inverted": picture.display.inverted,
        "table": picture.display.table.as_ref().map(|table| table.as_slice()),
    })
}

/// Whether the channels are those of one colour picture.
pub fn is_interleaved(attributes: &Value) -> bool {
    attributes[OWN_KEY]["is_interleaved"] == true
}

/// Gives the picture of a channel what its image's attributes say of it.
pub fn apply(attributes: &Value, picture: &mut Picture) {
    let own = &attributes[OWN_KEY];
    if own.is_object() {
        let table = from_value::<Vec<[u8; 3]>>(own["table"].clone()).ok();
        // A flat image has no z axis to hold that step.
        if let Some(([_, _, z], thickness)) =
            picture.spacing.as_mut().zip(own["thickness"].as_f64().filter(|&z| z > 0.0))
        {
            *z = thickness;
        }
        picture.orientation = orientation(&own["orientation"]);
        picture.display = DisplayHints {
            range: between(&own["range"][0], &own["range"][1]),
            inverted: own["inverted"] == true,
            table: table.and_then(|table| table.try_into().ok()),
            ..DisplayHints::default()
        };
        return;
    }
    let channel = &attributes["omero"]["channels"][picture.index.channel];
    let colour = channel["color"].as_str().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let is_tinted = attributes["omero"]["rdefs"]["model"] != "greyscale";
    let ramp =
        |[_, tint @ ..]: [u8; 4]| from_fn(|level| tint.map(|part| ((usize::from(part) * level + 127) / 255) as u8));
    picture.channel_name = channel["label"].as_str().filter(|label| !label.is_empty()).map(String::from);
    picture.display = DisplayHints {
        range: between(&channel["window"]["start"], &channel["window"]["end"]),
        inverted: channel["inverted"] == true,
        table: colour
            .filter(|colour| is_tinted && (1..0xffffff).contains(colour))
            .map(|c| Box::new(ramp(c.to_be_bytes()))),
        ..DisplayHints::default()
    };
}

fn between(least: &Value, greatest: &Value) -> Option<[f64; 2]> {
    range(least.as_f64()?, greatest.as_f64()?)
}

fn orientation(stored: &Value) -> Option<Orientation> {
    let space = Space::from_code(stored["space"].as_i64()?.try_into().ok()?)?;
    Some(Orientation {
        origin: from_value(stored["origin"].clone()).ok()?,
        axes: from_value(stored["axes"].clone()).ok()?,
        space,
    })
}
