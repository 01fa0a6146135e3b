//! What ends up in an output file.

use std::fs;

use image::RgbImage;
use pictures::{Output, Picture};

use crate::support::*;

fn translucent() -> Picture {
    let pixels = vec![[255, 0, 0, 0], [0, 100, 255, 128], [1, 2, 3, 255]];
    Picture { size: [3, 1], pixels, icc_profile: None }
}

#[test]
fn the_extension_decides_the_format_in_any_letter_case() {
    for extension in EXTENSIONS {
        for spelling in [extension, &extension.to_uppercase()] {
            let bytes = written(&picture(&noise()), spelling);
            assert_eq!(
                image::guess_format(&bytes).ok(),
                image::ImageFormat::from_extension(extension)
            );
            let tolerance = if extension.starts_with('j') { 24 } else { 0 };
            assert_close(&read_bytes(&bytes).unwrap(), &picture(&noise()), tolerance);
        }
    }
}

#[test]
fn an_opaque_picture_has_no_alpha_channel() {
    for extension in ["png", "bmp", "tiff", "webp"] {
        let image = image::load_from_memory(&written(&picture(&noise()), extension)).unwrap();
        assert_eq!(image.color(), image::ColorType::Rgb8, "{extension}");
    }
}

#[test]
fn transparency_is_kept_where_the_format_has_it() {
    for extension in ["png", "bmp", "tiff", "webp"] {
        assert_eq!(read_bytes(&written(&translucent(), extension)).unwrap(), translucent());
    }
}

#[test]
fn ppm_is_p6_and_like_jpeg_puts_the_picture_on_white() {
    let on_white = [255, 255, 255, 127, 177, 255, 1, 2, 3];
    let ppm = written(&translucent(), "ppm");
    assert!(ppm.starts_with(b"P6") && ppm.ends_with(&on_white));
    let expected = picture(&RgbImage::from_raw(3, 1, on_white.into()).unwrap());
    assert_close(&read_bytes(&written(&translucent(), "jpg")).unwrap(), &expected, 8);
}

#[test]
fn tiny_and_thin_pictures_survive() {
    for extension in EXTENSIONS {
        let long = if extension == "webp" { 16383 } else { 20000 };
        for (width, height) in [(1, 1), (long, 1), (1, long)] {
            let original = picture(&RgbImage::from_pixel(width, height, [90; 3].into()));
            assert_close(&read_bytes(&written(&original, extension)).unwrap(), &original, 1);
        }
    }
}

#[test]
fn a_jpeg_of_many_bands_is_whole() {
    for (width, height) in [(65_535, 83), (1001, 1100)] {
        let image =
            RgbImage::from_fn(width, height, |x, y| [(x / 8) as u8, (y / 8) as u8, 90].into());
        let original = picture(&image);
        assert_close(&read_bytes(&written(&original, "jpg")).unwrap(), &original, 3);
    }
}

#[test]
fn a_size_that_the_format_cannot_hold_is_refused_with_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let output = |name| Output::new(&folder.path().join(name)).unwrap();
    for (name, fits, limit) in [
        ("a.jpg", [65535, 65535], "65535"),
        ("a.webp", [16383, 16383], "16383"),
        ("a.png", [1, 2147483647], "2147483647"),
        ("a.bmp", [10_000, 107_000], "4 GiB"),
        ("a.tif", [10_000, 107_000], "4 GiB"),
    ] {
        output(name).check_size(fits).unwrap();
        let [width, height] = [fits[0], fits[1] + 1];
        let size = format!("{width}x{height}");
        assert_refused(output(name).check_size([width, height]), &[name, &size, limit]);
        assert_refused(output(name).check_size([0, 1]), &[name, "no pixels"]);
    }
    output("a.npy").check_size([usize::MAX; 2]).unwrap();
}

#[test]
fn npy_holds_the_shape_the_type_and_the_exact_values() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("array.NPY");
    let output = Output::new(&path).unwrap();
    assert!(output.is_npy());
    let open = || npyz::NpyFile::new(std::io::Cursor::new(fs::read(&path).unwrap())).unwrap();

    let floats: Vec<f32> = (0..300_000).map(|index| index as f32 / 7.0).collect();
    output.write_npy("<f4", &[500, 600], &floats).unwrap();
    assert_eq!((open().shape(), open().order()), (&[500, 600][..], npyz::Order::C));
    assert!(open().into_vec::<f32>().unwrap() == floats);

    output.write_npy("|u1", &[1, 1], &[[1_u8, 2, 3, 4]]).unwrap();
    assert_eq!(open().shape(), [1, 1, 4]);
    assert_eq!(open().dtype().descr(), "'|u1'");
    assert_eq!(open().into_vec::<u8>().unwrap(), [1, 2, 3, 4]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["old.png", "old.npy"] {
        let path = folder.path().join(name);
        fs::write(&path, "old").unwrap();
        let output = Output::new(&path).unwrap();
        assert_refused(output.write_picture(&Picture { size: [2, 2], ..translucent() }), &[name]);
        assert_refused(output.write_npy("|u1", &[2, 2], &[0_u8; 3]), &[name]);
        assert_refused(output.write_npy("<f4", &[1], &[0_u8]), &[name]);
        assert_eq!(fs::read(&path).unwrap(), b"old");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
