//! The model against a recording, and against the live card.

use common::gpu::Version;
use common::shape::ShapeKind;
use common::untyped::{Format, Layout, Placement, Scalar};
use common::{Address, Filter, Read, Sampler};
use rayon::prelude::*;

use super::*;
use crate::case::Case;
use crate::gpu::Prober;
use crate::job::{Job, Lookup};

const MEASURED_ARCHITECTURE: Version = Version { major: 9, minor: 0 };

#[test]
fn the_model_replays_a_recording_from_an_h100() -> Result<()> {
    let mut lookups = 0;
    for (index, line) in include_str!("../recorded-on-nvidia-h100.jsonl").lines().enumerate() {
        let case: Case = serde_json::from_str(line)?;
        let recorded = serde_json::from_str::<serde_json::Value>(line)?["results"].take();
        let predicted = Job::new(&case)?.answer_with_model()?;
        assert_eq!(serde_json::json!(predicted), recorded, "line {}", index + 1);
        lookups += predicted.len();
    }
    assert!(lookups > 3000);
    Ok(())
}

#[test]
fn the_model_answers_any_random_case() -> Result<()> {
    for seed in 0..5000 {
        let case = random::small_case(seed);
        assert_eq!(Job::new(&case)?.answer_with_model()?.len(), case.coords.len());
    }
    Ok(())
}

/// Counts where the model and the card differ.
struct Tally {
    prober: Prober,
    lookups: usize,
    differing: usize,
    largest_step: u32,
    examples: Vec<String>,
}

impl Tally {
    fn new() -> Result<Self> {
        let prober = Prober::new(None)?;
        Ok(Self { prober, lookups: 0, differing: 0, largest_step: 0, examples: Vec::new() })
    }

    fn add(&mut self, job: &Job, predicted: &[[u32; 4]]) -> Result<()> {
        let answers = self.prober.answer(job)?;
        self.lookups += answers.len();
        let pairs = predicted.iter().zip(&answers).zip(&job.lookups);
        for (count, ((model, card), lookup)) in pairs.filter(|((a, b), _)| a != b).enumerate() {
            self.differing += 1;
            let steps = model.iter().zip(card).map(|(a, b)| a.abs_diff(*b));
            self.largest_step = steps.fold(self.largest_step, u32::max);
            if count == 0 && self.examples.len() < 10 {
                let (layout, sampler) = (job.layout, job.sampler);
                self.examples
                    .push(format!("{layout} {sampler:?} {lookup:?}: {model:x?}, not {card:x?}"));
            }
        }
        Ok(())
    }

    fn finish(self) {
        let Self { prober: Prober { device, .. }, lookups, differing, largest_step, examples } =
            self;
        let summary = format!("{differing} of {lookups} lookups differ on the {}", device.name);
        println!("{summary}");
        let cause = match device.compute_capability {
            MEASURED_ARCHITECTURE => "The model is wrong.".to_owned(),
            other => format!(
                "The model was measured on compute capability {MEASURED_ARCHITECTURE} and this is \
                 {other}, so that is a difference between architectures."
            ),
        };
        let examples = examples.join("\n");
        assert!(
            differing == 0,
            "{summary}, by up to {largest_step} in their bits. {cause}\n{examples}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_with_the_model_on_ten_million_random_lookups() -> Result<()> {
    let mut tally = Tally::new()?;
    // The emulator asks the model too, so there this shows only that each setting reaches it.
    let step = if common::gpu::Device::select(None)?.is_emulator() { 20 } else { 1 };
    let seeds: Vec<u64> = (100_000..120_400).step_by(step).collect();
    for batch in seeds.chunks(128) {
        let predict = |&seed: &u64| {
            let job = Job::new(&random::case(seed, true, 512))?;
            Ok((job.answer_with_model()?, job))
        };
        for (predicted, job) in batch.par_iter().map(predict).collect::<Result<Vec<_>>>()? {
            tally.add(&job, &predicted)?;
        }
    }
    assert!(tally.lookups >= 10_000_000 / step);
    tally.finish();
    Ok(())
}

/// Every 8- and 16-bit pattern, and floats with every sign, exponent and kind of NaN.
#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_with_the_model_on_every_stored_value() -> Result<()> {
    let mut tally = Tally::new()?;
    for (_, scalar) in job::SCALARS {
        let pattern = |i: u32| (i * 0x1_0001).to_le_bytes().into_iter().take(scalar.bytes());
        let read = if scalar.is_float() || scalar.bytes() == 4 {
            Read::Element
        } else {
            Read::NormalizedFloat
        };
        let mut samplers = vec![Sampler::pixels(), Sampler::pixels().read(read)];
        if !matches!(scalar, Scalar::U32 | Scalar::I32) {
            samplers.push(Sampler::pixels().read(read).filter(Filter::Linear));
        }
        for sampler in samplers {
            let lookup = |x| Lookup { point: [x as f32 + 0.5, 0.0, 0.0], ..Lookup::default() };
            let job = Job {
                layout: Layout::new(
                    Format::new(scalar, 1)?,
                    ShapeKind::D1,
                    &[65_536],
                    Placement::Array,
                )?,
                sampler,
                gather_channel: None,
                texels: (0..65_536).flat_map(pattern).collect(),
                lookups: (0..65_536).map(lookup).collect(),
            };
            tally.add(&job, &job.answer_with_model()?)?;
        }
    }
    tally.finish();
    Ok(())
}

/// The random cases keep to one long axis, and to small cubes.
#[test]
#[ignore = "needs a GPU"]
fn gpu_card_agrees_with_the_model_on_large_textures() -> Result<()> {
    let (mut tally, random) = (Tally::new()?, &mut fastrand::Rng::with_seed(1));
    let mut cases = vec![
        (ShapeKind::D2, vec![16_384, 1000]),
        (ShapeKind::D2, vec![20_011, 100]),
        (ShapeKind::D2, vec![70_001, 9001]),
        (ShapeKind::D3, vec![9001, 5, 3000]),
        (ShapeKind::D3, vec![5, 7, 32_767]),
        (ShapeKind::Layered2D, vec![5, 7, 2047]),
    ];
    cases.extend(
        [1000, 4231, 8193, 16_385, 20_011].map(|width| (ShapeKind::Cube, vec![width, width, 6])),
    );
    cases
        .extend([2049, 2300, 2301, 16_383, 16_385].map(|depth| (ShapeKind::D3, vec![5, 7, depth])));
    for (shape, size) in cases {
        let layout = Layout::new(Format::new(Scalar::U8, 1)?, shape, &size, Placement::Array)?;
        let mut texels = vec![0; layout.texel_count()];
        random.fill(&mut texels);
        let sampler = Sampler::normalized().read(Read::NormalizedFloat).filter(Filter::Linear);
        let sampler = if shape == ShapeKind::Cube {
            sampler.seamless()
        } else {
            sampler.address(Address::Wrap)
        };
        let count = if texels.len() > 1 << 20 { 200_000 } else { 2000 };
        let lookup = |_| Lookup {
            point: [(); 3].map(|()| 2.0 * random.f32() - 1.0),
            layer: random.i32(0..2047),
            lod: 0.0,
        };
        let job = Job {
            layout,
            sampler,
            gather_channel: None,
            texels,
            lookups: (0..count).map(lookup).collect(),
        };
        tally.add(&job, &job.answer_with_model()?)?;
    }
    tally.finish();
    Ok(())
}
