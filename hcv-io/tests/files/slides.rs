//! TIFF by region: tiles, pyramids, damage, and files that are larger than memory.

use crate::regions::assert_regions_match;
use crate::stacks::planes;
use crate::support::*;
use crate::tiff::pages;
use hcv_io::{ErrorKind, Index, Picture, Pixels};
use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::{TempDir, tempdir};
use tiff::tags::Tag;

const SIZE: [usize; 2] = [37, 21];
const TILE: usize = 16;

/// A file of one page with these strips or tiles, of which an empty one is left out. Later tags replace earlier ones.
fn page(chunks: &[Vec<u8>], tags: &[(Tag, &[u32])], description: &str) -> Vec<u8> {
    let mut file = b"II*\0\0\0\0\0".to_vec();
    let mut append = |bytes: &[u8]| {
        file.extend(bytes);
        (file.len() - bytes.len()) as u32
    };
    let starts = Vec::from_iter(chunks.iter().map(|chunk| if chunk.is_empty() { 0 } else { append(chunk) }));
    let lengths = Vec::from_iter(chunks.iter().map(|chunk| chunk.len() as u32));
    let usual: [(Tag, &[u32]); 5] = [
        (Tag::ImageWidth, &[SIZE[0] as u32]),
        (Tag::ImageLength, &[SIZE[1] as u32]),
        (Tag::BitsPerSample, &[16]),
        (Tag::StripOffsets, &starts),
        (Tag::StripByteCounts, &lengths),
    ];
    let text = [270 | 2 << 16, description.len() as u32 + 5, append(&[description.as_bytes(), &[0; 5]].concat())];
    let mut entries = std::collections::BTreeMap::from([(270, text)]);
    for &(tag, values) in usual.iter().chain(tags) {
        let field = if let [one] = values { *one } else { append(&words(values)) };
        entries.insert(tag.to_u16(), [u32::from(tag.to_u16()) | 4 << 16, values.len() as u32, field]);
    }
    let first = append(&(entries.len() as u16).to_le_bytes());
    append(&words(&Vec::from_iter(entries.into_values().flatten().chain([0]))));
    file[4..8].copy_from_slice(&first.to_le_bytes());
    file
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn sample(x: usize, y: usize, channel: usize) -> u16 {
    (x + 100 * y + 10_000 * channel) as u16
}

/// The chunks of `size` with the `channels` of [`sample`]. Each sample may be its difference from the one before.
fn chunks([width, height]: [usize; 2], channels: &[usize], is_predicted: bool) -> Vec<Vec<u8>> {
    let chunk = |left: usize, top: usize| {
        let mut bytes = Vec::new();
        for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            let before = |channel| if is_predicted && x > left { sample(x - 1, y, channel) } else { 0 };
            bytes.extend(channels.iter().flat_map(|&channel| (sample(x, y, channel) - before(channel)).to_le_bytes()));
        }
        bytes
    };
    let rows = (0..SIZE[1]).step_by(height);
    rows.flat_map(|top| (0..SIZE[0]).step_by(width).map(move |left| chunk(left, top))).collect()
}

fn deflated(chunks: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let deflate = |chunk: Vec<u8>| {
        let mut bytes = Vec::new();
        flate2::read::ZlibEncoder::new(&chunk[..], Default::default()).read_to_end(&mut bytes).unwrap();
        bytes
    };
    chunks.into_iter().map(deflate).collect()
}

const TILED: [(Tag, &[u32]); 2] = [(Tag::TileWidth, &[TILE as u32]), (Tag::TileLength, &[TILE as u32])];
const DEFLATED: (Tag, &[u32]) = (Tag::Compression, &[8]);

fn saved(content: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("slide.tif");
    fs::write(&path, content).unwrap();
    (folder, path)
}

fn crop(picture: &Picture, origin: [usize; 3], shape: [usize; 2]) -> Result<Vec<f32>, hcv_io::Error> {
    Ok(picture.to_gray_f32()?.crop(origin, shape).into_vec()?)
}

#[test]
fn every_way_to_store_a_page_gives_its_regions() {
    let expected: Picture = hcv::Image::from_fn(SIZE, |x, y, _| [0, 1, 2].map(|c| sample(x, y, c))).into();
    let strips = [(Tag::RowsPerStrip, &[4][..])];
    for (size, grid) in [([TILE; 2], &TILED[..]), ([SIZE[0], 4], &strips), (SIZE, &[])] {
        for [is_planar, is_predicted, is_deflated] in (0..8).map(|bits| [1, 2, 4].map(|bit| bits & bit != 0)) {
            let groups: &[&[usize]] = if is_planar { &[&[0], &[1], &[2]] } else { &[&[0, 1, 2]] };
            let plain = groups.iter().flat_map(|channels| chunks(size, channels, is_predicted)).collect();
            let tags: [(Tag, &[u32]); 4] = [
                (Tag::SamplesPerPixel, &[3]),
                (Tag::PlanarConfiguration, &[1 + u32::from(is_planar)]),
                (Tag::Predictor, &[1 + u32::from(is_predicted)]),
                (Tag::Compression, &[1 + 7 * u32::from(is_deflated)]),
            ];
            let stored = if is_deflated { deflated(plain) } else { plain };
            let file = |colours| {
                saved(&page(&stored, &[grid, &tags, &[(Tag::PhotometricInterpretation, colours)]].concat(), ""))
            };
            let (rgb, bands) = (file(&[2]), file(&[1]));
            assert_regions_match(&hcv_io::open(&rgb.1).unwrap(), &expected, &format!("{grid:?} {tags:?}"));
            let band = hcv_io::open_at(&bands.1, Index::new(0, 0, 2)).unwrap();
            assert_eq!(crop(&band, [15, 17, 0], [2, 1]).unwrap(), [21_715.0, 21_716.0]);
            assert_eq!(gray(&hcv_io::read_all(&bands.1).unwrap()[1])[SIZE[0] + 2], 10_102.0);
        }
    }
}

#[test]
fn a_turned_page_gives_its_regions() {
    for code in 1..=8 {
        let turn = [(Tag::Orientation, &[code][..]), DEFLATED];
        let (_folder, path) = saved(&page(&deflated(chunks([TILE; 2], &[0], false)), &[TILED, turn].concat(), ""));
        let read = hcv_io::read(&path).unwrap();
        let first = [0, 36, 2036, 2000, 0, 2000, 2036, 36][code as usize - 1];
        assert_eq!(gray(&read)[0], first as f32);
        assert_regions_match(&hcv_io::open(&path).unwrap(), &read, &code.to_string());
    }
}

#[test]
fn one_of_many_bands_is_read_in_runs_of_rows() {
    let bands = Vec::from_iter(0..500);
    let stored = chunks([TILE; 2], &bands, false);
    let deflated = deflated(stored.clone());
    for (tiles, compression, turn) in [(&stored, 1, 1), (&deflated, 8, 1), (&deflated, 8, 5)] {
        let tags =
            [(Tag::SamplesPerPixel, &[500][..]), (Tag::Compression, &[compression]), (Tag::Orientation, &[turn])];
        let (_folder, path) = saved(&page(tiles, &[&TILED[..], &tags].concat(), ""));
        let size = if turn == 5 { [SIZE[1], SIZE[0]] } else { SIZE };
        let expected = hcv::Image::from_fn(size, |x, y, _| if turn == 5 { sample(y, x, 3) } else { sample(x, y, 3) });
        assert_same(&hcv_io::read_nth(&path, 3).unwrap().pixels, &expected.into());
        let region = crop(&hcv_io::open_nth(&path, 3).unwrap(), [15, 15, 0], [2, 2]).unwrap();
        assert_eq!([region[0], region[3]], [31_515.0, 31_616.0]);
    }
}

#[test]
fn tiled_pages_that_are_no_levels_are_pictures() {
    let file = |sides: &[u32]| {
        let mut file = std::io::Cursor::new(Vec::new());
        let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
        for &side in sides {
            let mut page = encoder.image_directory().unwrap();
            let start = page.write_data(&[7u8; 256][..]).unwrap() as u32;
            let size = [(Tag::ImageWidth, side), (Tag::ImageLength, side), (Tag::BitsPerSample, 8)];
            let tile =
                [(Tag::TileWidth, 16), (Tag::TileLength, 16), (Tag::TileOffsets, start), (Tag::TileByteCounts, 256)];
            size.into_iter().chain(tile).for_each(|(tag, value)| page.write_tag(tag, value).unwrap());
            page.finish().unwrap();
        }
        file.into_inner()
    };
    let widths = |sides| {
        let pictures = read_bytes_by(hcv_io::read_all, &file(sides)).unwrap();
        Vec::from_iter(pictures.iter().map(|picture| picture.pixels.shape().width))
    };
    assert_eq!(widths(&[16, 8, 4]), [16]);
    assert_eq!(widths(&[16, 8, 8, 8]), [16, 8, 8, 8]);
    assert_refused(read_bytes(&file(&[16, 8, 8, 8])), ErrorKind::Several, "4 TIFF pages");
}

#[test]
fn a_copied_aperio_description_gives_no_spacing() {
    let spacing = |size: &str| {
        let description = format!("Aperio Image Library\r\n200x100 [0,16 {size}] (16x16)|MPP = 0.5");
        read_bytes(&page(&chunks(SIZE, &[0], false), &[], &description)).unwrap().spacing
    };
    assert_near(&spacing("37x21").unwrap(), &[5e-4; 3]);
    assert_eq!(spacing("148x84"), None);
    // The resolution is 4 and 1 per centimetre.
    let measured = pages(&[&[1, 2]], "Aperio\n2x1|MPP = 0.5", &[(Tag::ResolutionUnit, &[3])]);
    assert_near(&read_bytes(&measured).unwrap().spacing.unwrap()[..2], &[2.5, 10.0]);
}

#[test]
fn a_tile_with_a_place_and_no_length_is_damaged() {
    let lengths = [(Tag::StripByteCounts, &[512, 0, 512, 512, 512, 512][..])];
    let file = page(&chunks([TILE; 2], &[0], false), &[&TILED[..], &lengths].concat(), "");
    assert_refused(read_bytes(&file), ErrorKind::Invalid, "tile 1 at (16, 0)");
}

#[test]
fn a_tile_that_is_left_out_is_zero() {
    let mut tiles = chunks([TILE; 2], &[0], false);
    tiles[1].clear();
    tiles[5].clear();
    let (_folder, path) = saved(&page(&tiles, &TILED, ""));
    assert_eq!(crop(&hcv_io::open(path).unwrap(), [15, 15, 0], [2, 2]).unwrap(), [1515.0, 0.0, 1615.0, 1616.0]);
    let no_data = u32::from_le_bytes(*b"9\0\0\0");
    let filled = read_bytes(&page(&tiles, &[&TILED[..], &[(Tag::GdalNodata, &[no_data])]].concat(), "")).unwrap();
    assert_eq!(gray(&filled)[15..17], [15.0, 9.0]);
    // Such a strip has samples, but no known length.
    let strip = page(&chunks(SIZE, &[0], false), &[(Tag::StripByteCounts, &[0])], "");
    assert_refused(read_bytes(&strip), ErrorKind::Invalid, "strip 0");
}

#[test]
fn a_damaged_tile_is_named_and_spares_the_others() {
    let mut tiles = deflated(chunks([TILE; 2], &[0], false));
    tiles[4][20] ^= 0x55;
    let (folder, path) = saved(&page(&tiles, &[&TILED[..], &[DEFLATED]].concat(), ""));
    let slide = hcv_io::open(&path).unwrap();
    assert_eq!(crop(&slide, [34, 2, 0], [2, 1]).unwrap(), [234.0, 235.0]);
    let words = "slide.tif: tile 4 at (16, 16): its Deflate data is damaged";
    assert_refused(crop(&slide, [15, 15, 0], [2, 2]), ErrorKind::Invalid, words);
    assert_refused(hcv_io::read(&path), ErrorKind::Invalid, words);
    let output = folder.path().join("out.tif");
    assert_refused(hcv_io::write(&output, slide.to_gray_f32().unwrap()), ErrorKind::Invalid, words);
    assert!(!output.exists());
}

#[test]
fn limits_are_refused_from_the_header() {
    let side = |side: u32| [(Tag::ImageWidth, side), (Tag::ImageLength, side)];
    let tile = |side: u32| [(Tag::TileWidth, side), (Tag::TileLength, side)];
    for (tags, words) in [
        ([side(50_000), tile(32_768)], "tile of 32768x32768 of u16 is past the limit of 1 GiB"),
        ([side(1_000_000), tile(16)], "tiles in a page are past the limit"),
        ([side(2_000_000), tile(4096)], "2^40 pixels"),
        ([side(50_000), [(Tag::Compression, 8); 2]], "strip of 50000x50000 of u16 is past the limit of 4 GiB"),
    ] {
        let tags = Vec::from_iter(tags.as_flattened().iter().map(|(tag, value)| (*tag, std::slice::from_ref(value))));
        assert_refused(read_bytes_by(hcv_io::open, &page(&[vec![0; 2]], &tags, "")), ErrorKind::Limit, words);
    }
}

/// Makes the file `length` long without storing it, and puts one sample of 77 at `place`.
fn with_hole(path: &Path, length: u64, place: u64) {
    let mut file = fs::File::options().write(true).open(path).unwrap();
    file.set_len(length).unwrap();
    file.seek(SeekFrom::Start(place)).and_then(|_| file.write_all(&77u16.to_le_bytes())).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_stack_past_4_gib_gives_a_frame_or_a_region() {
    const FRAME: u64 = 2 * 256 * 256;
    let tags: [(Tag, &[u32]); 4] = [
        (Tag::ImageWidth, &[256]),
        (Tag::ImageLength, &[256]),
        (Tag::StripOffsets, &[1000]),
        (Tag::StripByteCounts, &[FRAME as u32]),
    ];
    let stack = |axis: &str| {
        let (folder, path) = saved(&page(&[], &tags, &format!("ImageJ=1\nimages=40000\n{axis}=40000\n")));
        with_hole(&path, 1000 + 40_000 * FRAME, 1000 + 39_000 * FRAME + 2 * 257);
        (folder, path)
    };
    let (recording, volume) = (stack("frames"), stack("slices"));
    let frame = hcv_io::read_nth(&recording.1, 39_000).unwrap();
    assert_eq!((frame.index.time, crop(&frame, [0, 1, 0], [2, 1]).unwrap()), (39_000, vec![0.0, 77.0]));
    assert_refused(hcv_io::read(&volume.1), ErrorKind::Limit, "4 GiB");
    assert_eq!(crop(&hcv_io::open(&volume.1).unwrap(), [0, 1, 39_000], [2, 1]).unwrap(), [0.0, 77.0]);
}

#[cfg(all(target_os = "linux", feature = "nifti"))]
#[test]
fn a_nifti_volume_past_4_gib_gives_a_region() {
    let mut header = encoded("a.nii", ramp([1, 1, 1], |_| 0u16));
    header[42..48].copy_from_slice([2000u16; 3].map(u16::to_le_bytes).as_flattened());
    let (_folder, path) = saved(&header);
    with_hole(&path, 352 + 2 * 8_000_000_000, 352 + 2 * (1999 * 4_000_000 + 2001));
    assert_eq!(crop(&hcv_io::open(&path).unwrap(), [0, 1, 1999], [2, 1]).unwrap(), [0.0, 77.0]);
}

/// The pyramids of `compare/slide_cases.py` have red that grows to the right, and green that grows downwards.
#[track_caller]
fn assert_ramps(picture: &Picture) {
    let Pixels::Rgb8(image) = &picture.pixels else { panic!("{picture:?}") };
    let shape = image.shape();
    let ramp = |place: usize, side: usize| 40.0 + 160.0 * (place as f64 + 0.5) / side as f64;
    // JPEG rings where libvips pads its tiles with other colours, so only the mean error is small.
    let (pixels, mut errors) = (image.pixels().unwrap(), [0.0; 3]);
    for (place, pixel) in pixels.iter().enumerate() {
        let expected = [ramp(place % shape.width, shape.width), ramp(place / shape.width, shape.height), 90.0];
        (0..3).for_each(|i| errors[i] += (f64::from(pixel[i]) - expected[i]).abs() / pixels.len() as f64);
    }
    assert!(errors.iter().all(|&error| error < 8.0), "{errors:?} in {shape}");
}

#[test]
fn scanners_levels_are_told_from_their_thumbnails_and_labels() {
    let slide = hcv_io::open(case("aperio.svs")).unwrap();
    assert_eq!(slide.levels(), [[90, 50].into(), [22, 12].into()]);
    let small = slide.level(1).unwrap();
    assert_near(&[slide.spacing.unwrap(), small.spacing.unwrap()].concat(), &[5e-4, 5e-4, 5e-4, 2e-3, 2e-3, 5e-4]);
    [&slide, &small].into_iter().for_each(assert_ramps);

    let slide = hcv_io::open(case("vips_pyramid.tif")).unwrap();
    assert_eq!(slide.levels(), [[90, 50].into(), [45, 25].into(), [22, 12].into()]);
    (0..3).for_each(|level| assert_ramps(&slide.level(level).unwrap()));
    assert_eq!(slide.with_pixels(slide.pixels.clone()).levels().len(), 1);
}

#[test]
fn jpeg_2000_tiles_are_decoded_in_either_colours() {
    for name in ["jpeg_2000_rgb.tif", "jpeg_2000_ycbcr.tif"] {
        assert_ramps(&hcv_io::open(case(name)).unwrap());
        let mut content = fs::read(case(name)).unwrap();
        // Under the usual code of JPEG 2000, only the stream tells whether it undoes YCbCr itself.
        for (tag, value) in [(Tag::Compression, 34712u16), (Tag::PhotometricInterpretation, 6)] {
            let entry = words(&[u32::from(tag.to_u16()) | 3 << 16, 1]);
            let place = content.windows(8).position(|bytes| bytes == entry).unwrap();
            content[place + 8..][..2].copy_from_slice(&value.to_le_bytes());
        }
        assert_ramps(&read_bytes(&content).unwrap());
        let first = content.windows(4).position(|start| start == b"\xff\x4f\xff\x51").unwrap();
        content[first + 4..][..40].fill(0);
        assert_refused(read_bytes(&content), ErrorKind::Invalid, "tile 0 at (0, 0)");
    }
}

#[test]
fn each_channel_has_its_levels_and_each_level_its_grid() {
    let mut channel = hcv_io::open_at(case("pyramid.ome.tif"), Index::new(0, 0, 1)).unwrap();
    assert_eq!(channel.levels(), [[35, 21, 2].into(), [18, 11, 2].into(), [9, 6, 2].into()]);
    channel.orientation =
        Some(hcv_io::Orientation::new([0.0; 3], [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]));
    for smallest in [channel.level(2).unwrap(), channel.level(1).unwrap().level(1).unwrap()] {
        assert_near(&smallest.spacing.unwrap(), &[0.002, 0.001, 0.002]);
        assert_near(&smallest.orientation.unwrap().origin, &[-0.00075, 0.000375, 0.0]);
        assert_eq!(planes(&[smallest]), [([0, 0, 1], vec![210, 211])]);
    }
}

#[test]
fn a_stated_depth_is_checked_when_an_opened_picture_is_shown() {
    let ome = r#"<OME><Pixels DimensionOrder="XYZCT" SignificantBits="12"/></OME>"#;
    for (white, shown) in [(4095u16, 255), (8224, 32)] {
        let file = pages(&[&white.to_ne_bytes()], ome, &[(Tag::ImageWidth, &[1]), (Tag::BitsPerSample, &[16])]);
        let (_folder, path) = saved(&file);
        assert_eq!(hcv_io::open(path).unwrap().to_gray8().unwrap().pixels().unwrap(), [shown]);
    }
}
