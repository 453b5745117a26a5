//! Writes one image as a store, with an array for each level.

use super::{TYPES, hints};
use crate::error::{Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, copy_samples};
use crate::streaming::{Cell, Cells};
use crate::write_options::{Pyramid, WriteOptions};
use hcv::Shape;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::fs;
use std::path::Path;
use zarrs::array::codec::ZstdCodec;
use zarrs::array::{BytesToBytesCodecTraits, CodecOptions};

const FLAT_CHUNK: [usize; 3] = [512, 512, 1];
const VOLUME_CHUNK: [usize; 3] = [128, 128, 32];
const ZSTD_LEVEL: i32 = 1;

struct Encoder<'a> {
    picture: &'a Picture,
    layout: Layout,
    options: WriteOptions,
    cells: Cells,
}

pub fn encode(picture: &Picture, options: WriteOptions, folder: &Path) -> Result {
    let layout = picture.pixels.layout();
    let [width, height, depth] = if layout.shape.depth == 1 { FLAT_CHUNK } else { VOLUME_CHUNK };
    let [width, height] = options.tile_side.map_or([width, height], |side| [side; 2]);
    // Wider chunks of a volume have fewer slices.
    let depth = depth.min(VOLUME_CHUNK.iter().product::<usize>().div_ceil(width * height));
    let chunk = [width.min(layout.shape.width), height.min(layout.shape.height), depth.min(layout.shape.depth)];
    Encoder { picture, layout, options, cells: Cells::new(layout, chunk.into(), options.pyramid)? }.write(folder)
}

fn save(folder: &Path, name: &str, content: &Value) -> Result {
    fs::create_dir_all(folder)?;
    Ok(fs::write(folder.join(name), format!("{content:#}\n"))?)
}

impl Encoder<'_> {
    fn write(&self, folder: &Path) -> Result {
        self.cells.stream(&self.picture.pixels, |cell| self.write_chunk(cell, folder), Ok)?;
        for (level, &shape) in self.cells.levels.iter().enumerate() {
            let name = if self.options.is_ngff_0_4 { ".zarray" } else { "zarr.json" };
            save(&folder.join(level.to_string()), name, &self.array(shape))?;
        }
        let mut ome = json!({ "multiscales": [self.multiscale()] });
        if let Some(omero) = hints::omero(self.picture) {
            ome["omero"] = omero;
        }
        if self.options.is_ngff_0_4 {
            ome["multiscales"][0]["version"] = "0.4".into();
            ome[hints::OWN_KEY] = hints::own(self.picture);
            save(folder, ".zattrs", &ome)?;
            return save(folder, ".zgroup", &json!({ "zarr_format": 2 }));
        }
        ome["version"] = "0.5".into();
        let attributes = json!({ "ome": ome, hints::OWN_KEY: hints::own(self.picture) });
        save(folder, "zarr.json", &json!({ "zarr_format": 3, "node_type": "group", "attributes": attributes }))
    }

    /// The values of the axes that the arrays have, in their order.
    fn by_axis<T>(&self, channel: T, [x, y, z]: [T; 3]) -> Vec<T> {
        let (channel, z) = ((self.layout.channels > 1).then_some(channel), (self.layout.shape.depth > 1).then_some(z));
        [channel, z, Some(y), Some(x)].into_iter().flatten().collect()
    }

    fn write_chunk(&self, Cell { level, place, bytes, .. }: Cell, folder: &Path) -> Result {
        // An absent chunk has the fill value.
        if bytes.chunks(4096).all(|part| part.iter().fold(0, |bits, byte| bits | byte) == 0) {
            return Ok(());
        }
        let mut bytes = Cow::Owned(self.in_planes(bytes)?);
        if !self.options.is_uncompressed {
            // With the checksum, a damaged chunk cannot pass for pixels.
            let encoded = ZstdCodec::new(ZSTD_LEVEL, true).encode(bytes, &CodecOptions::default());
            bytes = encoded.map_err(|cause| error!(Invalid, "Zstandard: {cause}"))?;
        }
        let mut path = folder.join(level.to_string());
        path.extend((!self.options.is_ngff_0_4).then_some("c"));
        path.extend(self.by_axis(0, place).iter().map(usize::to_string));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        Ok(fs::write(path, bytes)?)
    }

    /// NGFF has the channels before the axes of space.
    fn in_planes(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if self.layout.channels == 1 {
            return Ok(bytes);
        }
        let (mut planes, size) = (memory::zeroed(bytes.len())?, self.layout.number.size());
        for (channel, plane) in planes.chunks_exact_mut(bytes.len() / self.layout.channels).enumerate() {
            copy_samples(size, &bytes[channel * size..], self.layout.channels, plane, 1);
        }
        Ok(planes)
    }

    fn array(&self, shape: Shape) -> Value {
        let [shape, chunks] = [shape, self.cells.cell]
            .map(|Shape { width, height, depth }| self.by_axis(self.layout.channels, [width, height, depth]));
        let &(number, name, letter) =
            TYPES.iter().find(|row| row.0 == self.layout.number).expect("all types are listed");
        let (endian, mark) = if cfg!(target_endian = "big") { ("big", '>') } else { ("little", '<') };
        let is_compressed = !self.options.is_uncompressed;
        if self.options.is_ngff_0_4 {
            return json!({
                "zarr_format": 2,
                "shape": shape,
                "chunks": chunks,
                "dtype": format!("{}{letter}{}", if number.size() == 1 { '|' } else { mark }, number.size()),
                "compressor": is_compressed.then(|| json!({ "id": "zstd", "level": ZSTD_LEVEL })),
                "filters": null,
                "fill_value": 0,
                "order": "C",
                "dimension_separator": "/",
            });
        }
        let mut codecs = vec![json!({ "name": "bytes", "configuration": { "endian": endian } })];
        let zstd = json!({ "name": "zstd", "configuration": { "level": ZSTD_LEVEL, "checksum": true } });
        codecs.extend(is_compressed.then_some(zstd));
        json!({
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": name,
            "chunk_grid": { "name": "regular", "configuration": { "chunk_shape": chunks } },
            "chunk_key_encoding": { "name": "default", "configuration": { "separator": "/" } },
            "fill_value": 0,
            "codecs": codecs,
            "dimension_names": self.by_axis("c", ["x", "y", "z"]),
        })
    }

    fn multiscale(&self) -> Value {
        let space = |name| match self.picture.spacing {
            Some(_) => json!({ "name": name, "type": "space", "unit": "micrometer" }),
            None => json!({ "name": name, "type": "space" }),
        };
        let [x, y, z] = self.picture.spacing.map_or([1.0; 3], |spacing| spacing.map(|step| step * 1e3));
        let dataset = |level: usize| {
            let factor = 2f64.powi(level as i32);
            // A mean lies at the centre of its pixels, and the nearest one where the first of them does.
            let shift = if self.options.pyramid == Some(Pyramid::Mean) { (factor - 1.0) / 2.0 } else { 0.0 };
            let transformations = json!([
                { "type": "scale", "scale": self.by_axis(1.0, [x * factor, y * factor, z]) },
                { "type": "translation", "translation": self.by_axis(0.0, [x * shift, y * shift, 0.0]) },
            ]);
            json!({ "path": level.to_string(), "coordinateTransformations": transformations })
        };
        json!({
            "axes": self.by_axis(json!({ "name": "c", "type": "channel" }), ["x", "y", "z"].map(space)),
            "datasets": Vec::from_iter((0..self.cells.levels.len()).map(dataset)),
        })
    }
}
