//! The kernels of a unit as one short line.

/// Fewer repeats are spelt out.
const FEWEST_COUNTED: usize = 3;

/// Joins the names with `+`. A run that a host's loop repeats is given once, as in `zero + 49 x (weigh + add)`.
pub fn joined(mut names: &[impl AsRef<str> + PartialEq]) -> String {
    let mut terms = Vec::new();
    while let [first, rest @ ..] = names {
        let repeats = |length: usize| names.chunks(length).take_while(|&run| run == &names[..length]).count();
        let mut runs = (1..=names.len() / FEWEST_COUNTED).map(|length| (length, repeats(length)));
        let Some((length, count)) = runs.find(|&(_, count)| count >= FEWEST_COUNTED) else {
            terms.push(first.as_ref().to_owned());
            names = rest;
            continue;
        };
        let run = joined(&names[..length]);
        terms.push(if length == 1 { format!("{count} x {run}") } else { format!("{count} x ({run})") });
        names = &names[length * count..];
    }
    terms.join(" + ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_repeats_is_counted() {
        let line = |names: &str| joined(&Vec::from_iter(names.split(' ')));
        assert_eq!(line("a b c b c b c d"), "a + 3 x (b + c) + d");
        assert_eq!(line("a a a a b b"), "4 x a + b + b");
    }
}
