//! winit's events, boiled down to the few that the samples use.

use std::num::NonZeroU32;

use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

/// One thing that the user did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// A key that types this character, in lower case.
    Key(char),
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// The mouse moved this many pixels right and down, with its left button held.
    Drag([f32; 2]),
}

pub(super) struct Events {
    pub(super) inputs: Vec<Input>,
    pub(super) size: [NonZeroU32; 2],
    pub(super) closed: bool,
    pub(super) wants_saving: bool,
    cursor: Option<[f32; 2]>,
    dragging: bool,
}

impl Events {
    pub(super) fn new(size: PhysicalSize<u32>) -> Self {
        let size = non_zero(size).unwrap_or([NonZeroU32::MIN; 2]);
        let inputs = Vec::new();
        Self { inputs, size, closed: false, wants_saving: false, cursor: None, dragging: false }
    }

    fn press(&mut self, event: &KeyEvent) {
        let input = match &event.logical_key {
            Key::Named(NamedKey::Escape) => return self.closed = true,
            Key::Named(NamedKey::ArrowUp) => Input::Up,
            Key::Named(NamedKey::ArrowDown) => Input::Down,
            Key::Named(NamedKey::ArrowLeft) => Input::Left,
            Key::Named(NamedKey::ArrowRight) => Input::Right,
            key => match key.to_text().and_then(|text| text.chars().next()) {
                Some(character) => Input::Key(character.to_ascii_lowercase()),
                None => return,
            },
        };
        match input {
            // Letters and the space bar are switches, which would flicker while they are held.
            Input::Key(' ' | 'a'..='z') if event.repeat => {}
            Input::Key('s') => self.wants_saving = true,
            _ => self.inputs.push(input),
        }
    }
}

impl ApplicationHandler for Events {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.closed = true,
            // Some systems give a minimised window a size of 0.
            WindowEvent::Resized(size) => self.size = non_zero(size).unwrap_or(self.size),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() =>
            {
                self.press(&event);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                self.dragging = state.is_pressed();
            }
            WindowEvent::CursorMoved { position, .. } => {
                let [x, y]: [f32; 2] = position.into();
                let before = self.cursor.replace([x, y]).filter(|_| self.dragging);
                self.inputs.extend(before.map(|from| Input::Drag([x - from[0], y - from[1]])));
            }
            _ => {}
        }
    }
}

fn non_zero(size: PhysicalSize<u32>) -> Option<[NonZeroU32; 2]> {
    Some([NonZeroU32::new(size.width)?, NonZeroU32::new(size.height)?])
}
