//! Compiled kernels on disk. Whatever goes wrong here costs a recompile and nothing else.
//!
//! A file is named after the hash of all that decides its code. It holds a checksum, a line of
//! symbols and then the code. The driver trusts a CUBIN's own length fields, so a cut-off one must
//! never reach it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::{Compiled, Target, folders};
use crate::gpu::Version;

pub(super) struct Entry {
    folder: PathBuf,
    key: String,
}

impl Entry {
    /// `None` if there is no cache folder, or the program reads files that the key cannot cover.
    pub(super) fn for_inputs(inputs: &Inputs, target: Target, nvrtc: Version) -> Option<Self> {
        Self::in_folder(&folders::cache()?.join("kernels"), inputs, target, nvrtc)
    }

    fn in_folder(folder: &Path, inputs: &Inputs, target: Target, nvrtc: Version) -> Option<Self> {
        let key = format!("{:032x}", hash(&(inputs, target, nvrtc)));
        inputs.is_complete.then(|| Self { folder: folder.to_owned(), key })
    }

    pub(super) fn read(&self) -> Option<Compiled> {
        let contents = fs::read(self.path()).ok()?;
        let (_, body) =
            contents.split_first_chunk().filter(|(sum, body)| **sum == self.checksum(body))?;
        let mut parts = body.splitn(2, |&byte| byte == b'\n');
        let symbols = str::from_utf8(parts.next()?).ok()?.split_whitespace().map(String::from);
        Some(Compiled {
            symbols: symbols.collect(),
            image: parts.next()?.to_vec(),
            log: String::new(),
        })
    }

    pub(super) fn write(&self, compiled: &Compiled) {
        let _ =
            self.try_write(&[compiled.symbols.join(" ").as_bytes(), &compiled.image].join(&b'\n'));
    }

    /// A rename is atomic, so parallel runs see either no file or a whole one.
    fn try_write(&self, body: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&self.checksum(body))?;
        file.write_all(body)?;
        file.persist(self.path())?;
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }

    /// Covers the key too, so a file under the wrong name is refused.
    fn checksum(&self, body: &[u8]) -> [u8; 16] {
        hash(&(&self.key, body)).to_le_bytes()
    }
}

/// Two of the standard library's 64-bit hashes. A new Rust may change them, at the cost of a recompile.
fn hash(value: &impl Hash) -> u128 {
    let half = |salt: u8| {
        let mut hasher = DefaultHasher::new();
        (salt, value).hash(&mut hasher);
        u128::from(hasher.finish())
    };
    half(0) << 64 | half(1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::gpu::Program;

    const NVRTC: Version = Version { major: 13, minor: 0 };

    fn program() -> Program {
        Program::new("a.cu", "source")
    }

    fn entry_in(folder: &Path, program: &Program) -> Option<Entry> {
        Entry::in_folder(folder, &Inputs::of(program, Vec::new(), &[]), Target::Cubin(90), NVRTC)
    }

    fn compiled(image: &[u8]) -> Compiled {
        Compiled {
            image: image.to_vec(),
            log: String::new(),
            symbols: vec!["a".into(), "b".into()],
        }
    }

    fn image_in(entry: &Entry) -> Option<Vec<u8>> {
        entry.read().inspect(|found| assert_eq!(found.symbols, ["a", "b"])).map(|found| found.image)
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
                Entry::in_folder("".as_ref(), &Inputs::of(p, Vec::new(), &[]), *target, *nvrtc)
                    .unwrap()
                    .key
            })
            .collect();
        assert_eq!(keys.len(), variants.len());
    }

    #[test]
    fn an_edit_to_any_included_file_changes_the_key() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
        fs::create_dir(folder.path().join("parts")).unwrap();
        write("a.cu", "#include <cuda_fp16.h>\n /* first */ # include \"parts/b.cuh\"");
        write("parts/b.cuh", "#include \"../a.cu\"\n#include \"c.cuh\"\n#include <math.h>");
        let program = Program::from_file(folder.path().join("a.cu")).unwrap();
        let key = || entry_in("".as_ref(), &program).unwrap().key;
        let mut keys = HashSet::from([key(), key()]);
        for (name, text) in [("parts/c.cuh", "one"), ("parts/c.cuh", "two"), ("math.h", "")] {
            write(name, text);
            keys.insert(key());
        }
        assert_eq!(keys.len(), 4);
    }

    #[test]
    fn a_program_whose_includes_cannot_be_followed_is_not_cached() {
        let is_cached = |program| entry_in("".as_ref(), &program).is_some();
        assert!(!is_cached(Program::new("a.cu", "#include NAME")));
        assert!(!is_cached(Program::new("a.cu", "#if __has_include(<b.h>)")));
        assert!(!is_cached(program().option("--pre-include=b.h")));
    }

    #[test]
    fn any_damage_is_a_miss_and_the_next_write_mends_it() {
        let folder = tempfile::tempdir().unwrap();
        let entry = entry_in(folder.path(), &program()).unwrap();
        assert_eq!(image_in(&entry), None);
        entry.write(&compiled(b"machine\ncode"));
        let whole = fs::read(entry.path()).unwrap();
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 1;
            for damaged in [&whole[..place], &flipped] {
                fs::write(entry.path(), damaged).unwrap();
                assert_eq!(image_in(&entry), None);
            }
        }
        entry.write(&compiled(b"machine\ncode"));
        assert_eq!(image_in(&entry).unwrap(), b"machine\ncode");
    }

    #[test]
    fn an_unwritable_cache_is_a_miss() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let entry = entry_in(not_a_folder.path(), &program()).unwrap();
        entry.write(&compiled(b"machine\ncode"));
        assert_eq!(image_in(&entry), None);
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
                        entry.write(&compiled(&image));
                        assert_eq!(image_in(&entry).as_ref(), Some(&image));
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
