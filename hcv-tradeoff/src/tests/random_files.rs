//! Random operating points, saved whole and damaged.

use crate::{Better, Explorer, Goal, Manager, OperatingPoints};
use fastrand::Rng;
use std::fs;
use std::path::Path;
use std::time::Duration;

const NAME_PARTS: [&str; 10] = ["arm", "\"", "\\", "\n", "\0", "</text>", "&#60;", "]]>", "größe 💡", "\u{ffff}"];
const TOKENS: [&str; 12] = ["-", "0", "e308", "e-320", "e999", "null", "\"", "[", "{", "}", ",", "\\ud800"];

/// `number` keeps it apart from the others.
fn name(rng: &mut Rng, number: usize) -> String {
    String::from_iter((0..3).filter_map(|_| rng.choice(NAME_PARTS))) + &number.to_string()
}

/// Any finite number, and often an extreme one.
fn number(rng: &mut Rng) -> f64 {
    let any = Some(f64::from_bits(rng.u64(..))).filter(|any| any.is_finite()).unwrap_or(0.0);
    let choices = [any, any, rng.f64(), rng.f64(), -0.0, f64::MAX, f64::MIN, 5e-324];
    choices[rng.usize(..choices.len())]
}

fn random_points(rng: &mut Rng) -> OperatingPoints {
    let mut explorer = Explorer::new(name(rng, 0)).device(name(rng, 0)).budget(rng.usize(1..12)).random_starts(8);
    for knob in 0..rng.usize(1..4) {
        explorer = explorer.knob(&name(rng, knob), [(); 3].map(|()| number(rng)));
    }
    for metric in 0..rng.usize(1..4) {
        let (better, mut own) = (if rng.bool() { Better::Lower } else { Better::Higher }, rng.fork());
        explorer = explorer.portable_metric(&name(rng, metric), better, move |_| Ok(number(&mut own)));
    }
    let mut own = rng.fork();
    explorer.run(move |_| Ok(Duration::from_nanos(1 + (own.u64(..) >> own.u32(16..64))))).unwrap()
}

/// Whatever opens can be managed and plotted, and its names add no markup to the plot.
fn use_points(set: &OperatingPoints, plot: &Path) {
    let metric = set.metrics.keys().next().unwrap();
    let mut manager = Manager::new(set, &Goal::best(metric).at_rate(30.0).no_worse_than(metric, 0.5)).unwrap();
    for time in [Duration::ZERO, Duration::MAX, Duration::MAX, Duration::MAX] {
        manager.record(&manager.point(), time);
    }
    assert!(set.points().contains(&manager.point()));

    set.save_plot(plot).unwrap();
    let svg = fs::read_to_string(plot).unwrap();
    let mut tags = svg.split('<').skip(1).map(|tag| tag.split_once('>').unwrap().0);
    assert!(tags.all(|tag| !tag.contains("NaN") && !tag.contains("inf")), "{svg}");
    assert_eq!(svg.matches("<text").count(), svg.matches("</text>").count(), "{svg}");
    assert!(["\0", "\u{ffff}", "&#", "]]>"].iter().all(|part| !svg.contains(part)), "{svg}");
}

#[test]
fn any_points_come_back_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let [file, plot] = ["points.json", "plot.svg"].map(|name| folder.path().join(name));
    for seed in 0..60 {
        let set = random_points(&mut Rng::with_seed(seed));
        set.save(&file).unwrap();
        let read = OperatingPoints::load(&file).unwrap();
        assert_eq!((read.subject(), read.device()), (set.subject(), set.device()), "{seed}");
        assert_eq!((&read.metrics, read.points()), (&set.metrics, set.points()), "{seed}");
        use_points(&set, &plot);
    }
}

#[test]
fn a_cut_file_is_refused_and_a_changed_one_is_refused_or_usable() {
    let folder = tempfile::tempdir().unwrap();
    let [file, plot] = ["points.json", "plot.svg"].map(|name| folder.path().join(name));
    let load = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        OperatingPoints::load(&file).inspect_err(|error| assert!(error.to_string().contains("points.json")))
    };
    let mut opened = 0;
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        random_points(rng).save(&file).unwrap();
        let whole = fs::read(&file).unwrap();
        for _ in 0..50 {
            // The last byte is the line's end.
            let (at, mut changed) = (rng.usize(..whole.len() - 1), whole.clone());
            assert!(load(&whole[..at]).is_err(), "{seed}: {at}");
            match rng.u8(..3) {
                0 => changed[at] = rng.u8(..),
                1 => drop(changed.drain(at..rng.usize(at..whole.len()).min(at + 40))),
                _ => drop(changed.splice(at..at, TOKENS[rng.usize(..TOKENS.len())].bytes())),
            }
            if let Ok(set) = load(&changed) {
                use_points(&set, &plot);
                opened += 1;
            }
        }
    }
    assert!((20..500).contains(&opened), "{opened}");
}
