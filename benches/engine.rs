//! `cargo bench --bench engine -- FILE...`: the engine alone on each scenario or log, beside its floor.
//!
//! The floor is a bare event queue, the standard library's binary heap, that pushes and pops the same task ends in
//! the same order. Each figure is the best of many runs. It prints one JSON line for each file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use stagesim_engine::{Catalogue, Options, Policies, simulate};
use stagesim_model::Model;
use stagesim_session::{Cancel, Input, Session};

/// The files take turns, and so do the engine and the floor, so that a busy spell of the machine hits all alike.
const ROUNDS: u32 = 5;
const TURN: Duration = Duration::from_secs(1);

struct Case {
    file: String,
    model: Model,
    spans: Vec<(u64, u64)>,
    engine_ms: f64,
    floor_ms: f64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (policies, mut cases) = (Policies::default(), Vec::new());
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let input = Input::open(Path::new(&file), policies.infos(), &Cancel::default(), &mut |_| {})?;
        let model = Session::new(input, policies.clone()).model()?;
        let trace = simulate(&model, &policies, Options::default())?;
        let spans = trace.tasks.iter().map(|task| (task.launch, task.finish)).collect();
        cases.push(Case { file, model, spans, engine_ms: f64::MAX, floor_ms: f64::MAX });
    }
    for _ in 0..ROUNDS {
        for case in &mut cases {
            let begun = Instant::now();
            while begun.elapsed() < TURN {
                case.engine_ms = case.engine_ms.min(ms_of(|| simulate(&case.model, &policies, Options::default())));
                case.floor_ms = case.floor_ms.min(ms_of(|| replay_ends(&case.spans)));
            }
        }
    }
    for Case { file, spans, engine_ms, floor_ms, .. } in cases {
        println!(r#"{{"file":{file:?},"tasks":{},"engine_ms":{engine_ms:.3},"floor_ms":{floor_ms:.3}}}"#, spans.len());
    }
    Ok(())
}

fn replay_ends(spans: &[(u64, u64)]) -> u64 {
    let (mut queue, mut checksum) = (BinaryHeap::new(), 0);
    for (task, &(launch, finish)) in (0u32..).zip(spans) {
        while let Some(&Reverse((end, id))) = queue.peek()
            && end <= launch
        {
            checksum += u64::from(id);
            queue.pop();
        }
        queue.push(Reverse((finish, task)));
    }
    std::iter::from_fn(|| queue.pop()).fold(checksum, |sum, Reverse((_, id))| sum + u64::from(id))
}

fn ms_of<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    black_box(work());
    started.elapsed().as_secs_f64() * 1e3
}
