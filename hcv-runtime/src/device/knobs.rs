//! Declares a back end's knobs as a struct, and converts it to and from a [`Tuning`].

use super::tuning::Tuning;
use std::collections::HashSet;
use std::hash::Hash;

/// The type of one knob.
pub(crate) trait KnobValue: Copy {
    fn to_number(self) -> usize;
    fn from_number(number: usize) -> Option<Self>;
}

impl KnobValue for usize {
    fn to_number(self) -> usize {
        self
    }

    fn from_number(number: usize) -> Option<usize> {
        Some(number)
    }
}

impl KnobValue for bool {
    fn to_number(self) -> usize {
        self.into()
    }

    fn from_number(number: usize) -> Option<bool> {
        [false, true].get(number).copied()
    }
}

/// A knob's name and its values, for the tests that try them all.
pub(crate) type NamedValues = (&'static str, Vec<usize>);

/// Declares a struct of knobs, and a struct that lists the values that each may take for some unit.
///
/// A field's name is the knob's name in the store, so it must not change. A knob that older timings lack states the
/// value that they were taken with, as in `stacking: bool = false`.
macro_rules! knobs {
    (
        $(#[$doc:meta])*
        pub struct $knobs:ident in $space:ident {
            $($(#[$field_doc:meta])* $name:ident: $ty:ty $(= $if_absent:expr)?,)+
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $knobs {
            $($(#[$field_doc])* pub $name: $ty,)+
        }

        /// The values of each knob, in rising order.
        pub(crate) struct $space {
            $(pub $name: Vec<$ty>,)+
        }

        impl $knobs {
            pub const NAMES: &[&str] = &[$(stringify!($name)),+];

            /// None if the tuning is for other knobs, or has a value that its knob cannot hold.
            pub fn from_tuning(tuning: &$crate::device::tuning::Tuning) -> Option<$knobs> {
                Some($knobs {
                    $($name: $crate::device::knobs::read(tuning, stringify!($name), None$(.or(Some($if_absent)))?)?,)+
                })
            }
        }

        impl From<$knobs> for $crate::device::tuning::Tuning {
            fn from(knobs: $knobs) -> Self {
                Self(vec![$((stringify!($name).into(), $crate::device::knobs::KnobValue::to_number(knobs.$name))),+])
            }
        }

        impl $space {
            /// Each knob gets its largest value that is at most the wanted one, or else its least.
            pub fn nearest(&self, wanted: $knobs) -> $knobs {
                $knobs { $($name: $crate::device::knobs::nearest(&self.$name, wanted.$name),)+ }
            }

            pub fn named_values(&self) -> Vec<$crate::device::knobs::NamedValues> {
                use $crate::device::knobs::KnobValue;
                vec![$((stringify!($name), self.$name.iter().map(|value| value.to_number()).collect())),+]
            }
        }
    };
}
pub(crate) use knobs;

pub(crate) fn read<T: KnobValue>(tuning: &Tuning, name: &str, if_absent: Option<T>) -> Option<T> {
    tuning.0.iter().find(|(own, _)| own == name).map_or(if_absent, |&(_, number)| T::from_number(number))
}

pub(crate) fn nearest<T: Copy + Ord>(values: &[T], wanted: T) -> T {
    values.iter().copied().rfind(|&value| value <= wanted).unwrap_or(values[0])
}

/// From `least`, up to `most` or the first that covers `extent`.
pub(crate) fn powers_of_two(least: usize, most: usize, extent: usize) -> Vec<usize> {
    let last = extent.next_power_of_two().clamp(least, most);
    (least.ilog2()..=last.ilog2()).map(|power| 1 << power).collect()
}

/// Only `false`, unless the knob could help.
pub(crate) fn off_or_on(could_help: bool) -> Vec<bool> {
    if could_help { vec![false, true] } else { vec![false] }
}

/// The first of each, in order.
pub(crate) fn distinct<K: Copy + Eq + Hash>(all: impl IntoIterator<Item = K>) -> Vec<K> {
    let mut seen = HashSet::new();
    all.into_iter().filter(|knobs| seen.insert(*knobs)).collect()
}

/// Every combination of some knobs' values. The knob that is varied last changes fastest.
pub(crate) struct Combinations<K>(Vec<K>);

impl<K: Copy> Combinations<K> {
    pub fn from(base: K) -> Combinations<K> {
        Combinations(vec![base])
    }

    pub fn vary<V: Copy>(self, values: &[V], set: fn(K, V) -> K) -> Combinations<K> {
        let varied = self.0.into_iter().flat_map(|knobs| values.iter().map(move |&value| set(knobs, value)));
        Combinations(varied.collect())
    }
}

impl<K> IntoIterator for Combinations<K> {
    type Item = K;
    type IntoIter = std::vec::IntoIter<K>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    knobs! {
        pub struct Knobs in Space {
            rows: usize,
            streaming: bool,
            stacking: bool = false,
        }
    }

    fn parse(text: &str) -> Option<Knobs> {
        Knobs::from_tuning(&Tuning::try_from(text.to_owned()).unwrap())
    }

    #[test]
    fn knobs_are_stored_under_their_fields_names() {
        let knobs = Knobs { rows: 16, streaming: false, stacking: true };
        assert_eq!(Tuning::from(knobs).to_string(), "rows=16 streaming=0 stacking=1");
        assert_eq!(parse("stacking=1 rows=16 streaming=0"), Some(knobs));
        assert_eq!(Knobs::NAMES, ["rows", "streaming", "stacking"]);
    }

    #[test]
    fn only_a_knob_that_came_later_may_be_absent() {
        assert_eq!(parse("rows=4 streaming=1"), Some(Knobs { rows: 4, streaming: true, stacking: false }));
        assert_eq!(parse("row=4 streaming=1 stacking=0"), None);
        assert_eq!(parse("rows=4 streaming=1 stacking=2"), None);
    }

    #[test]
    fn wanted_values_are_rounded_down_into_the_space() {
        let space = Space { rows: powers_of_two(4, 64, 20), streaming: off_or_on(false), stacking: off_or_on(true) };
        assert_eq!(space.named_values()[0], ("rows", vec![4, 8, 16, 32]));
        let wanted = Combinations::from(Knobs { rows: 0, streaming: true, stacking: true })
            .vary(&[1, 5, 15, 1000], |knobs, rows| Knobs { rows, ..knobs });
        let found = distinct(wanted.into_iter().map(|knobs| space.nearest(knobs)));
        assert_eq!(found, [4, 8, 32].map(|rows| Knobs { rows, streaming: false, stacking: true }));
    }
}
