//! Each lane's call stack and local memory.

use std::ops::Range;

use super::{SEGMENT, Warp, each};
use crate::device::{Buffer, card};
use crate::error::{Error, Result, Status};
use crate::program::{Action, Routine, Source};

/// A pointer to a function is this plus its number in the module.
pub(crate) const FUNCTIONS: u64 = 0xFFFF_F000_0000_0000;

/// More than fit the 512 KiB that a GPU allows a stack.
const DEEPEST: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Stack {
    calls: Vec<Call>,
    /// Two for each frame, and one for each `alloca`.
    pub(super) segments: Vec<Buffer>,
}

struct Call {
    step: usize,
    function: usize,
    /// The first segment of the function's frame.
    frame: usize,
    /// The registers of an earlier call to the same function, if that is still running.
    saved: Vec<u64>,
}

impl Stack {
    pub(super) fn depth(&self) -> usize {
        self.calls.len()
    }

    pub(super) fn outermost_call(&self) -> Option<usize> {
        self.calls.first().map(|call| call.step)
    }

    /// The running function's parameters, and those of the calls that it makes.
    fn parameters(&self) -> &Buffer {
        &self.segments[self.calls.last().map_or(0, |call| call.frame)]
    }
}

impl Warp<'_> {
    pub(super) fn enter_kernel(&mut self) {
        let kernel = self.launch.program.entry();
        self.next = [kernel.start; 32];
        for lane in each(self.alive) {
            let stack = &mut self.stacks[lane];
            if kernel.frame != [0; 2] || stack.segments.len() != 2 || stack.depth() != 0 {
                *stack =
                    Stack { calls: Vec::new(), segments: kernel.frame.map(Buffer::small).into() };
            }
        }
    }

    pub(super) fn call(
        &mut self,
        lane: usize,
        pointer: Source,
        arguments: &[Range<usize>],
    ) -> Result {
        let (program, pointer) = (self.launch.program, self.get(pointer, lane));
        let function = pointer.wrapping_sub(FUNCTIONS) as usize;
        let is_callable = |f: &&Routine| function != program.kernel && !f.registers.is_empty();
        let Some(routine) = program.functions.get(function).filter(is_callable) else {
            let message = format_args!("a call to {pointer:#x}, which is not a function");
            return Err(self.blame(lane, Error::new(Status::CUDA_ERROR_INVALID_PC, message)));
        };
        if self.stacks[lane].depth() == DEEPEST {
            return Err(self.stack_overflow(lane));
        }
        let stack = &mut self.stacks[lane];
        let is_running = stack.calls.iter().rev().any(|call| call.function == function);
        let in_use = if is_running { routine.registers.clone() } else { 0..0 };
        let saved = self.registers[in_use].iter().map(|values| values[lane]).collect();

        let (frame, segments) = (stack.segments.len(), routine.frame.map(Buffer::small));
        pass(stack.parameters(), arguments, &segments[0], &routine.parameters);
        stack.segments.extend(segments);
        stack.calls.push(Call { step: self.now, function, frame, saved });
        self.set(routine.registers.start, lane, frame as u64 * SEGMENT);
        self.next[lane] = routine.start;
        Ok(())
    }

    pub(super) fn leave(&mut self, lane: usize) {
        let (program, stack) = (self.launch.program, &mut self.stacks[lane]);
        let Some(call) = stack.calls.pop() else { return self.alive &= !(1 << lane) };
        let routine = &program.functions[call.function];
        if let Action::Call { results, .. } = &program.steps[call.step].action {
            pass(&stack.segments[call.frame], &routine.results, stack.parameters(), results);
        }
        stack.segments.truncate(call.frame);
        for (register, value) in routine.registers.clone().zip(call.saved) {
            self.set(register, lane, value);
        }
        self.next[lane] = call.step + 1;
    }

    /// `alloca`: the local address of new bytes that last until the function returns.
    pub(crate) fn grow_stack(&mut self, lane: usize, bytes: usize) -> Result<u64> {
        if bytes > card::LOCAL_BYTES {
            return Err(self.stack_overflow(lane));
        }
        let segments = &mut self.stacks[lane].segments;
        segments.push(Buffer::small(bytes));
        Ok((segments.len() as u64 - 1) * SEGMENT)
    }

    fn stack_overflow(&self, lane: usize) -> Error {
        self.blame(lane, Error::new(Status::CUDA_ERROR_ILLEGAL_ADDRESS, "its stack overflowed"))
    }
}

fn pass(from: &Buffer, sources: &[Range<usize>], to: &Buffer, targets: &[Range<usize>]) {
    for (source, target) in sources.iter().zip(targets) {
        to.copy_from(target.start, from, source.start, source.len().min(target.len()));
    }
}
