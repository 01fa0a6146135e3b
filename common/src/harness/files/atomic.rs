//! Replaces a file all at once or not at all: write a temporary file beside it, then rename.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// A temporary file that is deleted on drop unless [`Replacement::write`] succeeds.
pub(super) struct Replacement {
    temporary: NamedTempFile,
    target: PathBuf,
    target_exists: bool,
}

impl Replacement {
    /// Fails if `path` cannot be written, without touching it.
    pub(super) fn begin(path: &Path) -> Result<Replacement> {
        let target = follow_links(path)?;
        let permissions = permissions_of_existing(&target)?;
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "its folder does not exist");

        // `tempfile` would make the file private. `create_new` leaves that to the umask.
        let temporary = tempfile::Builder::new()
            .make_in(folder, |path| File::create_new(path))
            .context("its folder is not writable")?;
        let target_exists = permissions.is_some();
        if let Some(permissions) = permissions {
            // File systems such as FAT have no permissions to keep, and may refuse the call.
            let _ = temporary.as_file().set_permissions(permissions);
        }
        Ok(Replacement { temporary, target, target_exists })
    }

    /// Lets `fill` write the content, and puts it in the target's place if all went well.
    pub(super) fn write<T>(
        self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = BufWriter::with_capacity(1 << 16, self.temporary.as_file());
        let result = fill(&mut writer)?;
        let file = writer.into_inner().map_err(|error| error.into_error())?;
        if self.target_exists {
            // Otherwise a power cut could lose both the old content and the new.
            file.sync_all()?;
        }
        self.temporary.persist(&self.target).map_err(|failure| failure.error)?;
        Ok(result)
    }
}

/// A rename would replace the link itself. Unlike `canonicalize`, this allows a dangling one.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(link) => path = path.parent().unwrap_or(Path::new("")).join(link),
            Err(_) => return Ok(path),
        }
    }
    bail!("its symbolic links form a loop")
}

/// Also refuses what a rename should not replace.
fn permissions_of_existing(target: &Path) -> Result<Option<Permissions>> {
    let names_a_folder = target.to_string_lossy().ends_with(is_separator);
    ensure!(!names_a_folder && !target.is_dir(), "it is a folder");
    let metadata = match fs::metadata(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    ensure!(metadata.is_file(), "it is not a regular file");
    // A rename asks only the folder, so it would get past a write-protected file.
    File::options().write(true).open(target)?;
    Ok(Some(metadata.permissions()))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_write_that_fails_half_way_leaves_only_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        fs::write(&path, "old").unwrap();
        let result = Replacement::begin(&path).unwrap().write::<()>(|file| {
            file.write_all(&vec![0; 1 << 20])?;
            bail!("the disk is full")
        });
        assert_eq!(result.unwrap_err().to_string(), "the disk is full");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
