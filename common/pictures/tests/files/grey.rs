//! `load` and `save`.

use std::fs;

use pictures::{load, save};

use crate::support::*;

#[test]
fn every_grey_survives_each_lossless_format_as_a_byte_and_as_a_float() {
    let folder = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = (0..=255).collect();
    let floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect();
    for extension in ["pgm", "ppm", "png", "bmp", "tif", "webp"] {
        let path = folder.path().join("grey").with_extension(extension);
        save(&path, [32, 8], &bytes).unwrap();
        assert_eq!(load(&path).unwrap(), ([32, 8], floats.clone()), "{extension}");
        save(&path, [8, 32], &floats).unwrap();
        assert_eq!(load(&path).unwrap(), ([8, 32], bytes.clone()), "{extension}");
    }
}

#[test]
fn floats_are_clamped_in_a_picture_and_exact_in_an_array() {
    let folder = tempfile::tempdir().unwrap();
    let (path, values) = (folder.path().join("a.pgm"), [-1.0_f32, 0.5, 7.0]);
    save(&path, [3, 1], &values).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"P5\n3 1\n255\n\0\x80\xFF");
    save(path.with_extension("npy"), [3, 1], &values).unwrap();
    let array = npyz::NpyFile::new(fs::File::open(path.with_extension("npy")).unwrap()).unwrap();
    assert_eq!(array.shape(), [1, 3]);
    assert_eq!(array.into_vec::<f32>().unwrap(), values);
    assert_refused(save(&path, [2, 2], &values), &["a.pgm", "3 pixels do not make 2x2"]);
}

#[test]
fn floats_keep_a_depth_of_16_bits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"P5 1 1 65535 \0\x01").unwrap();
    assert_eq!(load::<f32>(&file).unwrap().1, [1.0 / 65_535.0]);
}

#[test]
fn colours_become_their_luma() {
    let folder = tempfile::tempdir().unwrap();
    let colours = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    for name in ["colours.ppm", "colours.pgm"] {
        save(folder.path().join(name), [3, 1], &colours).unwrap();
        assert_eq!(load::<u8>(folder.path().join(name)).unwrap().1, [76, 150, 29]);
    }
    let path = folder.path().join("colours.ppm");
    assert_eq!(load::<[u8; 4]>(&path).unwrap().1, colours);
    assert!((load::<f32>(&path).unwrap().1[1] - 0.587).abs() < 1e-6);
}
