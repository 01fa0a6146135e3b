//! What the window's keys change.

use display::window::Input;

use crate::settings::{LARGEST_RADIUS, Settings};

pub(super) const KEYS: [(&str, &str); 6] = [
    ("space", "the blur, on or off"),
    ("a", "the animation, on or off"),
    ("+ -", "the radius"),
    ("left right", "the threshold"),
    ("up down", "the highlight"),
    ("b", "before and after, side by side"),
];

pub(super) struct Controls {
    pub(super) settings: Settings,
    pub(super) blurs: bool,
    pub(super) moves: bool,
    splits: bool,
}

impl Controls {
    pub(super) fn new(settings: Settings) -> Self {
        Self { settings, blurs: true, moves: true, splits: false }
    }

    pub(super) fn apply(&mut self, input: Input) {
        let Settings { radius, threshold, highlight, .. } = &mut self.settings;
        // Rounding keeps many steps from drifting off the values that the flags can give.
        let step =
            |value: f32, by: f32, most| (((value + by) * 100.0).round() / 100.0).clamp(0.0, most);
        match input {
            Input::Key(' ') => self.blurs ^= true,
            Input::Key('a') => self.moves ^= true,
            Input::Key('b') => self.splits ^= true,
            // On many keyboards, = is + without the shift.
            Input::Key('+' | '=') => *radius = LARGEST_RADIUS.min(*radius + 1),
            Input::Key('-') => *radius = radius.saturating_sub(1),
            Input::Left => *threshold = step(*threshold, -0.02, 1.0),
            Input::Right => *threshold = step(*threshold, 0.02, 1.0),
            Input::Down => *highlight = step(*highlight, -0.5, 16.0),
            Input::Up => *highlight = step(*highlight, 0.5, 16.0),
            _ => {}
        }
    }

    /// How much of the width, from the left, shows the scene with no blur.
    pub(super) fn split(&self) -> f32 {
        match (self.blurs, self.splits) {
            (false, _) => 1.0,
            (true, true) => 0.5,
            (true, false) => 0.0,
        }
    }

    pub(super) fn describe(&self, [width, height]: [usize; 2], compiling: bool) -> String {
        let Settings { radius, threshold, highlight, .. } = self.settings;
        let mut text = format!(
            "{width}x{height}, radius {radius}, threshold {threshold}, highlight {highlight}"
        );
        let states = [
            (!self.blurs, ", blur off"),
            (self.splits, ", split"),
            (!self.moves, ", paused"),
            (compiling, ", compiling"),
        ];
        text.extend(states.into_iter().filter_map(|(holds, words)| holds.then_some(words)));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::TexelType;

    #[test]
    fn held_keys_stop_at_the_limits_of_the_flags() {
        let start = Settings { radius: 8, threshold: 0.8, highlight: 4.0, texel: TexelType::U8 };
        let mut controls = Controls::new(start);
        let mut press = |inputs: [Input; 3], times| {
            inputs.repeat(times).into_iter().for_each(|input| controls.apply(input));
            let Settings { radius, threshold, highlight, .. } = controls.settings;
            (radius, threshold, highlight)
        };
        let more = [Input::Key('+'), Input::Right, Input::Up];
        let less = [Input::Key('-'), Input::Left, Input::Down];
        assert_eq!(press(more, 300), (256, 1.0, 16.0));
        assert_eq!(press(less, 300), (0, 0.0, 0.0));
        assert_eq!(press(more, 15), (15, 0.3, 7.5));
    }
}
