//! Every fuzz target in one binary. `run` names the target in `STAGESIM_FUZZ_TARGET`, and starts it in a scratch folder.

#![no_main]

mod checks;
mod mutate;
#[path = "../../../sim/eventlog/tests/logs/packing.rs"]
mod packing;
mod seeds;
mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

struct Target {
    name: &'static str,
    check: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
    is_text: bool,
}

static TARGETS: [Target; 7] = [
    Target { name: "log", check: targets::log, seeds: seeds::log, is_text: true },
    Target { name: "codecs", check: targets::codecs, seeds: seeds::codecs, is_text: false },
    Target { name: "scenario", check: targets::scenario, seeds: seeds::scenario, is_text: true },
    Target { name: "properties", check: targets::properties, seeds: seeds::properties, is_text: true },
    Target { name: "xml", check: targets::xml, seeds: seeds::xml, is_text: true },
    Target { name: "expressions", check: targets::expressions, seeds: seeds::expressions, is_text: true },
    Target { name: "tables", check: targets::tables, seeds: seeds::tables, is_text: true },
];

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("STAGESIM_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("STAGESIM_FUZZ_TARGET names a target")
});

fuzz_target!(init: seeds::write(&(TARGET.seeds)()), |bytes: &[u8]| (TARGET.check)(bytes));

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let edited = TARGET.is_text.then(|| mutate::edited(&buffer[..size], seed)).flatten();
    match edited.filter(|text| text.len() <= most) {
        Some(text) => {
            buffer[..text.len()].copy_from_slice(&text);
            text.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
