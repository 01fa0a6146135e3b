//! Loaded PTX, and the device memory of its variables.

use std::collections::HashMap;

use super::Program;
use super::linker::Linker;
use crate::device::{Memory, Origin, card};
use crate::error::{Error, Result, Status};
use crate::machine::FUNCTIONS;
use crate::ptx::{self, Operand, Space, Syntax, Variable};

pub(crate) struct Module {
    pub(super) syntax: Syntax,
    /// The address and size of each global and constant variable.
    pub(crate) variables: HashMap<String, (u64, usize)>,
    pub(crate) constant_bytes: usize,
}

impl Module {
    pub(crate) fn load(text: &str, memory: &mut Memory) -> Result<Self> {
        let syntax = ptx::parse(text)?;
        if syntax.target > card::ARCHITECTURE {
            let message = format!("the PTX is for sm_{}, and this GPU is sm_75", syntax.target);
            return Err(Error::bad_ptx(message));
        }
        let constants = syntax.variables.iter().filter(|v| v.space == Space::Constant);
        let constant_bytes = constants.map(|variable| variable.bytes).sum();
        if constant_bytes > card::CONSTANT_BYTES {
            let limit = card::CONSTANT_BYTES;
            let message =
                format!("{constant_bytes} bytes of constants are over the limit of {limit}");
            return Err(Error::bad_ptx(message));
        }
        let mut module = Self { syntax, variables: HashMap::new(), constant_bytes };
        module.create_variables(memory).inspect_err(|_| module.unload(memory))?;
        Ok(module)
    }

    pub(crate) fn unload(&self, memory: &mut Memory) {
        for &(address, _) in self.variables.values() {
            memory.free(address);
        }
    }

    pub(crate) fn link(&self, kernel: &str) -> Result<Program> {
        match self.syntax.functions.iter().position(|f| f.is_kernel && f.name == kernel) {
            Some(index) => Linker::link(self, index),
            None => Err(Error::new(Status::CUDA_ERROR_NOT_FOUND, "named symbol not found")),
        }
    }

    /// The address of a variable or a function.
    pub(super) fn address_of(&self, name: &str) -> Option<u64> {
        let function = || self.syntax.functions.iter().position(|function| function.name == name);
        let variable = self.variables.get(name).map(|&(address, _)| address);
        variable.or_else(|| Some(FUNCTIONS + function()? as u64))
    }

    fn create_variables(&mut self, memory: &mut Memory) -> Result {
        let in_memory = |v: &&Variable| matches!(v.space, Space::Global | Space::Constant);
        for variable in self.syntax.variables.iter().filter(in_memory) {
            let origin =
                if variable.space == Space::Constant { Origin::Constant } else { Origin::Variable };
            let address = memory.allocate(variable.bytes, origin)?;
            self.variables.insert(variable.name.clone(), (address, variable.bytes));
        }
        // Only now, since one may point to a later one.
        for variable in self.syntax.variables.iter().filter(in_memory) {
            let mut bytes = Vec::new();
            for value in &variable.initial {
                bytes.extend(&self.evaluate(value, variable)?.to_le_bytes()[..variable.ty.bytes()]);
            }
            bytes.resize(variable.bytes, 0);
            let (buffer, at) = memory.find(self.variables[&variable.name].0, bytes.len())?;
            buffer.write(at, &bytes);
        }
        Ok(())
    }

    fn evaluate(&self, value: &Operand, variable: &Variable) -> Result<u64> {
        let bits = match value {
            Operand::Name(name, offset) => self.address_of(name).map(|a| a.wrapping_add(*offset)),
            Operand::Masked(mask, address) => {
                (self.evaluate(address, variable)? & mask).checked_shr(mask.trailing_zeros())
            }
            _ => value.literal(variable.ty),
        };
        bits.ok_or_else(|| Error::lacks(format_args!("the initialiser of {}", variable.name)))
    }
}
