//! Reads regions of one array, chunk by chunk.

use super::group::document;
use super::multiscale::{Axes, CHANNEL, TIME};
use super::shards::{self, Shards};
use super::watch::{Watch, changed, last_change};
use super::{MOST_CHUNK_BYTES, TYPES, invalid};
use crate::error::{Result, error};
use crate::planes::Index;
use crate::raster::{Layout, Number, copy_samples};
use crate::regions::Regions;
use hcv::Shape;
use serde_json::{Value, from_value};
use std::array::from_fn;
use std::fs::{DirEntry, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use zarrs::array::{Array, ArrayShardedExt, ArrayToBytesCodecTraits, ChunkShape, CodecChain, CodecOptions};

const MOST_CHUNKS: usize = 1 << 26;

/// One level of an image, with all its time points and channels.
pub struct Chunks {
    /// It has no store, since the files are read here, between the checks for a change.
    array: Array<()>,
    axes: Axes,
    number: Number,
    /// What is decoded at once: a chunk, or one inside a shard.
    chunk: ChunkShape,
    codecs: Arc<CodecChain>,
    shards: Option<Shards>,
    watch: Arc<Watch>,
    /// The file of the metadata and its time, by which an older store that takes this one's name is noticed.
    metadata: (PathBuf, SystemTime),
}

/// The samples of one picture: one channel, or all as those of a colour picture.
pub struct View {
    pub chunks: Arc<Chunks>,
    pub index: Index,
    pub channels: usize,
}

fn product(extents: impl IntoIterator<Item = u64>) -> usize {
    extents.into_iter().fold(1, |product: usize, extent| product.saturating_mul(extent as usize))
}

impl Chunks {
    /// Reads only the metadata of the array at `path`.
    pub fn open(watch: &Arc<Watch>, path: &str, axes: Axes) -> Result<Chunks> {
        let path = path.trim_end_matches('/');
        Chunks::new(watch, path, axes).map_err(|error| error.within(format_args!("the array {path}")))
    }

    fn new(watch: &Arc<Watch>, path: &str, axes: Axes) -> Result<Chunks> {
        let name = ["zarr.json", ".zarray"].map(|name| format!("{path}/{name}"));
        let name = name.iter().find(|name| watch.root.join(name).is_file()).ok_or_else(|| invalid("it is missing"))?;
        let metadata = (watch.root.join(name), last_change(&watch.root.join(name).metadata()?)?);
        let mut stated = document(&watch.root, name)?.unwrap_or_default();
        let number = number(&stated)?;
        // NGFF 0.2 nests its chunks without saying so. They would all count as absent.
        if stated["zarr_format"] == 2 && stated["dimension_separator"].is_null() && is_nested(&watch.root.join(path))? {
            stated["dimension_separator"] = "/".into();
        }
        if stated["zarr_format"] == 3 && stated["chunk_grid"]["name"] != "regular" {
            return Err(error!(Unsupported, "chunks of different shapes are not supported"));
        }
        let parsed = from_value(stated.clone()).map_err(invalid)?;
        let array = Array::new_with_metadata(Arc::new(()), &format!("/{path}"), parsed);
        let array = array.map_err(|cause| error!(Unsupported, "{cause}"))?;
        let (dimensions, named) = (array.dimensionality(), axes.iter().flatten().count());
        if dimensions != named {
            return Err(error!(Invalid, "it has {dimensions} dimensions, and its image has {named} axes"));
        } else if array.shape().contains(&0) {
            return Err(invalid("it has no pixels"));
        }
        let outer = array.chunk_shape(&vec![0; dimensions]).map_err(invalid)?;
        let (chunk, codecs, shards) = match array.subchunk_shape().filter(|_| array.is_exclusively_sharded()) {
            Some(inner) => {
                let sharding = &stated["codecs"][0]["configuration"];
                let shards = Shards::new(sharding, &outer, &inner)?;
                (inner, Arc::new(shards::codecs(&sharding["codecs"])?), Some(shards))
            }
            None => (outer.clone(), array.codecs(), None),
        };
        if product(chunk.iter().map(|extent| extent.get()).chain([number.size() as u64])) > MOST_CHUNK_BYTES {
            return Err(error!(Limit, "a chunk of {chunk:?} is past the limit of {} MiB", MOST_CHUNK_BYTES >> 20));
        }
        let in_picture = product(axes[..3].iter().flatten().map(|&at| array.shape()[at].div_ceil(chunk[at].get())));
        if in_picture.max(product(outer.iter().zip(&chunk).map(|(o, i)| o.get() / i.get()))) > MOST_CHUNKS {
            return Err(error!(Limit, "it is past the limit of {MOST_CHUNKS} chunks in a picture or a shard"));
        }
        Ok(Chunks { array, axes, number, chunk, codecs, shards, watch: watch.clone(), metadata })
    }

    /// Along x, y, z, the channels and the time.
    pub fn extents(&self) -> [usize; 5] {
        self.axes.map(|axis| axis.map_or(1, |at| self.array.shape()[at] as usize))
    }

    fn chunk_extents(&self) -> [usize; 5] {
        self.axes.map(|axis| axis.map_or(1, |at| self.chunk[at].get() as usize))
    }

    /// The samples of the chunk at this place of the grid, or None if it has only the fill value.
    fn decode(&self, place: [usize; 5]) -> Result<Option<Vec<u8>>> {
        let mut indices = vec![0; self.chunk.len()];
        self.axes.iter().zip(place).for_each(|(axis, index)| axis.iter().for_each(|&at| indices[at] = index as u64));
        let key =
            self.array.chunk_key(&self.shards.as_ref().map_or(indices.clone(), |shards| shards.shard_of(&indices)));
        let path = self.watch.root.join(key.as_str());
        let read = || match (self.watch.unchanged(&path)?, &self.shards) {
            (None, _) => Ok(None),
            (Some(found), _) if !found.is_file() => Err(invalid("it is no file")),
            (Some(found), None) => shards::part(&File::open(&path)?, 0, found.len()).map(Some),
            (Some(_), Some(shards)) => shards.chunk(&File::open(&path)?, &indices),
        };
        let decode = || {
            let encoded = read();
            // A change may also be why the read has failed.
            let (file, time) = &self.metadata;
            // The chunks in a folder that was moved here keep their own times.
            let mut below_array = path.ancestors().take_while(|&step| Some(step) != file.parent());
            below_array.try_for_each(|step| self.watch.unchanged(step).map(drop))?;
            if self.watch.unchanged(file)?.and_then(|file| last_change(&file).ok()) != Some(*time) {
                return Err(changed());
            }
            encoded?.map(|encoded| self.decompressed(encoded)).transpose()
        };
        decode().map_err(|error| match self.shards {
            Some(_) => error.within(format_args!("the chunk {indices:?} in the shard {key}")),
            None => error.within(format_args!("the chunk {key}")),
        })
    }

    fn decompressed(&self, encoded: Vec<u8>) -> Result<Vec<u8>> {
        let (array, options) = (&self.array, CodecOptions::default().with_concurrent_target(1));
        let decoded = self.codecs.decode(encoded.into(), &self.chunk, array.data_type(), array.fill_value(), &options);
        let bytes =
            decoded.map_err(|cause| error!(Invalid, "it is damaged: {cause}"))?.into_fixed().map_err(invalid)?;
        if bytes.len() != self.chunk_extents().iter().product::<usize>() * self.number.size() {
            return Err(invalid("it is damaged: it has the wrong length"));
        }
        Ok(bytes.into_owned())
    }
}

fn is_nested(array: &Path) -> Result<bool> {
    let is_chunk = |entry: &DirEntry| entry.file_name().as_encoded_bytes().first().is_some_and(u8::is_ascii_digit);
    Ok(array.read_dir()?.flatten().find(is_chunk).is_some_and(|entry| entry.path().is_dir()))
}

fn number(stated: &Value) -> Result<Number> {
    let name = if stated["zarr_format"] == 2 { &stated["dtype"] } else { &stated["data_type"] };
    let text = name.as_str().unwrap_or_default().trim_start_matches(['<', '>', '|']);
    let known =
        TYPES.iter().find(|(number, name, letter)| text == *name || text == format!("{letter}{}", number.size()));
    known.map(|row| row.0).ok_or_else(|| error!(Unsupported, "samples of the type {name} are not supported"))
}

impl Regions for View {
    fn layout(&self) -> Layout {
        let [width, height, depth, ..] = self.chunks.extents();
        Layout::new([width, height, depth], self.chunks.number, self.channels)
    }

    fn block(&self) -> Option<Shape> {
        let (chunk, whole) = (self.chunks.chunk_extents(), self.chunks.extents());
        Some(from_fn::<_, 3, _>(|axis| chunk[axis].min(whole[axis])).into())
    }

    fn read(&self, [x, y, z]: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let Chunks { array, axes, number, chunk, .. } = &*self.chunks;
        let (size, sides) = (number.size(), self.chunks.chunk_extents());
        let strides = axes.map(|axis| axis.map_or(0, |at| product(chunk[at + 1..].iter().map(|extent| extent.get()))));
        let start = [x, y, z, self.index.channel, self.index.time];
        let extents = [shape.width, shape.height, shape.depth, self.channels, 1];
        let first: [usize; 5] = from_fn(|axis| start[axis] / sides[axis]);
        let counts: [usize; 5] = from_fn(|axis| (start[axis] + extents[axis]).div_ceil(sides[axis]) - first[axis]);
        for at in 0..counts.iter().product() {
            let place = from_fn(|axis| first[axis] + at / counts[..axis].iter().product::<usize>() % counts[axis]);
            let decoded = self.chunks.decode(place)?;
            let (samples, strides) = match &decoded {
                Some(samples) => (&samples[..], strides),
                None => (array.fill_value().as_ne_bytes(), [0; 5]),
            };
            let [xs, ys, zs, channels, _] = from_fn(|axis| {
                let corner = place[axis] * sides[axis];
                start[axis].max(corner)..(start[axis] + extents[axis]).min(corner + sides[axis])
            });
            for (y, z) in zs.flat_map(|z| ys.clone().map(move |y| (y, z))) {
                let pixel = ((z - start[2]) * shape.height + y - start[1]) * shape.width + xs.start - x;
                let row = &mut bytes[pixel * self.channels * size..][..xs.len() * self.channels * size];
                for channel in channels.clone() {
                    let position = [xs.start, y, z, channel, start[TIME]];
                    let from: usize = (0..5).map(|axis| position[axis] % sides[axis] * strides[axis]).sum();
                    let to = &mut row[(channel - start[CHANNEL]) * size..];
                    copy_samples(size, &samples[from * size..], strides[0], to, self.channels);
                }
            }
        }
        Ok(())
    }
}
