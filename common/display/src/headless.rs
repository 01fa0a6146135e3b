//! OpenGL with no display, through EGL's list of devices.

use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use common::Error;
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::prelude::*;

use crate::Gl;

const EGL_CUDA_DEVICE_NV: i32 = 0x323A;

pub(crate) fn open(cuda_device: Option<usize>) -> Result<Gl> {
    let no_opengl = |problem: String| {
        let fix = "install libegl1, with NVIDIA's OpenGL driver or with Mesa (libgl1-mesa-dri)";
        Error::NoOpenGl { reason: format!("{problem}; {fix}") }
    };
    let devices = Device::query_devices()
        .map_err(|error| no_opengl(format!("EGL cannot list its devices ({error})")))?;
    let mut devices: Vec<Device> = devices.collect();
    if cuda_device.is_some() {
        devices.sort_by_cached_key(|device| cuda_ordinal(device) != cuda_device);
    }
    let mut problem = anyhow!("EGL has no device");
    for device in &devices {
        match open_on(device) {
            Ok(gl) => return Ok(gl),
            Err(error) => problem = error.context("no EGL device gives OpenGL 3.3"),
        }
    }
    Err(no_opengl(format!("{problem:#}")).into())
}

/// EGL and CUDA each number the GPUs in their own way.
fn cuda_ordinal(device: &Device) -> Option<usize> {
    if !device.extensions().contains("EGL_NV_device_cuda") {
        return None;
    }
    let mut ordinal = -1;
    // SAFETY: no native display is passed, and the device has the extension with this attribute.
    unsafe {
        let display = Display::with_device(device, None).ok()?;
        display.egl().QueryDeviceAttribEXT(device.raw_device(), EGL_CUDA_DEVICE_NV, &mut ordinal);
    }
    ordinal.try_into().ok()
}

fn open_on(device: &Device) -> Result<Gl> {
    let template = ConfigTemplateBuilder::new()
        .with_api(Api::OPENGL)
        .with_surface_type(ConfigSurfaceTypes::empty());
    // SAFETY: no native display or window is passed, and the context is made current for `load`.
    unsafe {
        let display = Display::with_device(device, None)?;
        let config = display.find_configs(template.build())?.next().context("no configuration")?;
        let context = display.create_context(&config, &Gl::attributes())?;
        Gl::load(&display, Rc::new(Current(context.make_current_surfaceless()?)))
    }
}

struct Current(PossiblyCurrentContext);

impl Drop for Current {
    fn drop(&mut self) {
        // EGL keeps a destroyed context for as long as it is current.
        let _ = self.0.make_not_current_in_place();
    }
}
