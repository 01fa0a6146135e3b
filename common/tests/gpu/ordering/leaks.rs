//! A busy program gives back all that it takes from the driver.
//!
//! A card shows only its free memory, in steps of 2 MiB. The emulator counts every handle.

use super::random::random_work;
use super::*;

const THREADS: usize = 16;

/// Threads that each have a stream, and share a kernel and a texture.
struct Crowd {
    copier: Copier,
    shared: Texture<u32>,
    /// These are dropped last, since a `Gpu` destroys its stream only if no storage still has it.
    gpus: Vec<Gpu>,
}

impl Crowd {
    fn new() -> Result<Self> {
        let gpus = (0..THREADS).map(|_| Gpu::open(None, 1.try_into()?).map_err(Into::into));
        let gpus = gpus.collect::<Result<Vec<_>>>()?;
        let stream = gpus[0].stream();
        Ok(Self { copier: Copier::new(stream)?, shared: texture_of(stream, 7)?, gpus })
    }

    /// One round of what a busy program does.
    fn round(&self, gpu: &Gpu, value: u32) -> Result<()> {
        let (stream, route, copier) = (gpu.stream(), ROUTES[value as usize % 2], &self.copier);
        let array = Array2D::zeros(stream, [512, 512])?;
        array.copy_from(&Pitched2D::filled(stream, [512, 512], value)?)?;
        let (texture, output) =
            (Texture::new(&array, Sampler::pixels())?, Linear::zeros(stream, [32])?);
        drop(array);
        let launch = |pause| copier.launch((route, stream), &output, &texture, pause);
        time_launches(stream, 3.try_into()?, || launch(0))?;
        assert_eq!(output.download()?.texels(), [value; 32]);
        copier.launch((Route::Checked, stream), &output, &self.shared, 0)?;
        assert_eq!(output.download()?.texels(), [7; 32]);
        Ok(launch(1000)?)
    }

    /// Each thread does at least `least` rounds, and goes on until `time` is up. Gives the total.
    fn run(&self, least: u32, time: Duration) -> Result<u32> {
        let (end, failed) = (Instant::now() + time, AtomicBool::new(false));
        let rounds = |(gpu, first): (&Gpu, u32)| -> Result<u32> {
            let mut count = 0;
            while count < least || (Instant::now() < end && !failed.load(Ordering::Relaxed)) {
                self.round(gpu, first + count)
                    .inspect_err(|_| failed.store(true, Ordering::Relaxed))?;
                count += 1;
            }
            Ok(count)
        };
        thread::scope(|scope| {
            let jobs = self.gpus.iter().zip((0..).step_by(1 << 24));
            let threads = Vec::from_iter(jobs.map(|job| scope.spawn(move || rounds(job))));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        })
    }
}

/// `STRESS_SECONDS=30` makes it a long test.
#[test]
#[ignore = "needs a GPU"]
fn gpu_16_threads_create_launch_time_copy_and_drop() -> Result<()> {
    let seconds = env::var("STRESS_SECONDS").map_or(Ok(1), |text| text.parse())?;
    let crowd = Crowd::new()?;
    let stream = crowd.gpus[0].stream();
    crowd.run(2, Duration::from_millis(300 * seconds))?;
    // The driver's own pools may take one more step long after they seem to have settled. But a slow
    // leak pauses between its steps too, so after a step the memory must stay level for far longer.
    let mut levels = vec![free_bytes(stream)?];
    for period in [seconds, 8 * seconds, 8 * seconds] {
        let rounds = crowd.run(2, Duration::from_secs(period))?;
        println!("{rounds} rounds");
        let level = free_bytes(stream)?;
        if levels.last() == Some(&level) {
            return Ok(());
        }
        levels.push(level);
    }
    anyhow::bail!("the free bytes changed in every period: {levels:?}")
}

/// The allocations, arrays, textures, surfaces, streams, events, modules and graphs that are alive.
fn live_handles() -> Result<usize> {
    type Count = unsafe extern "C" fn(*mut usize) -> sys::CUresult;
    let mut count = 0;
    // SAFETY: this is the function's signature, and it writes one number.
    unsafe { sys::culib().get::<Count>(b"emulatorCountLiveHandles")?(&mut count) }.result()?;
    Ok(count)
}

/// Fails unless all that `work` has made is gone soon after it returns.
fn assert_leaves_nothing(work: impl FnOnce() -> Result<()>) -> Result<()> {
    // The stream keeps the context alive, whose end would free what has leaked.
    let stream = new_stream()?;
    // The driver reports the end of a graph from a thread of its own. What the graph kept is then
    // freed when storage is next made.
    let after_a_pause = || {
        thread::sleep(Duration::from_millis(50));
        drop(Linear::<u8>::zeros(&stream, [1])?);
        live_handles()
    };
    let before = after_a_pause()?;
    work()?;
    for _ in 0..100 {
        if after_a_pause()? <= before {
            return Ok(());
        }
    }
    anyhow::bail!("{} handles have leaked", live_handles()? - before)
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_16_threads_hold_no_more_handles_over_time_and_leave_none() -> Result<()> {
    assert_leaves_nothing(|| {
        let crowd = Crowd::new()?;
        crowd.run(2, Duration::ZERO)?;
        let early = live_handles()?;
        crowd.run(8, Duration::ZERO)?;
        // The shared texture and its storage may each keep an event for each stream, and a spare.
        let late = live_handles()?;
        assert!(late <= early + 2 * (THREADS + 1), "{early} handles became {late}");
        Ok(())
    })
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_random_work_leaves_no_handles() -> Result<()> {
    assert_leaves_nothing(|| random_work(6))
}
