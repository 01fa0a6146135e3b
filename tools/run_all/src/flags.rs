//! The flags. The samples judge most values, so that their rules live in one place.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};

#[derive(Default)]
pub(crate) struct Flags {
    /// Passed on to every sample.
    pub(crate) shared: Vec<OsString>,
    pub(crate) is_cpu: bool,
    pub(crate) output: Option<PathBuf>,
}

impl Flags {
    pub(crate) fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut flags, mut rest) = (Self::default(), arguments.iter().peekable());
        let mut is_emulated = false;
        while let Some(argument) = rest.next() {
            let (name, value) = split(argument).with_context(|| {
                format!("unknown argument '{}'; try --help", argument.display())
            })?;
            if ["json", "help", "emulate"].contains(&name) {
                is_emulated |= name == "emulate";
                ensure!(value.is_none(), "--{name} takes no value");
                continue;
            }
            let value = value.or_else(|| Some(rest.next_if(|next| split(next).is_none())?));
            let value = value.filter(|value| !value.is_empty());
            let value = value.with_context(|| format!("--{name} needs a value; try --help"))?;
            if name == "backend" {
                flags.is_cpu = value == "cpu";
            }
            match name {
                "output" => flags.output = Some(path::absolute(value)?),
                _ => flags.shared.push(tied(name, &value)),
            }
        }
        ensure!(
            !(is_emulated && flags.is_cpu),
            "--emulate runs the kernels, so it excludes --backend cpu"
        );
        Ok(flags)
    }
}

/// `--name=value`, where no value can pass for a flag.
pub(crate) fn tied(name: &str, value: &impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([format!("--{name}=").as_ref(), value.as_ref()])
}

/// A known flag's name after one dash or two, and what follows any `=`.
fn split(argument: &OsStr) -> Option<(&'static str, Option<&OsStr>)> {
    let text = argument.as_bytes().strip_prefix(b"-")?;
    let mut parts = text.strip_prefix(b"-").unwrap_or(text).splitn(2, |&byte| byte == b'=');
    let given = parts.next()?;
    let names = ["backend", "device", "kernel", "reps", "output", "json", "help", "emulate"];
    Some((
        *names.iter().find(|name| name.as_bytes() == given)?,
        parts.next().map(OsStr::from_bytes),
    ))
}
