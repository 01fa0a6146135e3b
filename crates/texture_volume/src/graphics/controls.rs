//! What the window's keys and the mouse change.

use std::f32::consts::{FRAC_PI_2, TAU};

use display::window::Input;

pub(super) const KEYS: [(&str, &str); 4] = [
    ("drag", "turn the cube"),
    ("a", "the animation, on or off"),
    ("down up", "cut a slice away, or put it back"),
    ("x y z", "the axis to cut along"),
];

const RADIANS_A_PIXEL: f32 = 0.008;
const RADIANS_A_SECOND: f32 = 0.4;

pub(super) struct Controls {
    size: [usize; 3],
    /// Around the upright axis, and up from the level.
    pub(super) angles: [f32; 2],
    /// The texels of each axis that are not cut away.
    pub(super) kept: [usize; 3],
    axis: usize,
    moves: bool,
}

impl Controls {
    pub(super) fn new(size: [usize; 3]) -> Self {
        Self { size, angles: [-0.9, 0.5], kept: size, axis: 2, moves: true }
    }

    pub(super) fn apply(&mut self, input: Input) {
        let (length, kept) = (self.size[self.axis], &mut self.kept[self.axis]);
        // A held key gets through any volume in a few seconds.
        let step = length.div_ceil(128);
        match input {
            Input::Key('a' | ' ') => self.moves ^= true,
            Input::Key(axis @ 'x'..='z') => self.axis = axis as usize - 'x' as usize,
            Input::Down => *kept = kept.saturating_sub(step).max(1),
            Input::Up => *kept = length.min(*kept + step),
            Input::Drag(pixels) => self.turn(pixels.map(|length| length * RADIANS_A_PIXEL)),
            _ => {}
        }
    }

    pub(super) fn advance(&mut self, seconds: f32) {
        if self.moves {
            self.turn([-seconds * RADIANS_A_SECOND, 0.0]);
        }
    }

    pub(super) fn describe(&self) -> String {
        let ([width, height, depth], [x, y, z]) = (self.size, self.kept);
        let (axis, paused) = (['x', 'y', 'z'][self.axis], if self.moves { "" } else { ", paused" });
        format!("{x}x{y}x{z} of {width}x{height}x{depth}, cutting {axis}{paused}")
    }

    fn turn(&mut self, [around, up]: [f32; 2]) {
        let [old_around, old_up] = self.angles;
        self.angles = [(old_around + around) % TAU, (old_up + up).clamp(-FRAC_PI_2, FRAC_PI_2)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_leaves_at_least_one_slice_and_at_most_all() {
        let mut controls = Controls::new([1000, 5, 3]);
        let inputs = [[Input::Down; 4], [Input::Key('x'), Input::Down, Input::Key('y'), Input::Up]];
        inputs.as_flattened().iter().for_each(|&input| controls.apply(input));
        assert_eq!(controls.kept, [992, 5, 1]);
    }
}
