//! `common::pictures`. The `pictures` crate has the tests of each format.

use std::fs;

use common::pictures::{Output, load, save};
use common::{Image, f16};

#[test]
fn an_image_is_saved_and_loaded_as_another_type() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grey.pgm");
    save(&path, &Image::<u8>::new([3, 1], vec![0, 51, 255]).unwrap()).unwrap();
    assert_eq!(load::<f32>(&path).unwrap(), Image::new([3, 1], vec![0.0, 0.2, 1.0]).unwrap());
}

#[test]
fn an_array_gets_the_type_and_the_channels_of_its_texels() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("array.npy");
    let output = Output::new(&path).unwrap();
    let assert_holds = |dtype: &str, shape: &str| {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(text.contains(dtype) && text.contains(shape), "{text}");
    };
    output.write_npy(&[1, 2], &[[f16::ONE; 4]; 2]).unwrap();
    assert_holds("'<f2'", "(1, 2, 4, )");
    output.write_npy(&[3], &[-1_i8; 3]).unwrap();
    assert_holds("'|i1'", "(3, )");
    output.write_npy(&[1], &[[7_u32; 2]]).unwrap();
    assert_holds("'<u4'", "(1, 2, )");
}
