//! Geometries and echoes, as users save them and damaged.

use crate::reference::Scanner;
use crate::{ECHOES, GEOMETRY_1};
use bodyscan::geometry::Geometry;
use bodyscan::{Complex, Result, npy};

fn read(bytes: &[u8]) -> Result<Vec<Complex>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    Ok(npy::read_scan(file.path(), &Geometry::parse(GEOMETRY_1)?)?.echoes)
}

#[test]
fn every_complex_type_and_layout_gives_the_same_echoes() {
    let expected = Scanner::new(GEOMETRY_1).echoes(&[[0.015, -0.005, 0.235]]);
    for bytes in [
        ECHOES,
        include_bytes!("../fixtures/single-flat.npy"),
        include_bytes!("../fixtures/big-endian-fortran.npy"),
        include_bytes!("../fixtures/version-3-flat-fortran.npy"),
    ] {
        let found = read(bytes).unwrap();
        assert_eq!(found.len(), expected.len());
        assert!(found.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn unusable_echoes_are_named() {
    let (header, values) = ECHOES.split_at(128);
    let transposed = String::from_utf8_lossy(&header[10..]).replace("(3, 4, 8)", "(4, 3, 8)");
    for (bytes, cause) in [
        (Vec::new(), "numpy.save"),
        (b"PK\x03\x04 as from numpy.savez".into(), "numpy.save"),
        (include_bytes!("../fixtures/real.npy").into(), "it holds '<f4', not complex64"),
        ([&header[..10], transposed.as_bytes(), values].concat(), "[4, 3, 8], and the geometry has 3 rows"),
        (ECHOES[..1000].into(), "cut short"),
        ([&ECHOES[..ECHOES.len() - 8], &f64::NAN.to_le_bytes()].concat(), "row 2, column 3, step 7"),
        ([header, &[0; 1536]].concat(), "every echo is 0"),
    ] {
        let message = read(&bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_header_is_refused_or_changes_nothing() {
    let (dice, sound) = (&mut fastrand::Rng::with_seed(1), read(ECHOES).unwrap());
    for _ in 0..200 {
        let mut bytes = ECHOES.to_vec();
        // The header's length comes before these, and another length only moves the start of the values.
        bytes[dice.usize(10..80)] = dice.u8(..);
        assert!(read(&bytes).ok().is_none_or(|echoes| echoes == sound), "{}", bytes[..128].escape_ascii());
    }
}

#[test]
fn a_geometry_from_a_windows_editor_or_from_simulate_is_the_same() {
    let geometry = Geometry::parse(GEOMETRY_1).unwrap();
    for text in [format!("\u{feff}{}", GEOMETRY_1.replace('\n', "\r\n")), toml::to_string(&geometry).unwrap()] {
        assert_eq!(Geometry::parse(&text).unwrap(), geometry);
    }
}

#[test]
fn unusable_geometries_are_named() {
    for (old, new, cause) in [
        ("version = 1", "version = 2\nlens = 1", "it has version 2"),
        ("version = 1", "", "missing field `version`"),
        ("pitch", "pich", "unknown field `pich`"),
        ("planar", "spherical", "expected `planar` or `cylindrical`"),
        ("stop_ghz = 16", "stop_ghz = 16e9", "at most 1000 GHz"),
        ("stop_ghz = 16", "stop_ghz = 10", "must rise"),
        ("steps = 8", "steps = 1", "2 to 4096 steps"),
        ("rows = 3", "rows = 0", "at least one column and one row"),
        ("rows = 3", "rows = 9000000000000", "antennas are over the limit"),
        ("[-0.06, 0.06]", "[nan, 0.06]", "NaN is not within"),
        ("[0.2, 0.28]", "[0.28, 0.2]", "z must be [least, greatest]"),
        ("[0.2, 0.28]", "[0, 0.28]", "an antenna is in the volume"),
        ("[0.2, 0.28]", "[0.2, 40]", "past the limit at these frequencies"),
        ("pitch = 0.01", "pitch = 0", "the pitch must be above 0"),
        ("pitch = 0.01", "pitch = 0.00001", "voxels are over the limit"),
    ] {
        let message = Geometry::parse(&GEOMETRY_1.replace(old, new)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
