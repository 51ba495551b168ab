//! `share` against applications that really overlapped on one standalone master, predicted from their solo logs.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;

use crate::stagesim;

#[derive(serde::Deserialize)]
struct Real {
    mix: String,
    hosts: String,
    host_cores: String,
    file: String,
    submit_ms: u64,
    finish_ms: f64,
}

#[derive(serde::Deserialize)]
struct Predicted {
    finish_ms: f64,
    finish_low_ms: f64,
    finish_high_ms: f64,
}

/// The median and the worst error in finish time, and the share of real ends that are in their range.
fn score(folder: &str) -> (f64, f64, f64) {
    let mut mixes: BTreeMap<String, Vec<Real>> = BTreeMap::new();
    for real in csv::Reader::from_path(format!("{folder}/truth.csv")).unwrap().deserialize::<Real>().map(Result::unwrap)
    {
        mixes.entry(real.mix.clone()).or_default().push(real);
    }
    let (mut errors, mut in_range) = (Vec::new(), 0);
    for (name, mix) in mixes {
        let logs: Vec<_> = mix.iter().map(|real| format!("{folder}/{}", real.file)).collect();
        let at = mix.iter().map(|real| real.submit_ms.to_string()).collect::<Vec<_>>().join(",");
        let mut args = vec!["share", "--format", "csv", "--at", &at];
        args.extend(["--hosts", &mix[0].hosts, "--host-cores", &mix[0].host_cores]);
        args.extend(logs.iter().map(String::as_str));
        let out = tempfile::tempdir().unwrap();
        stagesim(&args, out.path(), Stdio::null());
        let rows = fs::read(out.path().join("applications.csv")).unwrap();
        for (real, predicted) in mix.iter().zip(csv::Reader::from_reader(&rows[..]).deserialize::<Predicted>()) {
            let Predicted { finish_ms, finish_low_ms, finish_high_ms } = predicted.unwrap();
            let error = finish_ms / real.finish_ms - 1.0;
            println!(
                "{name}, {}: {:+.1}%, {} in {finish_low_ms}..{finish_high_ms}",
                real.file,
                error * 100.0,
                real.finish_ms
            );
            errors.push(error.abs());
            in_range += u32::from((finish_low_ms..=finish_high_ms).contains(&real.finish_ms));
        }
    }
    errors.sort_by(f64::total_cmp);
    let score = (errors[errors.len() / 2], errors[errors.len() - 1], f64::from(in_range) / errors.len() as f64);
    println!("{folder}: {score:.3?}");
    score
}

#[test]
fn applications_of_a_minute_or_more_end_near_their_real_times() {
    let (median, worst, in_range) = score("tests/event_logs/overlaps/long");
    assert!(median <= 0.05 && worst <= 0.15 && in_range >= 0.8);
}

/// A third of each is the start of JVMs, and those of all applications compete for the recording's two cores.
#[test]
fn applications_of_half_a_minute_end_less_near() {
    let (median, worst, _) = score("tests/event_logs/overlaps");
    assert!(median <= 0.1 && worst <= 0.25);
}
