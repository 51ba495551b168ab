//! Requests, progress and cancellation, without the command line.

use std::path::Path;

use stagesim_engine::{Catalogue, Declines, Policies};
use stagesim_model::Change;
use stagesim_session::{Cancel, CompareRequest, Error, Input, Progress, RunRequest, RunResult, Session};
use stagesim_study::{Focus, Request, Slowdowns};

const RUN: RunRequest = RunRequest { declines: Declines::None, slowdowns: Slowdowns::Never };

/// One stage of tasks of 2 s, on one executor with four cores.
fn one_stage(tasks: u32) -> Session {
    let text = format!(
        "version = 1\ncluster = {{ executors = 1, cores = 4 }}\n\
         rdds = [{{ name = 'input', partitions = {tasks}, cost = '2s' }}]\njobs = [{{ name = 'count', rdd = 'input' }}]"
    );
    let policies = Policies::default();
    Session::new(Input::parse("one stage", &text, policies.infos()).unwrap(), policies)
}

fn sizes() -> CompareRequest {
    CompareRequest { grid: vec![(1..=3).map(Change::Executors).collect()], seeds: Some(1), by: None }
}

#[test]
fn a_result_is_typed_crosses_threads_and_serializes() {
    let session = Session { changes: vec![Change::Executors(2)], ..one_stage(10) };
    let result: RunResult = std::thread::spawn(move || session.run(RUN, &mut |_| {})).join().unwrap().unwrap();
    assert_eq!((result.run.times().busy, result.run.trace.tasks.len()), (4000, 10));
    let json = serde_json::to_value(&result).unwrap();
    assert_eq!([&json["busy_ms"], &json["makespan_ms"], &json["tasks"]], [4000, 4000, 10]);
}

#[test]
fn a_sweep_counts_its_runs_and_passes_no_row_on_once_it_is_cancelled() {
    let (session, mut seen) = (one_stage(10), Vec::new());
    let prepared = session.compare(&sizes()).unwrap();
    let result = prepared.run(&mut |_| Ok(()), &mut |progress| seen.push(progress)).unwrap();
    assert_eq!(seen, [0, 1, 2, 3].map(|done| Progress::Runs { done, total: Some(3) }));
    assert_eq!(result.comparison.ranking, [2, 1, 0]);

    let mut rows = 0;
    let count = &mut |_: &_| {
        rows += 1;
        Ok(())
    };
    let after_one = &mut |progress| {
        if matches!(progress, Progress::Runs { done: 1, .. }) {
            session.cancel.cancel();
        }
    };
    assert_eq!(prepared.run(count, after_one).unwrap_err(), Error::Cancelled);
    assert_eq!(rows, 1);
}

#[test]
fn a_simulation_stops_in_mid_run() {
    let (session, mut seen) = (one_stage(200_000), Vec::new());
    let outcome = session.run(RUN, &mut |progress| {
        seen.push(progress);
        if progress != Progress::Preparing {
            session.cancel.cancel();
        }
    });
    assert_eq!(outcome.unwrap_err(), Error::Cancelled);
    assert!(matches!(seen[..], [Progress::Preparing, Progress::Simulating { tasks: 1..100_000 }]), "{seen:?}");
}

#[test]
fn a_cancelled_search_or_explanation_gives_no_half_answer() {
    let session = one_stage(10);
    assert_eq!(session.tune(&Request::default(), &mut |_| session.cancel.cancel()).unwrap_err(), Error::Cancelled);
    let session = Session { cancel: Cancel::default(), ..session };
    assert!(session.explain(&Focus::default(), &mut |_| {}).is_ok());
    assert_eq!(session.explain(&Focus::default(), &mut |_| session.cancel.cancel()).unwrap_err(), Error::Cancelled);
}

#[test]
fn the_reading_of_a_log_stops_at_once() {
    let log = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/mixed-base.zstd");
    let reports = |cancels: bool| {
        let (cancel, mut reports) = (Cancel::default(), 0);
        let outcome = Input::open(&log, &[], &cancel, &mut |progress| {
            reports += u32::from(progress != Progress::Opening);
            if cancels {
                cancel.cancel();
            }
        });
        (outcome.err(), reports)
    };
    assert!(matches!(reports(false), (None, 2..)));
    assert_eq!(reports(true), (Some(Error::Cancelled), 1));
}
