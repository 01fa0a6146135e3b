//! Lending shared textures to CUDA for a while.

use std::mem;
use std::sync::Arc;

use common::cudarc::driver::{CudaStream, sys};
use common::gpu::Check;
use common::graphics::external::Loan;
use common::shape::Shape;
use common::{Array, Error, Mipmapped, Result, Texel};

use crate::{Interop, SharedTexture, commands, refusal};

impl Interop {
    /// Lends `textures` to CUDA while `work` runs, and takes them back even if that fails.
    ///
    /// Work on `stream` comes after all that was submitted to wgpu before, and before all that is
    /// submitted afterwards. So does work on the storage from any other stream, but for launches
    /// through cudarc's own builder, which you must `join` to `stream`. Submit nothing that uses the
    /// textures meanwhile, through a view or a clone: that leaves their texels undefined.
    ///
    /// The storage that `work` gets is wgpu's again once `work` returns. From then on, any use of it,
    /// or of a texture, surface or level made from it, gives [`Error::Unmapped`].
    ///
    /// With [semaphores](Self::uses_semaphores), the map itself never blocks the host. But dropping a
    /// `Texture` or a `Surface` waits for its launches. To run ahead of the GPU, return those from
    /// `work`, and drop them a frame later.
    ///
    /// A map has a fixed cost, so map all of a frame's textures in one call. It is quickest with one
    /// stream for every map and launch.
    pub fn map<const N: usize, R, E: From<Error>>(
        &mut self,
        stream: &Arc<CudaStream>,
        textures: [&mut SharedTexture; N],
        work: impl FnOnce([Mapped<'_>; N]) -> Result<R, E>,
    ) -> Result<R, E> {
        let textures = textures.map(|texture| &*texture);
        self.check(stream, &textures)?;
        let released = commands::release(&self.device, &textures)?;
        let loan = Loan::new(stream);
        let mut mapping =
            Mapping { interop: self, stream, loan, textures: &textures, is_over: false };
        match &mut mapping.interop.timeline {
            Some(timeline) => timeline.wgpu_then_cuda(stream),
            None => mapping.interop.device.wait_for(released),
        }?;
        let result = work(textures.map(|texture| Mapped { texture, loan: &mapping.loan }));
        let unmapped = mapping.unmap();
        result.and_then(|value| Ok(unmapped.map(|()| value)?))
    }

    fn check(&self, stream: &CudaStream, textures: &[&SharedTexture]) -> Result<()> {
        if stream.context() != self.context() {
            let problem = "the stream is of another CUDA context; make it from Interop::context";
            return Err(refusal(&self.device, problem));
        }
        // A graph would repeat CUDA's half of the exchange without wgpu's.
        let capture = stream.capture_status().check("cuStreamIsCapturing")?;
        if capture != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE {
            let storage = "a stream that is being captured".to_owned();
            let fix = "map first, and launch the graph inside the map";
            return Err(Error::Unsupported { feature: "a map", storage, fix });
        }
        for texture in textures {
            if texture.device != self.device.wgpu {
                let problem = "it is another wgpu device's; map it with the Interop that made it";
                return Err(refusal(&texture.name, problem));
            }
            if texture.is_destroyed() {
                return Err(refusal(&texture.name, "it has been destroyed"));
            }
        }
        Ok(())
    }
}

/// Gives the textures back after an error or a panic too.
struct Mapping<'a> {
    interop: &'a mut Interop,
    stream: &'a CudaStream,
    loan: Loan,
    textures: &'a [&'a SharedTexture],
    is_over: bool,
}

impl Mapping<'_> {
    fn unmap(&mut self) -> Result<()> {
        if mem::replace(&mut self.is_over, true) {
            return Ok(());
        }
        let Interop { timeline, device, .. } = self.interop;
        let wait_on_host = || self.stream.synchronize().check("cuStreamSynchronize");
        let ordered = self.loan.end().and_then(|()| match timeline {
            Some(timeline) => timeline.cuda_then_wgpu(self.stream),
            None => wait_on_host(),
        });
        if ordered.is_err() {
            let _ = wait_on_host();
        }
        let alive: Vec<_> = self.textures.iter().copied().filter(|t| !t.is_destroyed()).collect();
        for texture in &alive {
            // SAFETY: every texel was cleared or written. Without this, wgpu would try to clear what
            // CUDA wrote after a pass that discarded the texture.
            unsafe { texture.mark_externally_initialized() };
        }
        ordered.and(commands::acquire(device, &alive).map(drop))
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        let _ = self.unmap();
    }
}

/// One texture during a [map](Interop::map). Each method checks the texel type and shape that it is
/// asked for against [`layout_of`](crate::layout_of).
#[derive(Clone, Copy, Debug)]
pub struct Mapped<'map> {
    texture: &'map SharedTexture,
    loan: &'map Loan,
}

impl Mapped<'_> {
    /// Level 0.
    pub fn array<T: Texel, S: Shape>(self) -> Result<Array<T, S>> {
        self.mipmapped()?.level(0)
    }

    /// All levels.
    pub fn mipmapped<T: Texel, S: Shape>(self) -> Result<Mipmapped<T, S>> {
        self.loan.lend(&self.texture.storage)
    }
}
