//! A program's `__constant__` and `__device__` variables.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use cudarc::driver::{CudaStream, CudaViewMut, DriverError, sys};

use super::CheckedKernel;
use crate::description::{Error, Result};
use crate::gpu::nvrtc::symbol;
use crate::gpu::{Check, ordering};

impl CheckedKernel {
    /// Sets the `__constant__` or `__device__` variable `name`: `cudaMemcpyToSymbol`.
    ///
    /// `values` must fill it exactly. A single one is written `&[2.0_f32]`, and a struct must derive
    /// bytemuck's `Pod`. The copy comes after
    /// the work on `stream`, and has finished on return. The variable is shared by the kernels of
    /// one [`Program::kernels`](crate::gpu::Program::kernels) call, and by no others.
    pub fn set<T: Pod>(&self, stream: &Arc<CudaStream>, name: &str, values: &[T]) -> Result<()> {
        let mut variable = self.variable(stream, name, size_of_val(values))?;
        let copied = stream.memcpy_htod(cast_slice::<T, u8>(values), &mut variable);
        copied.and_then(|()| stream.synchronize()).check(format_args!("setting {name}"))
    }

    /// Reads a variable into `values`: `cudaMemcpyFromSymbol`. See [`set`](Self::set).
    pub fn get<T: Pod>(
        &self,
        stream: &Arc<CudaStream>,
        name: &str,
        values: &mut [T],
    ) -> Result<()> {
        let variable = self.variable(stream, name, size_of_val(values))?;
        let copied = stream.memcpy_dtoh(&variable, cast_slice_mut::<T, u8>(values));
        copied.and_then(|()| stream.synchronize()).check(format_args!("reading {name}"))
    }

    fn variable<'a>(
        &'a self,
        stream: &'a Arc<CudaStream>,
        name: &str,
        bytes: usize,
    ) -> Result<CudaViewMut<'a, u8>> {
        ordering::refuse_capture(stream)?;
        let refusal = |problem| Error::Variable {
            name: name.to_owned(),
            file: self.name.file.clone(),
            problem,
        };
        let variable = match self.module.get_global(&symbol::of_variable(name), stream) {
            Err(DriverError(sys::CUresult::CUDA_ERROR_NOT_FOUND)) => {
                let problem = "does not exist: give the full name of a __constant__ or __device__ \
                               variable that is not const, nor in an unnamed namespace";
                return Err(refusal(problem.to_owned()));
            }
            found => found.check(format_args!("finding the variable {name}"))?,
        };
        match variable.len() {
            size if size == bytes => Ok(variable),
            size => Err(refusal(format!(
                "has {size} bytes, and the values have {bytes}: use its own type and its whole \
                 length (a bare 1.0 is an f64)"
            ))),
        }
    }
}
