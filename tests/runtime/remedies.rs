//! The programs that each driver is given. NVIDIA's go to clang, since most machines have no driver to build them.

use super::case::Case;
use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, opencl};
use super::driver_failures::flaky_driver;
use super::plain::BORDERS;
use super::{child, lines, pipelines::*};
use hcv::prelude::*;
use hcv_tests::flaky;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A piece of the C of each remedy in `every_remedy`.
const NVIDIAS: [&str; 11] = [
    "DISGUISED_ELEMENT(CONSTANT",
    "PINNED_ELEMENT(bins",
    "(float)SHRT_MIN",
    "> 0 ? convert_uint_sat_rtz(",
    "(extended_to_long(",
    "(without_sign(",
    "saturating_add_int(",
    "KEEP_BRANCH;",
    "veiled_int(short_",
    "= bits_of(",
    "= byte_of(",
];
const POCLS: [&str; 1] = ["= ROUNDED(floor"];

#[map]
fn every_remedy(v: u8) -> i64 {
    const LEVELS: [f32; 3] = [-300.5, 0.0, 7.25];
    let mut bins = [1, 2, 3];
    bins[v as usize % 3] += v as i32;
    let level = LEVELS[v as usize % 3];
    let short = level as i16;
    let chosen = if v > 9 { level.abs().floor().to_bits() } else { level as u32 };
    bins[0].saturating_add(short as i32) as i64 + chosen as i64
}

fn remedied_case() -> Case {
    let input = Image::from_fn([64, 16], |x, _, _| x as u8);
    let expected = Image::from_fn([64, 16], |x, _, _| every_remedy(x as u8));
    Case::new(input, expected, every_remedy::apply)
}

/// Runs `check` in a process whose driver has this platform's name. It builds nothing, but keeps each source in the
/// folder that `check` is given.
fn on_platform(platform: &str, check: impl FnOnce(&Path)) {
    if child::role().is_none() {
        let cache = tempfile::tempdir().unwrap();
        let variables = [("OPENCL_DYLIB_PATH", &*flaky_driver()), ("HCV_CACHE_DIR", cache.path().to_str().unwrap())];
        return opencl().into_iter().for_each(|_| child::run("posing", &variables));
    }
    let folder = tempfile::tempdir().unwrap();
    flaky::pose_as(platform, folder.path());
    flaky::fail(0..u64::MAX, flaky::BUILD_FAILURE);
    check(folder.path());
}

/// The one program that is written for this case, which stays in the folder.
fn source(folder: &Path, case: &Case, memory: usize) -> String {
    let before = files(folder);
    let tile = [("tile_x", 4), ("tile_y", 1), ("tile_z", 1), ("group", 32), ("across", 4)];
    let settings = [&tile[..], &[("memory", memory), ("local_bins", memory % 2)]].concat();
    case.fail_as(&opencl().unwrap(), FUSED, &settings);
    let new = Vec::from_iter(files(folder).into_iter().filter(|file| !before.contains(file)));
    let [file] = &new[..] else { panic!("{} programs were written", new.len()) };
    std::fs::read_to_string(file).unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn assert_gets_only(platform: &str, own: &[&str]) {
    on_platform(platform, |folder| {
        let source = source(folder, &remedied_case(), REGISTERS);
        let found = Vec::from_iter(NVIDIAS.into_iter().chain(POCLS).filter(|piece| source.contains(piece)));
        assert_eq!(found, own, "{source}");
        assert_eq!(source.contains("NVIDIA") || source.contains("__NV_"), own == NVIDIAS, "{source}");
        assert_eq!(source.contains("PoCL") || source.contains("POCL_"), own == POCLS, "{source}");
    });
}

#[test]
fn nvidia_gets_only_its_own() {
    assert_gets_only("NVIDIA CUDA", &NVIDIAS);
}

#[test]
fn pocl_gets_only_its_own() {
    assert_gets_only("Portable Computing Language", &POCLS);
}

#[test]
fn another_driver_gets_plain_c() {
    assert_gets_only("rusticl", &[]);
}

/// Distributions may install clang only under a name with its version.
fn clang() -> Option<String> {
    let names = ["clang".to_owned()].into_iter().chain((15..=30).map(|version| format!("clang-{version}")));
    names.into_iter().find(|name| Command::new(name).arg("--version").output().is_ok())
}

/// Leaves a `.s` file of PTX beside each source.
fn compile_for_nvidia(clang: &str, folder: &Path) {
    let mut command = Command::new(clang);
    command.args(["-x", "cl", "-cl-std=CL1.2", "-D__NV_CL_C_VERSION=120", "--target=nvptx64-nvidia-nvcl"]);
    // clang knows only the reserved spelling of this keyword in OpenCL.
    command.arg("-Dasm=__asm__");
    let output = command.args(["-O1", "-S", "-w"]).args(files(folder)).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn write_every_form(folder: &Path) {
    let shape = Shape::from([67, 35, 1]);
    let images = [several_outputs, pyramid, colour].into_iter().zip(BORDERS.into_iter().rev());
    let images = images.map(|(pipeline, border)| pipeline(shape, border));
    for case in images.chain([thinned_volume([17, 9, 5].into(), Border::Wrap)]) {
        let [global, registers, local] = [GLOBAL, REGISTERS, LOCAL].map(|memory| source(folder, &case, memory));
        assert!(global != registers && registers.contains("tile0_") && local.contains("free_scratch"), "{local}");
    }
    source(folder, &open_radius(shape, Border::Constant(1.0)), LOCAL);
    for pipeline in [float_sum, tuple_combine, integer_sum, by_key] {
        for memory in [GLOBAL, REGISTERS] {
            assert!(source(folder, &pipeline(shape, Border::Mirror), memory).contains("void finish("));
        }
    }
    for axis in [0, 1] {
        for case in lines::cases([37, 35, 1], axis, Border::Clamp) {
            assert!(source(folder, &case, GLOBAL).contains("ways"));
        }
    }
    source(folder, &remedied_case(), REGISTERS);
}

#[test]
fn clang_compiles_nvidias_forms() {
    let Some(clang) = clang() else { return hcv_tests::skip("compiling NVIDIA's forms", &"clang is not installed") };
    on_platform("NVIDIA CUDA", |folder| {
        write_every_form(folder);
        compile_for_nvidia(&clang, folder);
        let outputs = files(folder).into_iter().filter(|file| file.extension() == Some("s".as_ref()));
        let ptx = String::from_iter(outputs.map(|file| std::fs::read_to_string(file).unwrap()));
        // Only the parts behind NVIDIA's macro have this assembly.
        for assembly in ["prmt.b32", "mul.wide.u32 wide"] {
            assert!(ptx.contains(assembly), "no `{assembly}`");
        }
    });
}
