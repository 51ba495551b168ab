//! Each target reads its bytes as the command line would, and uses what was accepted.

use std::path::Path;
use std::sync::LazyLock;

use stagesim_engine::Policies;
use stagesim_eventlog::{read_stream, sniff};
use stagesim_input::{
    Scenario, Settings, SharedScenario, YarnFiles, changed_properties, edited_scheduler_file, is_shared_scenario,
    read_instance_types, write_toml,
};
use stagesim_model::shared::Manager;
use stagesim_model::{Change, Prices};
use stagesim_report::{Journal, Printable, SurveyReport};
use stagesim_session::share::{SharedSession, SharedSource};
use stagesim_session::survey::{Selection, Shard, Surveyor};
use stagesim_session::{Cancel, settings};
use stagesim_spec::Spec;
use stagesim_spec::shared::{SharedBound, SharedChange, SharedMeasure, SharedSpec};
use stagesim_study::OfferWindow;
use stagesim_study::share::SharedGoal;

use crate::checks::{
    accepted, is_small, may_leave_folder, policies, presentable, resolve_and_run, resolve_and_share, run, saved,
};

const SHARED_TEXT: &[u8] = include_bytes!("../seeds/shared.toml");

// What settings are tried on.
static SCENARIO: LazyLock<Spec> = LazyLock::new(|| {
    Scenario::from_bytes("test", include_bytes!("../seeds/small.toml"), policies()).unwrap().spec().clone()
});
static LOG: LazyLock<Spec> = LazyLock::new(|| {
    read_stream(&include_bytes!("../../cases/tune-standalone.log")[..], &mut |_| Ok(())).unwrap().spec
});
static SHARED: LazyLock<SharedSpec> = LazyLock::new(|| {
    SharedScenario::from_bytes("test", SHARED_TEXT, policies(), &mut |_| Ok(LOG.clone())).unwrap().spec
});

pub(crate) fn log(bytes: &[u8]) {
    const WHAT_IFS: [&str; 8] = [
        "",
        "executors=7 cores=3",
        "spark.speculation=true spark.scheduler.mode=FAIR",
        "spark.dynamicAllocation.enabled=true",
        "spark.dynamicAllocation.enabled=false spark.locality.wait=0",
        "scale=0.1 cores=3 host-cores=2",
        "spark.executor.memory=500m spark.sql.shuffle.partitions=9",
        "spark.sql.adaptive.enabled=true spark.sql.files.maxPartitionBytes=20m executors=3",
    ];
    sniff(bytes);
    let Some((_, log)) = accepted(stagesim_eventlog::read_with_usage(saved(bytes), &mut |_| Ok(()))) else { return };
    let Some(log) = accepted(log).filter(|log| is_small(&log.spec.model)) else { return };
    // One use for each input keeps the runs quick.
    match WHAT_IFS.get(bytes.len() % (WHAT_IFS.len() + 1)) {
        Some(what_if) => {
            let pairs = what_if.split_whitespace().filter_map(|setting| setting.split_once('='));
            resolve_and_run(&log.spec, &Vec::from_iter(pairs.map(|(key, value)| Change::parse(key, value).unwrap())));
        }
        None => import(&log.spec),
    }
}

/// What `import` writes must be read again.
fn import(spec: &Spec) {
    if stagesim_spec::resolve(spec, &[], spec.seed(), policies()).is_ok()
        && let Some(text) = accepted(write_toml(spec))
    {
        let read = Scenario::from_bytes("imported", text.as_bytes(), policies());
        resolve_and_run(read.unwrap_or_else(|errors| panic!("{errors}")).spec(), &[]);
    }
}

pub(crate) fn codecs(bytes: &[u8]) {
    sniff(bytes);
    accepted(read_stream(bytes, &mut |_| Ok(())));
    // An archive on disk is read in place.
    if bytes.starts_with(b"PK") || bytes.get(257..262) == Some(b"ustar") {
        let path = saved(bytes);
        accepted(stagesim_eventlog::read(path, &mut |_| Ok(())));
        stagesim_input::foreign_archive(path);
    }
}

pub(crate) fn scenario(bytes: &[u8]) {
    if may_leave_folder(bytes) {
        return;
    }
    if is_shared_scenario(bytes) {
        if let Some(read) = accepted(SharedScenario::from_bytes("test", bytes, policies(), &mut |_| Ok(LOG.clone()))) {
            presentable(&read.warnings);
            resolve_and_share(&read.spec);
        }
    } else if let Some(read) = accepted(Scenario::from_bytes("test", bytes, policies())) {
        presentable(read.warnings());
        if let Some(model) = accepted(read.checked(read.spec().seed(), &[], policies())) {
            run(model);
        }
    }
}

fn apply(read: Option<Settings>) {
    let Some(Settings { changes, warnings }) = read else { return };
    presentable(&warnings);
    if !changes.is_empty() {
        resolve_and_run(&SCENARIO, &changes);
        resolve_and_run(&LOG, &changes);
    }
}

pub(crate) fn properties(bytes: &[u8]) {
    if may_leave_folder(bytes) {
        return;
    }
    let text = String::from_utf8_lossy(bytes);
    let conf = || text.lines().map(String::from).collect();
    match bytes.len() % 4 {
        0 => apply(accepted(Settings::read_properties(saved(bytes), policies()))),
        1 => {
            let overlay = settings::Overlay { conf: conf(), ..Default::default() };
            let changes = accepted(overlay.changes(policies(), &mut |warnings| drop(settings::condensed(warnings))));
            apply(changes.map(|changes| Settings { changes, ..Settings::default() }));
        }
        2 => share(|source| source.overlay.properties_file = Some(saved(bytes).into())),
        _ => share(|source| source.overlay.conf = conf()),
    }
}

/// `stagesim share` with some flags.
fn share(set_flags: impl FnOnce(&mut SharedSource)) {
    static FILE: LazyLock<&Path> = LazyLock::new(|| {
        std::fs::write("shared.toml", SHARED_TEXT).unwrap();
        Path::new("shared.toml")
    });
    let mut source = SharedSource { paths: vec![FILE.to_path_buf()], ..SharedSource::default() };
    set_flags(&mut source);
    match SharedSession::open(&source, Policies::default(), &Cancel::default(), &mut drop, &mut |_| {}) {
        Ok(session) => resolve_and_share(&session.spec),
        Err(stagesim_session::Error::Refused(refusal)) => presentable(&refusal),
        Err(stagesim_session::Error::Cancelled) => panic!("nothing cancels it"),
    }
}

pub(crate) fn xml(bytes: &[u8]) {
    if bytes.windows(5).any(|word| word == b"<pool") {
        return apply(accepted(Settings::read_pools(saved(bytes), policies())));
    }
    let Some(YarnFiles { yarn, scheduler_file, warnings }) = accepted(YarnFiles::from_bytes("test", bytes)) else {
        return;
    };
    presentable(&warnings);
    assert_eq!(yarn.check(), []);
    let mut spec = SHARED.clone();
    if let Manager::Yarn(other) = &spec.cluster.manager {
        changed_properties(other, &yarn);
    }
    scheduler_file.and_then(|file| edited_scheduler_file(&file, &yarn));
    spec.cluster.manager = Manager::Yarn(yarn);
    resolve_and_share(&spec);
}

/// The input is a flag's name, a space, and its value.
pub(crate) fn expressions(bytes: &[u8]) {
    let Some((flag, value)) = str::from_utf8(bytes).ok().and_then(|text| text.split_once(' ')) else { return };
    let (list, one) = (vec![value.to_owned()], Some(value.to_owned()));
    match flag {
        "require" => {
            accepted(settings::bounds(&list));
            for clock in [None, SHARED.clock] {
                accepted(SharedBound::parse(value, clock));
            }
        }
        "by" => {
            accepted(settings::measure("--by", Some(value)));
            accepted(SharedMeasure::parse(value));
        }
        "goal" => drop(accepted(SharedGoal::parse(value))),
        "vary" if !may_leave_folder(bytes) => vary(value),
        "offers" => drop(accepted(OfferWindow::parse(value))),
        "shard" => drop(accepted(Shard::parse(value))),
        "price" => drop(accepted(settings::price(value))),
        "seeds" => drop(accepted(settings::positive(value))),
        "deadline" => {
            accepted(settings::constraints(Some(value), &[]));
            share(|source| source.deadlines = list);
        }
        "at" => share(|source| source.at = list),
        "after" => share(|source| source.after = list),
        "queue" => share(|source| source.queues = list),
        "starts" => share(|source| source.starts = one),
        "capacities" => share(|source| source.capacities = one),
        "host-memory" => share(|source| source.host_memory = one),
        _ => {}
    }
}

/// Only the last of a key's values is run.
fn vary(text: &str) {
    for last in
        accepted(settings::grid(&[text.into()], policies(), &mut drop)).iter().flatten().flat_map(|it| it.last())
    {
        apply(Some(Settings { changes: vec![last.clone()], ..Settings::default() }));
    }
    if let Some((key, values)) = text.split_once('=')
        && let Some(last) = accepted(stagesim_study::listed_values(key, values)).and_then(|mut values| values.pop())
        && let Some(change) = accepted(SharedChange::parse(key, &last))
        && let Some(spec) = accepted(SHARED.changed(&[change]))
    {
        resolve_and_share(&spec);
    }
}

/// The first byte chooses the reader.
pub(crate) fn tables(bytes: &[u8]) {
    let prices = Prices::Rates { core: 1.0, gb: 0.0 };
    match bytes.split_first() {
        Some((b'A', trace)) => scenario(trace),
        Some((b'I', table)) => {
            if let Some(types) = accepted(read_instance_types(saved(table))) {
                let (mut spec, chosen) = (LOG.clone(), Change::InstanceType(types[0].name.clone()));
                spec.model.billing =
                    Some(stagesim_model::Billing::new(Prices::Hosts { types: types.into(), chosen: None }));
                resolve_and_run(&spec, &[chosen]);
            }
        }
        Some((b'R', rules)) => apply(accepted(Settings::read_pool_rules(&[saved(rules).to_string_lossy()]))),
        Some((b'J', journal)) => {
            std::fs::write("survey.jsonl", journal).unwrap();
            let merged = accepted(Journal::merge(&["survey.jsonl".into()]));
            let journal = merged.unwrap_or_else(|| Journal::resume(Path::new("."), prices, None));
            if let Some(report) = accepted(SurveyReport::new(journal)) {
                assert!(!report.text().is_empty() && !report.json().is_empty());
                accepted(report.applications());
            }
        }
        Some((b'L', list)) if !may_leave_folder(list) && !list.windows(2).any(|pair| pair == b"..") => {
            let surveyor = Surveyor { prices, policies: Policies::default(), threads: None, cancel: Cancel::default() };
            let (folder, shard) = (Path::new("logs"), Some(Shard { number: 1, of: 2 }));
            accepted(surveyor.list(Selection { folder, list: Some(saved(list)), shard, skipped: None }));
        }
        _ => {}
    }
}
