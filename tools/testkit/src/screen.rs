//! A sample's window on an X server of its own, with real keys and a real mouse.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use image::{Rgba, RgbaImage};
use tempfile::TempDir;

use crate::Outcome;

const PATIENCE: Duration = Duration::from_secs(60);

/// Ends with the test, however that ends.
#[derive(Debug)]
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An `Xvfb` with no window manager, so a window lies in its top left corner.
#[derive(Debug)]
pub struct Screen {
    display: String,
    _server: Process,
    folder: TempDir,
}

impl Screen {
    /// Starts the server.
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -screen 0 800x700x24 -nolisten tcp -noreset -fbdir".split(' '));
        // It complains of each display number that is taken, on its way to a free one.
        command.arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        if let Some(keyboards) = env::var_os("XKB_CONFIG_ROOT") {
            command.arg("-xkbdir").arg(keyboards);
        }
        let mut server = Process(command.spawn().expect("Xvfb should be installed"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
        let display = format!(":{}", number.expect("Xvfb should start").unwrap());
        Self { display, _server: server, folder }
    }

    /// Runs `command` here until it ends by itself.
    #[track_caller]
    pub fn run(&self, mut command: Command) -> Outcome {
        command.env("DISPLAY", &self.display);
        Outcome::of(command)
    }

    /// Starts `command`, waits for its first frame, and gives its window the keyboard.
    #[track_caller]
    pub fn open(&self, mut command: Command) -> Window<'_> {
        let [out, err] =
            ["out", "err"].map(|n| fs::File::create(self.folder.path().join(n)).unwrap());
        let child = command.env("DISPLAY", &self.display).stdout(out).stderr(err).spawn().unwrap();
        let mut window = Window { screen: self, process: Process(child), id: String::new() };
        window.id = window.wait_for("a window", || self.xdotool("search --onlyvisible --name [|]"));
        window.command("windowfocus --sync");
        window
    }

    fn xdotool(&self, arguments: &str) -> Option<String> {
        let mut command = Command::new("xdotool");
        command.args(arguments.split_whitespace()).env("DISPLAY", &self.display);
        let output = command.output().expect("xdotool should be installed");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// The server keeps its screen in an XWD file: a header, a palette, and then the rows.
    fn top_left(&self, (width, height): (u32, u32)) -> RgbaImage {
        let file = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (start, row_bytes) = (field(0) + 12 * field(19), field(12));
        RgbaImage::from_fn(width, height, |x, y| {
            let pixel = &file[(start + y * row_bytes + 4 * x) as usize..];
            Rgba([pixel[2], pixel[1], pixel[0], 255])
        })
    }
}

/// A running sample.
#[derive(Debug)]
pub struct Window<'a> {
    screen: &'a Screen,
    process: Process,
    id: String,
}

impl Window<'_> {
    /// Gives `xdotool` a line, such as `key space plus` or `mousedown 1`.
    #[track_caller]
    pub fn input(&self, line: &str) -> &Self {
        assert!(self.screen.xdotool(line).is_some(), "xdotool {line} failed");
        self
    }

    /// Gives `xdotool` a command that takes this window, such as `windowunmap`.
    #[track_caller]
    pub fn command(&self, command: &str) -> &Self {
        self.input(&format!("{command} {}", self.id))
    }

    /// Changes its size, as a drag of its corner would.
    #[track_caller]
    pub fn resize(&self, [width, height]: [usize; 2]) -> &Self {
        self.input(&format!("windowsize {} {width} {height}", self.id))
    }

    /// Waits until the title holds `part`.
    #[track_caller]
    pub fn titled(&self, part: &str) -> &Self {
        self.wait_for(&format!("{part:?} in the title"), || {
            self.title().contains(part).then_some(self)
        })
    }

    /// Presses `s`, and gives the picture that `sample` then saves as `name`.
    #[track_caller]
    pub fn save(&self, sample: &crate::Sample, name: &str) -> RgbaImage {
        self.input("key s");
        self.wait_for(name, || {
            self.screen.log("err").contains(&format!("saved {name}")).then_some(())
        });
        sample.open(name)
    }

    /// Waits until the screen shows `picture`.
    #[track_caller]
    pub fn shows(&self, picture: &RgbaImage) -> &Self {
        let is_shown = || self.screen.top_left(picture.dimensions()) == *picture;
        self.wait_for("the picture on the screen", || is_shown().then_some(self))
    }

    /// Presses Esc, and waits for the end.
    #[track_caller]
    pub fn close(mut self) -> Outcome {
        self.input("key Escape");
        let status = poll(|| self.process.0.try_wait().unwrap());
        let [stdout, stderr] = ["out", "err"].map(|name| self.screen.log(name));
        let code = status.and_then(|status| status.code());
        Outcome {
            code: code.unwrap_or_else(|| panic!("it hung or crashed:\n{stderr}")),
            stdout,
            stderr,
        }
    }

    fn title(&self) -> String {
        self.screen.xdotool(&format!("getwindowname {}", self.id)).unwrap_or_default()
    }

    #[track_caller]
    fn wait_for<T>(&self, what: &str, look: impl FnMut() -> Option<T>) -> T {
        let Some(found) = poll(look) else {
            panic!("waited in vain for {what}, at {:?}:\n{}", self.title(), self.screen.log("err"))
        };
        found
    }
}

fn poll<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(found) = look() {
            return Some(found);
        }
        thread::sleep(Duration::from_millis(30));
    }
    None
}
