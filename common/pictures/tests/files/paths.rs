//! Names, folders, links, permissions and pipes.

use std::fs;

use pictures::Output;

use crate::support::*;

#[test]
fn the_content_decides_the_format_whatever_the_name() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["photo.png", "photo.JPG", "photo", "фото 写真 صورة.tiff"] {
        let path = folder.path().join(name);
        fs::write(&path, jpeg(|_| ())).unwrap();
        assert_close(&read(&path).unwrap(), &picture(&noise()), 5);
    }
}

#[test]
fn the_output_may_be_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mon été 写真.png");
    write(&path, &picture(&noise())).unwrap();
    let output = Output::new(&path).unwrap();
    let mut edited = read(&path).unwrap();
    edited.pixels.reverse();
    output.write_picture(&edited).unwrap();
    assert_eq!(read(&path).unwrap(), edited);
}

#[test]
fn outputs_are_checked_up_front_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder.png")).unwrap();
    for (name, cause) in [
        ("a.gif", "extension must be"),
        ("bare", "extension must be"),
        ("absent/a.png", "folder does not exist"),
        ("folder.png", "is a folder"),
        ("slash.png/", "is a folder"),
    ] {
        assert_refused(Output::new(&folder.path().join(name)), &[name, cause]);
    }
    assert!(!Output::new(&folder.path().join("fine.png")).unwrap().is_npy());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::Path;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_new_file_follows_the_umask_and_an_old_one_keeps_its_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let (ordinary, path) = (folder.path().join("ordinary"), folder.path().join("a.png"));
        fs::write(&ordinary, "").unwrap();
        write(&path, &picture(&noise())).unwrap();
        assert_eq!(mode(&path), mode(&ordinary));
        fs::set_permissions(&path, Permissions::from_mode(0o606)).unwrap();
        write(&path, &picture(&noise())).unwrap();
        assert_eq!(mode(&path), 0o606);
    }

    /// Nothing is write-protected from root, so root does this on a thread that is someone else.
    #[cfg(target_os = "linux")]
    fn unprivileged(test: impl FnOnce() + Send) {
        const NOBODY: u32 = 65_534;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                // SAFETY: it takes a number, and affects only this thread. For others it fails.
                unsafe { libc::setfsuid(NOBODY) };
                test();
            });
        });
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn write_protection_is_respected() {
        unprivileged(|| {
            let folder = tempfile::tempdir().unwrap();
            let old = folder.path().join("old.png");
            fs::write(&old, "old").unwrap();
            fs::set_permissions(&old, Permissions::from_mode(0o444)).unwrap();
            assert_refused(Output::new(&old), &["old.png", "denied"]);
            fs::set_permissions(&folder, Permissions::from_mode(0o555)).unwrap();
            let result = Output::new(&folder.path().join("new.png"));
            fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
            assert_refused(result, &["new.png", "not writable"]);
        });
    }

    /// The two users differ only when root runs the tests.
    #[test]
    #[cfg(target_os = "linux")]
    fn an_old_file_keeps_its_owner() {
        use std::os::unix::fs::MetadataExt;
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        let path = folder.path().join("theirs.png");
        unprivileged(|| fs::write(&path, "old").unwrap());
        let owner = fs::metadata(&path).unwrap().uid();
        write(&path, &picture(&noise())).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().uid(), owner);
    }

    #[test]
    fn a_link_is_written_through_whether_or_not_it_dangles() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link.png");
        symlink("target", &link).unwrap();
        for image in [noise(), image::RgbImage::new(1, 1)] {
            write(&link, &picture(&image)).unwrap();
            assert!(link.is_symlink());
            assert_eq!(read(&folder.path().join("target")).unwrap(), picture(&image));
        }
    }

    #[test]
    fn a_loop_of_links_and_a_special_file_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (link, socket) = (folder.path().join("loop.png"), folder.path().join("socket.png"));
        symlink("loop.png", &link).unwrap();
        assert_refused(Output::new(&link), &["form a loop"]);
        std::os::unix::net::UnixListener::bind(&socket).unwrap();
        assert_refused(Output::new(&socket), &["not a regular file"]);
        // This is what `/dev/stdout` is in a pipeline.
        let (_reader, writer) = std::io::pipe().unwrap();
        let pipe = format!("/dev/fd/{}", writer.as_raw_fd());
        assert_refused(Output::new(pipe.as_ref()), &["pipe", "not a regular file"]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_name_need_not_be_utf_8() {
        use std::os::unix::ffi::OsStrExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(std::ffi::OsStr::from_bytes(b"caf\xE9.png"));
        write(&path, &picture(&noise())).unwrap();
        assert_eq!(read(&path).unwrap(), picture(&noise()));
    }

    #[test]
    fn a_pipe_is_read() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(&encoded(noise(), image::ImageFormat::Tiff)).unwrap();
        drop(writer);
        let path = format!("/dev/fd/{}", reader.as_raw_fd());
        assert_eq!(read(path.as_ref()).unwrap(), picture(&noise()));
    }

    #[test]
    fn an_endless_device_is_refused() {
        assert_refused(read("/dev/zero".as_ref()), &["/dev/zero", "not a PNG"]);
    }
}
