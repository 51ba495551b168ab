//! Damaged logs get a model or a message, never a panic. `tests/fuzz` searches for longer, with coverage guidance.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};
use stagesim_engine::{Catalogue, Options, Policies, simulate};
use stagesim_model::random::Stream;

use crate::packing::{self, Packer};
use crate::writer::two_jobs;
use crate::{arrivals, changes, clusters, graph, locality, model, read, try_read, work};

fn fuzz(name: &str, cases: u64, case: impl Fn(&mut Stream)) {
    for seed in 0..cases {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Stream::new(seed, name, [0; 2]))));
        assert!(outcome.is_ok(), "{name} failed on seed {seed}");
    }
}

fn below(random: &mut Stream, bound: usize) -> usize {
    random.below(bound as u64) as usize
}

fn pick<'a, T>(random: &mut Stream, items: &'a [T]) -> &'a T {
    &items[below(random, items.len())]
}

/// Changes, removes, repeats or cuts off bytes in a few places.
fn garble(random: &mut Stream, bytes: &mut Vec<u8>) {
    for _ in 0..=random.below(4) {
        // Headers are at the start, and a long way from the next.
        let reach = *pick(random, &[32, usize::MAX, usize::MAX]);
        let start = below(random, bytes.len().min(reach) + 1);
        let end = (start + 1 + below(random, 40)).min(bytes.len());
        match random.below(6) {
            0 => bytes.truncate(start),
            1 => drop(bytes.drain(start..end)),
            2 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            3 => bytes.iter_mut().skip(start).take(1).for_each(|byte| *byte = *pick(random, b"\0\xff\x7f\n\"\\{}[]9")),
            _ => bytes.iter_mut().skip(start).take(1).for_each(|byte| *byte ^= 1 << random.below(8)),
        }
    }
}

/// Whole, it gives the plain text's model at any block size. Garbled, it gives a log or a problem.
fn decompressor(name: &str, pack: Packer) {
    let text = two_jobs().text();
    let plain = model(&read(&text), "");
    fuzz(name, 5, |random| {
        let packed = pack(text.as_bytes(), 2 << random.below(14));
        assert_eq!(model(&read(&packed), ""), plain);
        for _ in 0..20 {
            let mut garbled = packed.clone();
            garble(random, &mut garbled);
            let _ = try_read(garbled);
        }
    });
}

#[test]
fn lz4() {
    decompressor("lz4", packing::lz4);
}

#[test]
fn snappy() {
    decompressor("snappy", packing::snappy);
}

#[test]
fn lzf() {
    decompressor("lzf", packing::lzf);
}

/// Garbled text, and archives of it under garbled names.
#[test]
fn text_and_folders() {
    let text = two_jobs().text();
    let names = [
        "events_1_app",
        "events_2_app.compact",
        "a/events_18446744073709551615_app",
        "eventlog",
        "eventlog-1--2.gz",
        "a/b",
        "events_0_",
    ];
    fuzz("text_and_folders", 100, |random| {
        let mut bytes = text.clone().into_bytes();
        garble(random, &mut bytes);
        if random.below(4) == 0 {
            let mut names: Vec<Vec<u8>> =
                (0..=random.below(3)).map(|_| pick(random, &names).as_bytes().to_vec()).collect();
            garble(random, &mut names[0]);
            let names: std::collections::BTreeSet<_> = names.iter().map(|name| String::from_utf8_lossy(name)).collect();
            bytes = packing::zip(&Vec::from_iter(names.iter().map(|name| (&**name, bytes.clone()))));
            if random.below(2) == 0 {
                garble(random, &mut bytes);
            }
        }
        stagesim_eventlog::sniff(&bytes);
        let _ = try_read(bytes);
    });
}

/// Replaces one value somewhere in an event by a plausible or an extreme one.
fn distort(random: &mut Stream, value: &mut Value) {
    const WORDS: &[&str] = &[
        "",
        "0",
        "1",
        "h0",
        "h1",
        "ANY",
        "RACK_LOCAL",
        "NODE_LOCAL",
        "FetchFailed",
        "TaskKilled",
        "ExecutorLostFailure",
        "ExceptionFailure",
        "Resubmitted",
        "ShuffleMapTask",
        "JobFailed",
        "true",
        "1.5.2",
    ];
    let mut children: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Bool(flag) => return *flag = !*flag,
        Value::Number(number) => {
            let near = number.as_i64().unwrap_or(0).saturating_add(random.below(4001) as i64 - 2000);
            let small = random.below(12) as i64;
            return *value =
                json!(pick(random, &[near, near, near, small, small, 0, -1, u32::MAX.into(), 1 << 42, i64::MAX]));
        }
        _ => return *value = json!(pick(random, WORDS)),
    };
    if !children.is_empty() {
        let child = below(random, children.len());
        distort(random, children[child]);
    }
}

/// Any log that is read can be simulated under any change: every job of it ends, unless garbled times add up
/// to more than a run may take.
#[test]
fn log_to_run() {
    let logs = [
        two_jobs(),
        arrivals::adaptive_query(),
        clusters::elastic(),
        clusters::lost_executor(),
        graph::iterations(),
        graph::failing(),
        locality::hot_host(),
        locality::two_racks(),
        work::slow_host(),
        work::speculated(),
        crate::demands::caching(280 << 20, 2),
        crate::partitions::querying([1000, 9000, 1000, 1000]),
    ];
    let settings = [
        "",
        "",
        "executors=1",
        "executors=7 cores=3",
        "spark.speculation=true",
        "spark.scheduler.mode=FAIR",
        "spark.dynamicAllocation.enabled=true",
        "spark.dynamicAllocation.enabled=false",
        "spark.locality.wait=0",
        "scale=7 host-cores=1",
        "scale=0.1 cores=3 host-cores=2",
        "spark.executor.memory=500m spark.sql.shuffle.partitions=9",
        "spark.sql.adaptive.enabled=true spark.sql.files.maxPartitionBytes=20m executors=3",
    ];
    let policies = Policies::default();
    fuzz("log_to_run", 300, |random| {
        let mut lines = pick(random, &logs).lines.clone();
        for _ in 0..=random.below(12) {
            let (line, other) = (below(random, lines.len()), below(random, lines.len()));
            match random.below(8) {
                0 => lines[line].clear(),
                1 => lines.swap(line, other),
                2 => lines.insert(line, lines[other].clone()),
                _ => {
                    let Ok(mut event) = serde_json::from_str(&lines[line]) else { continue };
                    distort(random, &mut event);
                    lines[line] = event.to_string();
                }
            }
        }
        let Ok(log) = try_read(lines.join("\n")) else { return };
        let changes = changes(settings[below(random, settings.len())]);
        log.spec.assumptions(&changes);
        let model = match stagesim_spec::resolve(&log.spec, &changes, 0, policies.infos()) {
            Ok(model) => model,
            Err(refusal) => return assert!(refusal.cause.contains("past the limit"), "{refusal}"),
        };
        match simulate(&model, &policies, Options::default()) {
            Ok(trace) => assert_eq!(trace.jobs.len(), crate::recording(&log).jobs.len()),
            Err(refusal) => {
                let is_starved = !changes.is_empty() && refusal.cause.contains("never end");
                assert!(refusal.cause.ends_with("ms of simulated time") || is_starved, "{refusal}");
            }
        }
    });
}
