//! The store's files, with random numbers in them and damaged at random.

use crate::learn::learner::{Learner, TimingSources};
use crate::learn::record::Savings;
use crate::learn::store::{DeviceData, Store, export, read_export};
use crate::plan::priors;
use fastrand::Rng;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// The first version of the format wrote it, and it must always open.
const FIXTURE: &str = include_str!("../../learn/tuning-1.json");
const TOKENS: [&str; 12] = ["-", "0", "e308", "e-320", "e999", "null", "\"", "[", "{", "}", ",", "../"];

fn import(file: &Path, bytes: impl AsRef<[u8]>) -> Option<Vec<DeviceData>> {
    fs::write(file, bytes).unwrap();
    read_export(file).inspect_err(|error| assert!(error.to_string().contains("tuning.json"), "{error}")).ok()
}

/// Replaces about one number in `rarity`, often with an extreme one.
fn scramble(value: &mut Value, rng: &mut Rng, rarity: usize) {
    let any = Some(f64::from_bits(rng.u64(..))).filter(|any| any.is_finite()).unwrap_or(0.5);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| scramble(item, rng, rarity)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scramble(field, rng, rarity)),
        Value::Number(_) if rng.usize(..rarity) > 0 => {}
        Value::Number(number) if number.is_f64() => {
            *value = json!(rng.choice([any, 0.0, -1.0, f64::MAX, rng.clone().f64()]))
        }
        Value::Number(_) => *value = json!(rng.choice([0, 1, 99, i32::MAX])),
        _ => {}
    }
}

/// Whatever opens comes back from a store and an export unchanged, and can be fitted to, ranked with and timed with.
fn use_all(devices: &[DeviceData], file: &Path) {
    let unit = &import(file, FIXTURE).unwrap()[0].records[0].profile;
    assert_eq!(import(file, export(devices)).as_deref(), Some(devices));
    let cache = tempfile::tempdir().unwrap();
    let timing_sources =
        TimingSources { store: Some(Store::new(cache.path())), imported: devices.into(), ..TimingSources::default() };
    for DeviceData { device, records, .. } in devices {
        let device_store = Store::new(cache.path()).device_store(device);
        let learner = Learner::new(device, priors(device.kind), &timing_sources);
        for record in records {
            device_store.add([record.clone()]).unwrap();
            assert_eq!(device_store.record(&record.key).as_ref(), Some(record));
            let candidates = Vec::from_iter(record.timings.iter().map(|timing| timing.tuning.clone()));
            assert_eq!(learner.rank(unit, candidates).len(), record.timings.len());
            assert!((0.0..f64::MAX).contains(&learner.seconds(unit, 1.0)));
        }
        assert!(
            priors(device.kind)
                .and_then(|priors| device_store.refit(priors))
                .is_none_or(|(_, written)| written.is_ok())
        );
    }
}

#[test]
fn a_store_of_the_first_version_opens_whole() {
    let cache = tempfile::tempdir().unwrap();
    let [known] = <[_; 1]>::try_from(import(&cache.path().join("tuning.json"), FIXTURE).unwrap()).unwrap();
    // The fixture's own text, under the names that the first version gave it.
    let text = serde_json::from_str::<Value>(FIXTURE).unwrap();
    let folder = cache.path().join("tuning-1/f808381727c05667fd2fc366673e07f2");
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
    let DeviceData { device, records, .. } = import(&file.path().join("tuning.json"), FIXTURE).unwrap().remove(0);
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
fn first_runs_and_savings_of_the_first_version_open_whole() {
    let cache = tempfile::tempdir().unwrap();
    let DeviceData { device, records, .. } = import(&cache.path().join("tuning.json"), FIXTURE).unwrap().remove(0);
    let (store, key) = (Store::new(cache.path()).device_store(&device), &records[0].key);
    let mut record = serde_json::from_str::<Value>(FIXTURE).unwrap()["devices"][0]["records"][0].take();
    record["timings"] = json!([]);
    record["first_runs"] = json!([{ "tuning": "strip=512", "seconds": 0.25 }]);
    let savings = json!({ "seconds": 1.5, "were_built": true, "repaid_start": false });
    for (part, text) in [("first-runs", record), ("savings", savings)] {
        let folder = cache.path().join("tuning-1/f808381727c05667fd2fc366673e07f2").join(part);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(key).with_extension("json"), text.to_string()).unwrap();
    }
    assert_eq!(store.record(key).unwrap().first_runs[0].seconds, 0.25);
    assert_eq!(store.savings(key), Some(Savings { seconds: 1.5, were_built: true, repaid_start: false }));
}

#[test]
fn any_numbers_are_refused_or_usable() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tuning.json");
    let mut opened = 0;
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
    let file = folder.path().join("tuning.json");
    let whole = FIXTURE.trim_end().as_bytes();
    let mut opened = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let at = rng.usize(..whole.len());
        let mut changed = whole.to_vec();
        assert!(import(&file, &whole[..at]).is_none(), "{at}");
        match rng.u8(..3) {
            0 => changed[at] = rng.u8(..),
            1 => drop(changed.drain(at..whole.len().min(at + rng.usize(1..40)))),
            _ => drop(changed.splice(at..at, TOKENS[rng.usize(..TOKENS.len())].bytes())),
        }
        import(&file, changed).inspect(|_| opened += 1).inspect(|devices| use_all(devices, &file));
    }
    assert!((10..150).contains(&opened), "{opened}");
}
