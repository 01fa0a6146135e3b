//! Compiled kernels on disk. Whatever goes wrong here costs a recompile and nothing else.
//!
//! A file is named after the hash of all that decides its code. It holds a checksum and then the
//! code: the driver trusts a CUBIN's own length fields, so a cut-off one must never reach it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Program, Target, folders};
use crate::gpu::Version;

pub(super) struct Entry {
    folder: PathBuf,
    key: String,
}

impl Entry {
    /// `None` if there is no cache folder, or the program reads files that the key cannot cover.
    pub(super) fn for_program(program: &Program, target: Target, nvrtc: Version) -> Option<Self> {
        Self::in_folder(&folders::cache()?.join("kernels"), program, target, nvrtc)
    }

    fn in_folder(folder: &Path, program: &Program, target: Target, nvrtc: Version) -> Option<Self> {
        if reads_files(program) {
            return None;
        }
        // Debug output quotes each string, so no two programs run together into the same text.
        let hash = Sha256::digest(format!("{program:?} {target} {nvrtc}"));
        let key = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Self { folder: folder.to_owned(), key })
    }

    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let contents = fs::read(self.path()).ok()?;
        let (checksum, image) = contents.split_first_chunk()?;
        (*checksum == self.checksum(image)).then(|| image.to_vec())
    }

    pub(super) fn write(&self, image: &[u8]) {
        let _ = self.try_write(image);
    }

    /// A rename is atomic, so parallel runs see either no file or a whole one.
    fn try_write(&self, image: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&self.checksum(image))?;
        file.write_all(image)?;
        file.persist(self.path())?;
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }

    /// Covers the key too, so a file under the wrong name is refused.
    fn checksum(&self, image: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(&self.key).chain_update(image).finalize().into()
    }
}

/// Whether the program may include anything but the headers that it was given.
fn reads_files(program: &Program) -> bool {
    let file_options = ["-I", "-include", "--include-path", "--pre-include"];
    let names_files = |option: &String| file_options.iter().any(|start| option.starts_with(start));
    let is_given = |line: &str| {
        program.headers.iter().any(|header| line.contains(&format!("\"{}\"", header.name)))
    };
    let includes_file = |line: &str| {
        let directive = line.trim_start().strip_prefix('#');
        directive.is_some_and(|rest| rest.trim_start().starts_with("include")) && !is_given(line)
    };
    let mut sources = program.headers.iter().chain([&program.main]);
    program.options.iter().any(names_files)
        || sources.any(|source| source.text.lines().any(includes_file))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const NVRTC: Version = Version { major: 13, minor: 0 };

    fn program() -> Program {
        Program::new("a.cu", "source")
    }

    fn entry_in(folder: &Path, program: &Program) -> Option<Entry> {
        Entry::in_folder(folder, program, Target::Cubin(90), NVRTC)
    }

    #[test]
    fn all_that_decides_the_code_changes_the_key() {
        let variants = [
            (program(), Target::Cubin(90), NVRTC),
            (Program::new("a.cu", "other"), Target::Cubin(90), NVRTC),
            (program().define("N", 1), Target::Cubin(90), NVRTC),
            (program().define("N", 2), Target::Cubin(90), NVRTC),
            (program().header("b.cuh", "one"), Target::Cubin(90), NVRTC),
            (program().header("b.cuh", "two"), Target::Cubin(90), NVRTC),
            (program(), Target::Cubin(75), NVRTC),
            (program(), Target::Ptx(90), NVRTC),
            (program(), Target::Cubin(90), Version { major: 13, minor: 1 }),
        ];
        let keys: HashSet<String> = variants
            .iter()
            .map(|(p, target, nvrtc)| {
                Entry::in_folder("".as_ref(), p, *target, *nvrtc).unwrap().key
            })
            .collect();
        assert_eq!(keys.len(), variants.len());
    }

    #[test]
    fn a_program_that_reads_files_is_not_cached() {
        let is_cached = |program| entry_in("".as_ref(), &program).is_some();
        let including = || Program::new("a.cu", " # include \"b.cuh\"");
        assert!(!is_cached(program().option("-I/usr/local/cuda/include")));
        assert!(!is_cached(including()));
        assert!(is_cached(including().header("b.cuh", "")));
    }

    #[test]
    fn any_damage_is_a_miss_and_the_next_write_mends_it() {
        let folder = tempfile::tempdir().unwrap();
        let entry = entry_in(folder.path(), &program()).unwrap();
        assert_eq!(entry.read(), None);
        entry.write(b"machine code");
        let whole = fs::read(entry.path()).unwrap();
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 1;
            for damaged in [&whole[..place], &flipped] {
                fs::write(entry.path(), damaged).unwrap();
                assert_eq!(entry.read(), None);
            }
        }
        entry.write(b"machine code");
        assert_eq!(entry.read().unwrap(), b"machine code");
    }

    #[test]
    fn an_unwritable_cache_is_a_miss() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let entry = entry_in(not_a_folder.path(), &program()).unwrap();
        entry.write(b"machine code");
        assert_eq!(entry.read(), None);
    }

    #[test]
    fn parallel_writers_never_expose_half_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let entry = entry_in(folder.path(), &program()).unwrap();
        let image = vec![7; 100_000];
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for _ in 0..20 {
                        entry.write(&image);
                        assert_eq!(entry.read().as_ref(), Some(&image));
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
