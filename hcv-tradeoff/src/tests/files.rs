//! The file of operating points, and the plot.

use super::levels;
use crate::{Better, Error, Explorer, OperatingPoints};
use std::fs;
use std::time::Duration;

/// Every release must open it. Never change it.
const VERSION_1: &str = include_str!("points-1.json");

fn load(text: &str) -> Result<OperatingPoints, Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("points.json"), text).unwrap();
    OperatingPoints::load(folder.path().join("points.json"))
}

#[test]
fn version_1_opens_also_from_a_windows_editor_and_with_new_fields() {
    let edited = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    for text in [VERSION_1, &edited, &VERSION_1.replace("\"seconds\"", "\"note\": 1, \"seconds\"")] {
        let set = load(text).unwrap();
        let [_, slow] = set.points() else { panic!("{set:?}") };
        assert_eq!((set.subject(), set.device(), slow.time), ("denoise", "cpu", Duration::from_micros(12_500)));
        assert_eq!((slow.setting.get("strength").unwrap(), slow.metric("sharpness").unwrap()), (0.25, 0.9));
    }
}

#[test]
fn saving_loses_nothing_and_a_failure_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("points.json");
    levels().save(&path).unwrap();
    assert_eq!(OperatingPoints::load(&path).unwrap().points(), levels().points());
    load(VERSION_1).unwrap().save(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
    fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(levels().save(folder.path().join("taken")).unwrap_err().to_string().contains("taken"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn saving_through_a_link_keeps_the_link() {
    let folder = tempfile::tempdir().unwrap();
    let [target, link] = ["target.json", "link.json"].map(|name| folder.path().join(name));
    fs::write(&target, "").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    load(VERSION_1).unwrap().save(&link).unwrap();
    assert!(link.is_symlink() && fs::read_to_string(target).unwrap() == VERSION_1);
}

#[cfg(unix)]
#[test]
fn saving_keeps_permissions_and_refuses_a_read_only_file() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("points.json");
    fs::write(&path, "").unwrap();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
    load(VERSION_1).unwrap().save(&path).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(&path, PermissionsExt::from_mode(0o400)).unwrap();
    assert!(levels().save(&path).unwrap_err().to_string().contains("read-only"));
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
}

#[test]
fn damage_and_later_versions_are_named() {
    let many = format!("\"points\": [{}", r#"{"knobs":{},"seconds":1,"metrics":{}},"#.repeat(10_000));
    for (text, cause) in [
        (String::new(), "damaged"),
        (VERSION_1[..300].into(), "damaged"),
        (r#"{"format": "hcv operating points", "version": 2, "points": 7}"#.into(), "it has version 2"),
        (VERSION_1.replace("operating points", "tuning"), r#"its format is "hcv tuning""#),
        (VERSION_1.replace("0.0125", "-1"), "point 2 takes -1 seconds"),
        (VERSION_1.replace("\"passes\": 4.0,", ""), "point 2 has other knobs"),
        (VERSION_1.replace("\"error\": 9.5,", ""), "point 1 has other metrics"),
        (VERSION_1.replace("\"points\": [", "\"points\": [], \"old\": ["), "no points"),
        (VERSION_1.replace("\"points\": [", &many), "10002 points are over the limit"),
        (VERSION_1.replace("higher", "wider"), "wider"),
    ] {
        let message = load(&text).unwrap_err().to_string();
        assert!(message.contains("points.json") && message.contains(cause), "{message}");
    }
}

#[test]
fn the_plot_has_every_point_and_keeps_names_as_text() {
    let explorer = Explorer::new("<b> & \u{1}").knob("</title>", [1, 2, 3]);
    let explorer = explorer.portable_metric("<e>", Better::Lower, |setting| Ok((setting.get("</title>")? - 2.0).abs()));
    let set = explorer.run(|setting| Ok(Duration::from_secs_f64(setting.get("</title>")?))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    set.save_plot(folder.path().join("plot.svg")).unwrap();
    let svg = fs::read_to_string(folder.path().join("plot.svg")).unwrap();
    assert_eq!(["<circle", "</title>", "&lt;/title&gt;="].map(|part| svg.matches(part).count()), [3, 2, 2]);
    assert!(svg.contains("&lt;b&gt; &amp;") && ["<e>", "\u{1}", "NaN"].iter().all(|part| !svg.contains(part)));
}
