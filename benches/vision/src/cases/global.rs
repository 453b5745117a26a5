use super::{Case, case};
use hcv_vision::*;

pub fn cases() -> Vec<Case> {
    vec![
        case("histogram", |i| histogram(&i.gray)),
        case("histogram_u16", |i| histogram(&i.deep)),
        case("histogram_between", |i| histogram_between(&i.float, 64, 0.0..=1.0)),
        case("otsu", |i| otsu(&i.gray)),
        case("otsu_u16", |i| otsu(&i.deep)),
        case("otsu_f32", |i| otsu(&i.float)),
        case("equalize", |i| equalize(&i.gray)),
        case("clahe", |i| clahe(&i.gray, [8, 8], 2.0)),
        case("clahe_u16", |i| clahe(&i.deep, [8, 8], 40.0)),
        case("statistics_min", |i| statistics(&i.float).min),
        case("statistics_max", |i| statistics(&i.float).max),
        case("statistics_mean", |i| statistics(&i.float).mean),
        case("statistics_deviation", |i| statistics(&i.float).deviation),
        case("integral", |i| integral::<i32, _>(&i.gray)),
        case("integral_volume", |i| integral::<f64, _>(&i.volume)),
        case("project_min", |i| project_min(&i.gray, Axis::X)),
        case("project_max", |i| project_max(&i.volume, Axis::Z)),
        case("project_sum", |i| project_sum::<i32, _>(&i.gray, Axis::Y)),
        case("project_mean", |i| project_mean(&i.volume, Axis::Y)),
    ]
}
