//! Damaged files get a model or a message, never a panic. `tests/fuzz` searches for longer, with coverage guidance.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use stagesim_engine::{Options, Policies, simulate};
use stagesim_input::{Diagnostics, Settings, YarnFiles, write_json};

use crate::round_trip::assert_round_trips;
use crate::spark_files::{POOLS, PROPERTIES, Reader};
use crate::{EVERYTHING, policies, read, seeded, shared, try_read, yarn};

static JSON: LazyLock<String> = LazyLock::new(|| write_json(read(EVERYTHING).spec()).unwrap());

const NUMBERS: &[&str] = &["0", "1", "2", "3", "7", "50", "1000", "4294967295", "1e15", "0.001", "0.999"];
const SCRAPS: &[&str] = &[
    "",
    "-1",
    "1e400",
    "nan",
    "18446744073709551616",
    "1,500",
    "true",
    "null",
    "[]",
    "{}",
    "[[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    "\\u",
    "\\u00",
    "=",
    ":",
    ",",
    ".",
    "#",
    "\n",
    "\r",
    "\t",
    "\u{1b}",
    "\u{feff}",
    "名",
    "e\u{301}",
    "spark.",
    "<",
    ">",
    "</",
    "&a;",
    "&#0;",
    "<pool>",
    "<![CDATA[",
    "<!DOCTYPE a [<!ENTITY a '<a>&a;'>]>",
    "1979-05-27",
    "0x10",
];

#[derive(Clone, Debug)]
enum Edit {
    Number(Index, &'static str),
    DropLine(Index),
    CopyLine(Index, Index),
    /// A word becomes another word of the file.
    SwapWord(Index, Index),
    ReplaceWord(Index, &'static str),
    Insert(Index, &'static str),
    Byte(Index, u8),
    Cut(Index),
}

/// These often leave a scenario valid, and so reach the expansion and the engine.
fn gentle() -> impl Strategy<Value = Edit> {
    prop_oneof![
        6 => (any::<Index>(), select(NUMBERS)).prop_map(|(at, number)| Edit::Number(at, number)),
        2 => any::<Index>().prop_map(Edit::DropLine),
        1 => any::<(Index, Index)>().prop_map(|(from, to)| Edit::CopyLine(from, to)),
        1 => any::<(Index, Index)>().prop_map(|(from, to)| Edit::SwapWord(from, to)),
    ]
}

fn rough() -> impl Strategy<Value = Vec<Edit>> {
    let edit = prop_oneof![
        6 => gentle(),
        3 => any::<(Index, Index)>().prop_map(|(from, to)| Edit::SwapWord(from, to)),
        3 => (any::<Index>(), select(SCRAPS)).prop_map(|(at, scrap)| Edit::ReplaceWord(at, scrap)),
        3 => (any::<Index>(), select(SCRAPS)).prop_map(|(at, scrap)| Edit::Insert(at, scrap)),
        1 => any::<(Index, u8)>().prop_map(|(at, byte)| Edit::Byte(at, byte)),
        1 => any::<Index>().prop_map(Edit::Cut),
    ];
    prop::collection::vec(edit, 1..5)
}

fn edited(text: &str, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for edit in edits {
        let run = |at: &Index, within: fn(&u8) -> bool| {
            let starts = (0..bytes.len()).filter(|&i| within(&bytes[i]) && (i == 0 || !within(&bytes[i - 1])));
            let start = *at.get(&starts.chain([bytes.len()]).collect::<Vec<_>>());
            start..start + bytes[start..].iter().take_while(|byte| within(byte)).count()
        };
        let line = |at| run(at, |byte| *byte != b'\n');
        let word = |at| run(at, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let point = |at: &Index| at.index(bytes.len() + 1);
        let (range, new): (_, Vec<u8>) = match edit {
            Edit::Number(at, number) => (run(at, u8::is_ascii_digit), (*number).into()),
            Edit::DropLine(at) => (line(at), Vec::new()),
            Edit::CopyLine(from, to) => (line(to).start..line(to).start, [&bytes[line(from)], b"\n"].concat()),
            Edit::SwapWord(from, to) => (word(to), bytes[word(from)].into()),
            Edit::ReplaceWord(at, scrap) => (word(at), (*scrap).into()),
            Edit::Insert(at, scrap) => (point(at)..point(at), (*scrap).into()),
            Edit::Byte(at, byte) => (point(at)..point(at), vec![*byte]),
            Edit::Cut(at) => (point(at)..bytes.len(), Vec::new()),
        };
        bytes.splice(range, new);
    }
    bytes
}

fn assert_presentable(found: &Diagnostics) {
    let shown = found.to_string();
    assert!(shown.lines().all(|line| line.len() < 2000 && !line.contains(char::is_control)), "{shown}");
}

fn check_scenario(bytes: &[u8]) {
    match try_read(bytes).and_then(|scenario| scenario.checked(scenario.spec().seed(), &[], &policies())) {
        Ok(model) => assert_round_trips(&model),
        Err(errors) => {
            assert!(!errors.is_empty());
            assert_presentable(&errors);
        }
    }
}

fn check_settings(read: Reader, bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    std::fs::write(&path, bytes).unwrap();
    assert_presentable(&read(&path, &policies()).map_or_else(|errors| errors, |settings| settings.warnings));
}

fn fuzz<S: Strategy>(cases: S, check: impl Fn(S::Value)) {
    let outcome = TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), ..seeded(60) }).run(&cases, |case| {
        check(case);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn toml() {
    fuzz(rough(), |edits| check_scenario(&edited(EVERYTHING, &edits)));
}

#[test]
fn json() {
    fuzz(rough(), |edits| check_scenario(&edited(&JSON, &edits)));
}

#[test]
fn properties() {
    fuzz(rough(), |edits| check_settings(Settings::read_properties, &edited(PROPERTIES, &edits)));
}

#[test]
fn pools() {
    fuzz(rough(), |edits| check_settings(Settings::read_pools, &edited(POOLS, &edits)));
}

#[test]
fn capacity_scheduler() {
    fuzz(rough(), |edits| match YarnFiles::from_bytes("test", &edited(&yarn::nested(), &edits)) {
        Ok(read) => {
            assert_eq!(read.yarn.check(), []);
            assert_presentable(&read.warnings);
        }
        Err(errors) => assert_presentable(&errors),
    });
}

#[test]
fn shared_scenario() {
    fuzz(rough(), |edits| match shared::try_read(edited(shared::EVERYTHING, &edits)) {
        Ok(read) => {
            assert_eq!(read.spec.cluster.check(), []);
            assert_presentable(&read.warnings);
        }
        Err(errors) => assert_presentable(&errors),
    });
}

#[test]
fn alibaba() {
    fuzz(rough(), |edits| check_scenario(&edited(crate::workloads::TRACE, &edits)));
}

#[test]
fn scenario_to_run() {
    fuzz((prop::collection::vec(gentle(), 0..5), 0..1000u64), |(edits, seed)| {
        if let Ok(model) = try_read(edited(EVERYTHING, &edits)).and_then(|read| read.checked(seed, &[], &policies())) {
            match simulate(&model, &Policies::default(), Options::default()) {
                Ok(trace) => assert_eq!(trace.jobs.len(), model.workload.jobs.len()),
                Err(refusal) => assert!(!refusal.fix.is_empty()),
            }
        }
    });
}
