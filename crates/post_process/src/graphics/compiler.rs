//! Compiling the next kernel on another thread, while frames go on with the last one.

use std::panic::resume_unwind;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use anyhow::Result;

use crate::settings::Settings;

pub(super) struct Compiler<'scope, 'env, K> {
    scope: &'scope Scope<'scope, 'env>,
    compile: &'env (dyn Fn(Settings) -> Result<K> + Sync),
    running: Option<ScopedJoinHandle<'scope, Result<(Settings, K)>>>,
    /// What frames are blurred with for now.
    pub(super) ready: (Settings, K),
}

impl<'scope, 'env, K: Send + 'scope> Compiler<'scope, 'env, K> {
    /// Waits for the first kernel, since there is none to go on with.
    pub(super) fn new(
        scope: &'scope Scope<'scope, 'env>,
        compile: &'env (dyn Fn(Settings) -> Result<K> + Sync),
        first: Settings,
    ) -> Result<Self> {
        Ok(Self { scope, compile, running: None, ready: (first, compile(first)?) })
    }

    /// Moves towards `wanted`, and never waits. Settings that pass by during a compile are skipped.
    pub(super) fn follow(&mut self, wanted: Settings) -> Result<()> {
        if let Some(thread) = self.running.take_if(|thread| thread.is_finished()) {
            self.ready = thread.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        }
        if self.running.is_none() && wanted != self.ready.0 {
            let compile = self.compile;
            let work = move || Ok((wanted, compile(wanted)?));
            self.running = Some(Builder::new().spawn_scoped(self.scope, work)?);
        }
        Ok(())
    }

    pub(super) fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};
    use std::thread;

    use anyhow::ensure;

    use super::*;
    use crate::settings::TexelType;

    #[test]
    fn the_last_kernel_serves_until_the_newest_is_ready_or_fails() -> Result<()> {
        let at = |radius| Settings { radius, threshold: 0.8, highlight: 4.0, texel: TexelType::U8 };
        let (gate, compiled) = (Barrier::new(2), Mutex::new(Vec::new()));
        let compile = |Settings { radius, .. }| {
            if radius == 2 {
                gate.wait();
            }
            ensure!(radius < 9, "too large");
            compiled.lock().unwrap().push(radius);
            Ok(radius)
        };
        thread::scope(|scope| {
            let mut compiler = Compiler::new(scope, &compile, at(1))?;
            (2..=4).try_for_each(|radius| compiler.follow(at(radius)))?;
            let meanwhile = compiler.ready.1;
            gate.wait();
            while compiler.is_busy() {
                compiler.follow(at(4))?;
            }
            assert_eq!((meanwhile, &compiled.lock().unwrap()[..]), (1, &[1, 2, 4][..]));

            while compiler.follow(at(9)).is_ok() {}
            assert_eq!(compiler.ready, (at(4), 4));
            Ok(())
        })
    }
}
