//! Echoes and volumes in NumPy's format.

use crate::geometry::Geometry;
use crate::scan::{Reflectivity, Scan};
use crate::{Complex, Result};
use npyz::num_complex::{Complex32, Complex64};
use npyz::{AutoSerialize, NpyFile, Order, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::{BufReader, ErrorKind, Write};
use std::path::Path;

/// Takes `complex64` or `complex128` in either byte order and either layout, with the shape `(rows, columns, steps)` or
/// `(rows * columns, steps)`.
pub fn read_scan(path: &Path, geometry: &Geometry) -> Result<Scan> {
    let echoes = read_echoes(path, geometry).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    Ok(Scan { geometry: geometry.clone(), echoes })
}

fn echo_shape(geometry: &Geometry) -> [usize; 3] {
    let [columns, rows] = geometry.aperture.size();
    [rows, columns, geometry.sweep.steps]
}

fn read_echoes(path: &Path, geometry: &Geometry) -> Result<Vec<Complex>> {
    let file = NpyFile::new(BufReader::new(File::open(path)?));
    let file = file.map_err(|cause| format!("it is not one array as `numpy.save` writes it ({cause})"))?;
    let [rows, columns, steps] = echo_shape(geometry).map(|count| count as u64);
    let (shape, order, kind) = (file.shape().to_vec(), file.order(), file.dtype().descr());
    if shape != [rows, columns, steps] && shape != [rows * columns, steps] {
        return Err(format!(
            "its shape is {shape:?}, and the geometry has {rows} rows, {columns} columns and {steps} steps, in that order"
        )
        .into());
    }
    let count = (rows * columns * steps) as usize;
    let mut echoes = Vec::new();
    hcv::reserve(&mut echoes, count)?;
    let read = match file.try_data::<Complex32>() {
        Ok(mut single) => single.try_for_each(|value| value.map(|value| echoes.push([value.re, value.im]))),
        Err(file) => {
            let mut double =
                file.data::<Complex64>().map_err(|_| format!("it holds {kind}, not complex64 or complex128"))?;
            double.try_for_each(|value| value.map(|value| echoes.push([value.re as f32, value.im as f32])))
        }
    };
    read.map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => "it is cut short".into(),
        _ => cause.to_string(),
    })?;
    if order == Order::Fortran {
        // The stored index has the same digits in the opposite order.
        let digit = |(rest, stored): (u64, u64), size: &u64| (rest / size, stored * size + rest % size);
        let stored = |index: u64| shape.iter().rev().fold((index, 0), digit).1 as usize;
        let mut ordered = Vec::new();
        hcv::reserve(&mut ordered, count)?;
        ordered.extend((0..count as u64).map(|index| echoes[stored(index)]));
        echoes = ordered;
    }
    if let Some(index) = echoes.iter().position(|echo| !echo.iter().all(|part| part.abs() < 1e30)) {
        let (antenna, step) = (index as u64 / steps, index as u64 % steps);
        let (row, column) = (antenna / columns, antenna % columns);
        return Err(format!("the echo at row {row}, column {column}, step {step} is not a number below 1e30").into());
    }
    if echoes.iter().all(|&echo| echo == [0.0; 2]) { Err("every echo is 0".into()) } else { Ok(echoes) }
}

/// Writes `complex64` with the shape `(rows, columns, steps)`.
pub fn write_echoes(out: impl Write, scan: &Scan) -> Result {
    write(out, echo_shape(&scan.geometry), scan.echoes.iter().map(|&[re, im]| Complex32::new(re, im)))
}

/// Writes `float32` with the shape `(z, y, x)`.
pub fn write_volume(out: impl Write, volume: &Reflectivity) -> Result {
    let [width, height, depth] = volume.grid.size;
    write(out, [depth, height, width], volume.voxels.pixels()?.iter().copied())
}

fn write<T: AutoSerialize>(out: impl Write, shape: [usize; 3], values: impl Iterator<Item = T>) -> Result {
    let shape = shape.map(|count| count as u64);
    let mut writer = WriteOptions::<T>::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    writer.extend(values)?;
    Ok(writer.finish()?)
}
