//! Judges the models on whole programs: the sum over their units, with the cuts that each way to choose would take.

use crate::case::Case;
use crate::programs::Group;
use crate::sweeps::{Graph, Subject};
use hcv::__private::learning::{Cutting, Tuning, first_cutting, median};
use hcv_bench::geometric_mean;
use std::collections::HashMap;

/// The seconds of one program.
#[derive(Clone, Copy, Default)]
struct Times {
    naive: f64,
    fixed: f64,
    first_pick: f64,
    top_three: f64,
    genetic: f64,
    best: f64,
    predicted: f64,
}

struct Whole<'a> {
    subject: &'a Subject,
    times: Times,
}

impl Whole<'_> {
    fn new<'a>(graphs: &[&'a Graph], cases: &[Case], fixed: &Tuning) -> Whole<'a> {
        let subject = &graphs[0].subject;
        let own = cases.iter().filter(|case| case.sweep.subject == *subject);
        let by_key = HashMap::<_, _>::from_iter(own.map(|case| (&case.sweep.record.key, case)));
        let sum = |cutting: &Cutting, seconds: &dyn Fn(&Case) -> f64| -> f64 {
            cutting.keys.iter().map(|key| by_key.get(key).map_or(f64::INFINITY, |case| seconds(case))).sum()
        };
        let total = |cutting: &Cutting, pick: &dyn Fn(&Case) -> usize| {
            cutting.small_measured + sum(cutting, &|case| case.seconds(pick(case)))
        };
        let mut times = Times::default();
        for Graph { stages, cuttings, .. } in graphs {
            let predicted =
                Vec::from_iter(cuttings.iter().map(|own| own.small_predicted + sum(own, &|case| case.predicted)));
            let by_rule = &cuttings[0];
            let first = if by_rule.keys.is_empty() { 0 } else { first_cutting(&subject.device, *stages, &predicted) };
            let searched = |own: &Cutting| own.small_measured + sum(own, &|case| case.timings[case.best()].seconds);
            let best = cuttings.iter().min_by(|a, b| searched(a).total_cmp(&searched(b))).unwrap_or(by_rule);
            times.naive += total(by_rule, &|case| case.naive());
            times.fixed += total(by_rule, &|case| case.nearest(fixed));
            times.first_pick += total(&cuttings[first], &|case| case.ranked[0]);
            times.top_three += total(&cuttings[first], &|case| case.fastest(case.ranked.iter().copied().take(3)));
            times.best += total(best, &|case| case.best());
            times.predicted += predicted[first];
            if subject.group == Group::Applications {
                times.genetic += by_rule.small_measured + sum(by_rule, &|case| case.evolved(24));
            }
        }
        Whole { subject, times }
    }

    fn first_share(&self) -> f64 {
        self.times.best / self.times.first_pick
    }

    fn ratio(&self) -> f64 {
        self.times.predicted / self.times.first_pick
    }

    /// How many times too long or too short the prediction is.
    fn factor(&self) -> f64 {
        self.ratio().max(1.0 / self.ratio())
    }
}

fn print_row(label: &str, wholes: &[&Whole]) {
    let share =
        |of: fn(&Times) -> f64| 100.0 * geometric_mean(wholes.iter().map(|own| own.times.best / of(&own.times)));
    let shares =
        [share(|own| own.naive), share(|own| own.fixed), share(|own| own.first_pick), share(|own| own.top_three)];
    let worst = 100.0 * wholes.iter().map(|own| own.first_share()).fold(f64::INFINITY, f64::min);
    let error = 100.0 * median(wholes.iter().map(|own| (own.ratio() - 1.0).abs())).unwrap_or(f64::NAN);
    let factor = wholes.iter().map(|own| own.factor()).fold(1.0, f64::max);
    let shares = shares.map(|share| format!("{share:10.1}%")).concat();
    println!("  {label:24}{:5}{shares}{worst:10.1}%{error:10.0}%{factor:10.1}x", wholes.len());
}

/// `graphs` and `cases` are those of one device. Programs are listed if they are below that share or off by that factor.
pub fn print(graphs: &[&Graph], cases: &[Case], fixed: &Tuning, [share, factor]: [f64; 2]) {
    let mut wholes =
        Vec::from_iter(graphs.chunk_by(|a, b| a.subject == b.subject).map(|own| Whole::new(own, cases, fixed)));
    // A program with no tuned unit says nothing of the models.
    wholes
        .retain(|own| own.times.first_pick.is_finite() && cases.iter().any(|case| case.sweep.subject == *own.subject));
    if wholes.is_empty() {
        return;
    }
    let columns = ["naive", "fixed", "first pick", "top three", "worst", "time error", "worst"];
    println!("  {:29}{}", "programs", columns.map(|column| format!("{column:>11}")).concat());
    for group in wholes.chunk_by(|a, b| a.subject.group == b.subject.group) {
        print_row(&format!("{:?}", group[0].subject.group).to_lowercase(), &Vec::from_iter(group));
    }
    print_row("all", &Vec::from_iter(&wholes));
    for whole @ Whole { subject, times } in &wholes {
        if subject.group == Group::Applications || whole.first_share() < share || whole.factor() > factor {
            let [naive, first, genetic, best, predicted] =
                [times.naive, times.first_pick, times.genetic, times.best, times.predicted]
                    .map(|seconds| 1e3 * seconds);
            let genetic = if genetic > 0.0 { format!(", genetic {genetic:.3}") } else { String::new() };
            let name = &subject.program;
            println!(
                "  {name}, ms: naive {naive:.3}, first pick {first:.3}{genetic}, best {best:.3}, predicted {predicted:.3}"
            );
        }
    }
}
