use hcv_macros::helper;

use super::constants::*;

#[helper]
pub fn asin_f32(x: f32) -> f32 {
    let angle = asin_folded_f32(x.abs());
    let angle = if x.abs() > 0.5 { angle.mul_add(-2.0, HALF_PI_F32) } else { angle };
    angle.copysign(x)
}

#[helper]
pub fn acos_f32(x: f32) -> f32 {
    let angle = asin_folded_f32(x.abs()).copysign(x);
    if x.abs() > 0.5 { angle.mul_add(2.0, if x < 0.0 { PI_F32 } else { 0.0 }) } else { HALF_PI_F32 - angle }
}

#[helper]
pub fn atan_f32(x: f32) -> f32 {
    let steep = x.abs() > 1.0;
    let angle = atan_reduced_f32(if steep { 1.0 / x.abs() } else { x.abs() });
    let angle = if steep { HALF_PI_F32 - angle } else { angle };
    angle.copysign(x)
}

#[helper]
pub fn atan2_f32(y: f32, x: f32) -> f32 {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise > run;
    let (smaller, larger) = if steep { (run, rise) } else { (rise, run) };
    // Two zeros or two infinities have no quotient.
    let tie = if run == 0.0 { 0.0 } else { 1.0 };
    let angle = atan_reduced_f32(if rise == run { tie } else { smaller / larger });
    let angle = if steep { HALF_PI_F32 - angle } else { angle };
    let angle = if (x.to_bits() as i32) < 0 { PI_F32 - angle } else { angle };
    angle.copysign(y)
}

/// asin x for 0 <= x <= 1/2, and above that asin √((1 - x) / 2), which is half of acos x.
#[helper]
fn asin_folded_f32(x: f32) -> f32 {
    let z = if x > 0.5 { x.mul_add(-0.5, 0.5) } else { x * x };
    let s = if x > 0.5 { z.sqrt() } else { x };
    // (asin s - s) / s³ in z = s², on s <= 1/2.
    let p = z.mul_add(0.042_211_797, 0.024_152_093);
    let p = p.mul_add(z, 0.045_476_04);
    let p = p.mul_add(z, 0.074_952_52);
    let p = p.mul_add(z, 0.166_667_54);
    p.mul_add(s * z, s)
}

/// atan t on 0 <= t <= 1. It gives exactly the rounded π/4 at 1.
#[helper]
fn atan_reduced_f32(t: f32) -> f32 {
    let z = t * t;
    // (atan t - t) / t³ in z.
    let p = z.mul_add(0.002_859_436_7, -0.016_139_61);
    let p = p.mul_add(z, 0.042_869_04);
    let p = p.mul_add(z, -0.075_257_04);
    let p = p.mul_add(z, 0.106_548_22);
    let p = p.mul_add(z, -0.142_085_55);
    let p = p.mul_add(z, 0.199_935_11);
    let p = p.mul_add(z, -0.333_331_44);
    p.mul_add(t * z, t)
}

#[helper]
pub fn asin_f64(x: f64) -> f64 {
    let angle = asin_folded_f64(x.abs());
    let angle = if x.abs() > 0.5 { angle.mul_add(-2.0, HALF_PI_F64) } else { angle };
    angle.copysign(x)
}

#[helper]
pub fn acos_f64(x: f64) -> f64 {
    let angle = asin_folded_f64(x.abs()).copysign(x);
    if x.abs() > 0.5 { angle.mul_add(2.0, if x < 0.0 { PI_F64 } else { 0.0 }) } else { HALF_PI_F64 - angle }
}

#[helper]
pub fn atan_f64(x: f64) -> f64 {
    let steep = x.abs() > 1.0;
    let angle = atan_reduced_f64(if steep { 1.0 / x.abs() } else { x.abs() });
    let angle = if steep { HALF_PI_F64 - angle } else { angle };
    angle.copysign(x)
}

#[helper]
pub fn atan2_f64(y: f64, x: f64) -> f64 {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise > run;
    let (smaller, larger) = if steep { (run, rise) } else { (rise, run) };
    // Two zeros or two infinities have no quotient.
    let tie = if run == 0.0 { 0.0 } else { 1.0 };
    let angle = atan_reduced_f64(if rise == run { tie } else { smaller / larger });
    let angle = if steep { HALF_PI_F64 - angle } else { angle };
    let angle = if (x.to_bits() as i64) < 0 { PI_F64 - angle } else { angle };
    angle.copysign(y)
}

/// asin x for 0 <= x <= 1/2, and above that asin √((1 - x) / 2), which is half of acos x.
#[helper]
fn asin_folded_f64(x: f64) -> f64 {
    let z = if x > 0.5 { x.mul_add(-0.5, 0.5) } else { x * x };
    let s = if x > 0.5 { z.sqrt() } else { x };
    // (asin s - s) / s³ in z = s², on s <= 1/2.
    let p = z.mul_add(0.031_958_621_434_357_654, -0.016_293_546_904_501_72);
    let p = p.mul_add(z, 0.019_573_552_579_115_57);
    let p = p.mul_add(z, 0.006_510_990_108_348_976);
    let p = p.mul_add(z, 0.012_173_245_656_469_576);
    let p = p.mul_add(z, 0.013_884_603_956_988_44);
    let p = p.mul_add(z, 0.017_359_770_507_438_158);
    let p = p.mul_add(z, 0.022_371_753_566_944_18);
    let p = p.mul_add(z, 0.030_381_959_329_186_37);
    let p = p.mul_add(z, 0.044_642_856_823_542_86);
    let p = p.mul_add(z, 0.075_000_000_003_429_48);
    let p = p.mul_add(z, 0.166_666_666_666_653_83);
    p.mul_add(s * z, s)
}

/// atan t on 0 <= t <= 1. It gives exactly the rounded π/4 at 1.
#[helper]
fn atan_reduced_f64(t: f64) -> f64 {
    let z = t * t;
    // (atan t - t) / t³ in z.
    let p = z.mul_add(1.286_016_319_635_169_2e-5, -1.486_001_174_701_040_4e-4);
    let p = p.mul_add(z, 8.152_660_986_987_574e-4);
    let p = p.mul_add(z, -0.002_840_537_807_747_426_4);
    let p = p.mul_add(z, 0.007_112_381_803_982_559);
    let p = p.mul_add(z, -0.013_784_684_105_994_276);
    let p = p.mul_add(z, 0.021_864_907_614_112_333);
    let p = p.mul_add(z, -0.029_808_702_626_742_935);
    let p = p.mul_add(z, 0.036_583_428_209_913_94);
    let p = p.mul_add(z, -0.042_163_826_657_237_655);
    let p = p.mul_add(z, 0.047_212_834_303_720_15);
    let p = p.mul_add(z, -0.052_532_206_904_733_85);
    let p = p.mul_add(z, 0.058_804_626_837_892_21);
    let p = p.mul_add(z, -0.066_663_933_988_089_85);
    let p = p.mul_add(z, 0.076_922_785_689_890_29);
    let p = p.mul_add(z, -0.090_909_068_970_188_41);
    let p = p.mul_add(z, 0.111_111_110_011_912_98);
    let p = p.mul_add(z, -0.142_857_142_823_818_15);
    let p = p.mul_add(z, 0.199_999_999_999_481_87);
    let p = p.mul_add(z, -0.333_333_333_333_330_5);
    p.mul_add(t * z, t)
}
