//! The outcome of a sample's check.

use rayon::prelude::*;

use super::Picture;
use crate::compare::{Comparison, compare_exact};
use crate::shape::Shape;
use crate::{Image, Texel};

/// A difference picture past this many pixels would take longer than the run.
const LARGEST_DIFFERENCE_PICTURE: usize = 1 << 26;

/// Whether a result is right, and where it first goes wrong.
#[derive(Debug, Default)]
#[must_use]
pub struct Verdict {
    pub(super) checked: usize,
    pub(super) mismatches: usize,
    pub(super) failure: Option<String>,
    pub(super) difference: Option<Picture>,
}

impl Verdict {
    /// Every texel must be `==` to the expected one. For a failure, the harness saves a picture of
    /// the differences in the temporary folder.
    pub fn exact<T: Texel, S: Shape>(expected: &Image<T, S>, actual: &Image<T, S>) -> Self {
        Self::by(expected, actual, compare_exact)
    }

    /// Like [`exact`](Self::exact), by any of the [comparisons](crate::compare).
    pub fn by<T: Texel, S: Shape>(
        expected: &Image<T, S>,
        actual: &Image<T, S>,
        compare: impl Fn(&[T], &[T]) -> Comparison + Sync,
    ) -> Self {
        let size = expected.size();
        if size != actual.size() {
            let failure = format!("expected a size of {size:?}, got {:?}", actual.size());
            return Self { failure: Some(failure), ..Self::default() };
        }
        let (expected, actual) = (expected.texels(), actual.texels());
        // Nearly every check finds nothing, so find that out on all cores first.
        let pieces = expected.par_chunks(1 << 16).zip(actual.par_chunks(1 << 16));
        if pieces.map(|(a, b)| compare(a, b)).all(|piece| piece.passed() && piece.mismatches() == 0)
        {
            return Self { checked: expected.len(), ..Self::default() };
        }
        let mut verdict = Self::of(&compare(expected, actual), |i| position::<S>(i, size));
        if !verdict.passed() && expected.len() <= LARGEST_DIFFERENCE_PICTURE {
            let mark = |(a, b)| if a == b { [0, 0, 0, 255] } else { [255; 4] };
            let (pixels, width) =
                (expected.iter().zip(actual).map(mark).collect(), size.as_ref()[0]);
            let size = [width, expected.len() / width];
            verdict.difference = Some(Picture { size, pixels, icc_profile: None });
        }
        verdict
    }

    /// The texels at some positions must be `==` to the expected ones.
    pub fn sampled<T: Texel, S: Shape>(expected: &[(S::Size, T)], actual: &Image<T, S>) -> Self {
        let pair = |&(position, texel): &(S::Size, T)| Some((texel, actual.get(position)?));
        let Some((wanted, found)): Option<(Vec<T>, Vec<T>)> = expected.iter().map(pair).collect()
        else {
            let failure = format!("a size of {:?} lacks texels that are expected", actual.size());
            return Self { failure: Some(failure), ..Self::default() };
        };
        Self::of(&compare_exact(&wanted, &found), |index| expected[index].0)
    }

    /// No check was made, and the report says so.
    pub fn unchecked() -> Self {
        Self::default()
    }

    /// Whether nothing was found wrong.
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }

    /// How many texels were checked.
    pub fn checked(&self) -> usize {
        self.checked
    }

    /// How many of them were wrong.
    pub fn mismatches(&self) -> usize {
        self.mismatches
    }

    fn of<P: std::fmt::Debug>(comparison: &Comparison, position_of: impl Fn(usize) -> P) -> Self {
        let (checked, mismatches) = (comparison.checked(), comparison.mismatches());
        let failure = comparison.first_mismatch().filter(|_| !comparison.passed()).map(|first| {
            let (place, expected, actual) =
                (position_of(first.index), &first.expected, &first.actual);
            let largest =
                comparison.largest_error().map(|e| format!("; largest error {}", e as f32));
            format!(
                "{mismatches} wrong, first at {place:?}: expected {expected}, got {actual}{}",
                largest.unwrap_or_default()
            )
        });
        Self { checked, mismatches, failure, difference: None }
    }
}

fn position<S: Shape>(mut index: usize, size: S::Size) -> S::Size {
    let mut position = size;
    for length in position.as_mut() {
        (*length, index) = (index % *length, index / *length);
    }
    position
}
