//! Past a limit there is a refusal that names it. Below, deep and long inputs work.

use crate::{HEAD, ONE_JOB, mistakes, model};

const DEEP: usize = 50_000;

#[test]
fn each_limit_is_named() {
    let template = |arrivals: &str, stages: &str| {
        format!("{HEAD}[[jobs]]\nname = 'j'\narrivals = {{ kind = 'periodic', {arrivals} }}\nstages = [{stages}]")
    };
    let (small, large) = ("{ partitions = 1, cost = 1 },", "{ partitions = 9e6, cost = 1 },");
    let spread = "{ partitions = 9e6, cost = 1, locations = { replicas = 100 } }";
    for (text, limit) in [
        (template("every = 1, count = 1", "{ partitions = 4000000000, cost = 1 }"), "from 1 to 10000000"),
        (template("every = 1, count = 3", large), "20000000 tasks"),
        (template("every = 0, until = 1", small), "1000000 jobs"),
        (template("every = 1, count = 200000", &small.repeat(6)), "1000000 RDDs"),
        (template("every = 1, count = 1", spread), "bytes of memory"),
        (template("every = 1e15, count = 3", small), "simulated time"),
        (format!("{HEAD}{ONE_JOB}at = 1e16"), "simulated time"),
        (format!("cluster = {{ hosts = 1000, executors_per_host = 1000, cores = 1 }}{ONE_JOB}"), "from 1 to 100"),
        (
            format!("{HEAD}faults.executor_losses = {{ per_hour = 1e6, until = '9d', replace_after = 0 }}{ONE_JOB}"),
            "100000 executors",
        ),
        (format!("{{\"jobs\":{}{}}}", "[".repeat(DEEP), "]".repeat(DEEP)), "64 levels"),
        (format!("jobs = {}", "[".repeat(DEEP)), "only a few levels"),
        (format!("{HEAD}{} = 1", vec!["a"; DEEP].join(".")), "only a few levels"),
    ] {
        let refusal = mistakes(&text);
        assert!(refusal.contains(limit), "{limit}: {refusal}");
    }
}

#[test]
fn a_later_version_is_the_only_thing_said() {
    let refusal = mistakes("version = 2\nnovelty = true");
    assert!(refusal.starts_with("test:1: format version 2 is newer") && !refusal.contains("novelty"));
}

/// Each of the RDDs and each of the jobs depends on the next. With `closed`, the last depends on the first.
fn chains(length: usize, closed: bool) -> String {
    let links = |key: &str, rest: &str| {
        let entries = (0..length).map(|index| {
            let next =
                if index + 1 < length || closed { format!("\"{}\"", (index + 1) % length) } else { String::new() };
            format!(r#"{{"name":"{index}","{key}":[{next}],{rest}}}"#)
        });
        entries.collect::<Vec<_>>().join(",")
    };
    let (rdds, jobs) = (links("narrow", r#""partitions":1"#), links("after", r#""rdd":"0""#));
    format!(r#"{{"version":1,"cluster":{{"hosts":1,"cores":1}},"rdds":[{rdds}],"jobs":[{jobs}]}}"#)
}

#[test]
fn long_chains_need_no_recursion() {
    let workload = model(chains(DEEP, false)).workload;
    assert_eq!((workload.rdds.last().unwrap().name.as_str(), workload.jobs.len()), ("0", DEEP));
    assert_eq!(mistakes(chains(100, true)).matches("(92 more)").count(), 2);
}
