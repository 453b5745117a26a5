//! The store's files, with random numbers in them and damaged at random.

use crate::learn::learner::{Learner, Library};
use crate::learn::store::{Knowledge, Store, export, read_export};
use crate::plan::priors;
use fastrand::Rng;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// The first version of the format wrote it, and it must always open.
const FIXTURE: &str = include_str!("../../learn/tuning-1.json");
const TOKENS: [&str; 12] = ["-", "0", "e308", "e-320", "e999", "null", "\"", "[", "{", "}", ",", "../"];

fn import(file: &Path, bytes: impl AsRef<[u8]>) -> Option<Vec<Knowledge>> {
    fs::write(file, bytes).unwrap();
    read_export(file).inspect_err(|error| assert!(error.to_string().contains("tuning.json"), "{error}")).ok()
}

/// Replaces about one number in `rarity`, often with an extreme one.
fn scramble(value: &mut Value, dice: &mut Rng, rarity: usize) {
    let any = Some(f64::from_bits(dice.u64(..))).filter(|any| any.is_finite()).unwrap_or(0.5);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| scramble(item, dice, rarity)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scramble(field, dice, rarity)),
        Value::Number(_) if dice.usize(..rarity) > 0 => {}
        Value::Number(number) if number.is_f64() => {
            *value = json!(dice.choice([any, 0.0, -1.0, f64::MAX, dice.clone().f64()]))
        }
        Value::Number(_) => *value = json!(dice.choice([0, 1, 99, i32::MAX])),
        _ => {}
    }
}

/// Whatever opens comes back from a store and an export unchanged, and can be fitted to, ranked with and timed with.
fn use_all(devices: &[Knowledge], file: &Path) {
    let unit = &import(file, FIXTURE).unwrap()[0].records[0].profile;
    assert_eq!(import(file, export(devices)).as_deref(), Some(devices));
    let cache = tempfile::tempdir().unwrap();
    let library = Library { store: Some(Store::new(cache.path())), imported: devices.into() };
    for Knowledge { device, records, .. } in devices {
        let (shelf, learner) =
            (Store::new(cache.path()).shelf(device), Learner::new(device, priors(device.kind), &library));
        for record in records {
            shelf.add(record.clone()).unwrap();
            assert_eq!(shelf.record(&record.key).as_ref(), Some(record));
            let candidates = Vec::from_iter(record.timings.iter().map(|timing| timing.tuning.clone()));
            assert_eq!(learner.rank(unit, candidates).len(), record.timings.len());
            assert!((0.0..f64::MAX).contains(&learner.seconds(unit)));
        }
        assert!(priors(device.kind).and_then(|priors| shelf.refit(priors)).is_none_or(|(_, written)| written.is_ok()));
    }
}

#[test]
fn a_store_of_the_first_version_opens_whole() {
    let cache = tempfile::tempdir().unwrap();
    let [known] = <[_; 1]>::try_from(import(&cache.path().join("tuning.json"), FIXTURE).unwrap()).unwrap();
    // The fixture's own text, under the names that the first version gave it.
    let (text, folder) = (
        serde_json::from_str::<Value>(FIXTURE).unwrap(),
        cache.path().join("tuning-1/f808381727c05667fd2fc366673e07f2"),
    );
    fs::create_dir_all(folder.join("units")).unwrap();
    for part in ["device", "models"] {
        fs::write(folder.join(part).with_extension("json"), text["devices"][0][part].to_string()).unwrap();
    }
    for record in text["devices"][0]["records"].as_array().unwrap() {
        fs::write(folder.join(format!("units/{}.json", record["key"].as_str().unwrap())), record.to_string()).unwrap();
    }
    assert!(known.records.len() == 3 && known.models.is_some());
    assert_eq!(Store::new(cache.path()).contents(), [known]);
}

#[test]
fn timings_from_before_a_knob_was_added_still_refine_the_models() {
    let file = tempfile::tempdir().unwrap();
    let Knowledge { device, records, .. } = import(&file.path().join("tuning.json"), FIXTURE).unwrap().remove(0);
    let mut complete = records.clone();
    for timing in complete.iter_mut().flat_map(|record| &mut record.timings) {
        assert!(timing.tuning.0.iter().all(|(knob, _)| knob != "stacking"));
        timing.tuning.0.push(("stacking".into(), 0));
    }
    let refined = |records| priors(device.kind).unwrap().refined(&device, records).tuner;
    assert_eq!(refined(&records), refined(&complete));
    assert_ne!(refined(&records), refined(&[]));
}

#[test]
fn any_numbers_are_refused_or_usable() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut opened) = (folder.path().join("tuning.json"), 0);
    for seed in 0..60 {
        let mut whole = serde_json::from_str::<Value>(FIXTURE).unwrap();
        scramble(&mut whole["devices"], &mut Rng::with_seed(seed), [30, 100, 300][seed as usize % 3]);
        import(&file, whole.to_string()).inspect(|_| opened += 1).inspect(|devices| use_all(devices, &file));
    }
    assert!(opened >= 15, "{opened}");
}

#[test]
fn a_cut_file_is_refused_and_a_changed_one_is_refused_or_usable() {
    let folder = tempfile::tempdir().unwrap();
    let (file, whole, mut opened) = (folder.path().join("tuning.json"), FIXTURE.trim_end().as_bytes(), 0);
    for seed in 0..200 {
        let dice = &mut Rng::with_seed(seed);
        let (at, mut changed) = (dice.usize(..whole.len()), whole.to_vec());
        assert!(import(&file, &whole[..at]).is_none(), "{at}");
        match dice.u8(..3) {
            0 => changed[at] = dice.u8(..),
            1 => drop(changed.drain(at..whole.len().min(at + dice.usize(1..40)))),
            _ => drop(changed.splice(at..at, TOKENS[dice.usize(..TOKENS.len())].bytes())),
        }
        import(&file, changed).inspect(|_| opened += 1).inspect(|devices| use_all(devices, &file));
    }
    assert!((10..150).contains(&opened), "{opened}");
}
