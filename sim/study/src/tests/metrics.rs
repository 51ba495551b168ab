use stagesim_model::{Measure, Metric};

use super::*;
use crate::check_expectations;

fn values<const N: usize>(fixture: &Fixture, measures: [&str; N]) -> [f64; N] {
    let metrics = fixture.metrics();
    measures.map(|text| metrics.value(&fixture.model, &Measure::parse(text).unwrap()).unwrap())
}

#[test]
fn two_jobs_worked_by_hand() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    assert_eq!(
        values(&fixture, ["makespan", "mean", "p95", "pool.bi.makespan", "job.long.max"]),
        [21e3, 20e3, 20e3, 20e3, 20e3]
    );
    // 41 of 42 core-seconds are used. The slowdowns are 1 and 20, so Jain's index is 21^2 / (2 * 401).
    let rest = ["utilization", "core_hours", "pool.bi.core_hours", "slowdown", "pool.bi.slowdown", "fairness"];
    assert_eq!(values(&fixture, rest), [0.97619, 0.011667, 0.000278, 10.5, 20.0, 0.549875]);
}

#[test]
fn an_application_lives_from_time_zero_and_pays_for_idle_executors() {
    let late = "cluster = { executors = 2, cores = 1 }
        jobs = [{ name = 'j', at = '27s', stages = [{ partitions = 1, cost = '9s' }] }]";
    assert_eq!(
        values(&Fixture::new(late), ["makespan", "core_hours", "app_time", "app_core_hours"]),
        [9e3, 0.005, 36e3, 0.02]
    );
    assert!(Measure::parse("job.j.app_time").is_err());
}

#[test]
fn percentiles_take_the_nearest_rank_and_the_median_the_middle() {
    // On one core, 20 jobs of 1 s take 1, 2, ... 20 s.
    let job = |index| format!("{{ name = 'j{index}', stages = [{{ partitions = 1, cost = '1s' }}] }}");
    let jobs = (0..20).map(job).collect::<Vec<_>>().join(", ");
    let fixture = Fixture::new(&format!("cluster = {{ executors = 1, cores = 1 }}\njobs = [{jobs}]"));
    assert_eq!(values(&fixture, ["median", "p95", "max"]), [10_500.0, 19_000.0, 20_000.0]);
}

#[test]
fn alone_a_job_runs_a_stage_that_it_shared_and_skips_one_that_was_done() {
    let alone: Vec<_> = Fixture::new(SHARED_STAGE).metrics().jobs.iter().map(|job| job.alone).collect();
    // The second job came 1 s into the 8 s of the map stage.
    assert_eq!(alone, [Some(9_000), Some(9_000), Some(2_000)]);
}

#[test]
fn failed_attempts_are_waste_and_a_failed_job_misses_its_deadline() {
    let fixture = Fixture::new(
        "cluster = { executors = 1, cores = 1 }
        jobs = [
          { name = 'late', deadline = '3s', stages = [{ partitions = 1, cost = '2s', failures = [1] }] },
          { name = 'doomed', at = '4s', deadline = '1h', stages = [{ partitions = 1, cost = '1s', failures = [4] }] },
          { name = 'on time', at = '8s', deadline = '2s', stages = [{ partitions = 1, cost = '2s' }] },
        ]",
    );
    assert_eq!(values(&fixture, ["wasted_work", "failed_jobs", "missed_deadlines"]), [0.6, 1.0, 2.0]);
    let expected =
        "3 jobs ran 7 tasks in 10 s, keeping 100% of the cores busy. 1 job failed. 2 of 3 deadlines were missed.";
    assert_eq!(fixture.metrics().headline(), expected);
}

#[test]
fn executors_and_stages_have_their_own_figures() {
    let fixture = Fixture::new(HOT_HOST);
    let metrics = fixture.metrics();
    assert_eq!(metrics.overall.value(Metric::Locality), Some(0.5));
    let busy: Vec<_> = metrics.executors(&fixture.trace).iter().map(|executor| executor.utilization).collect();
    assert_eq!(busy, [Some(0.666667), Some(0.8)]);
    let stage = metrics.stages(&fixture.trace).to_vec()[0];
    assert_eq!((stage.median_task, stage.longest_task), (Some(10_000), Some(12_000)));
}

#[test]
fn each_expectation_gets_a_sentence() {
    let fixture = Fixture::new(&format!(
        "variants = [{{ name = 'fair', 'spark.scheduler.mode' = 'FAIR' }}]
        expect = [
          {{ metric = 'p95', pool = 'bi', variant = 'fair', under = '10s' }},
          {{ metric = 'p95', pool = 'bi', under = '10s' }},
          {{ metric = 'slowdown', at_most = 10.5 }},
        ]{LONG_AND_SHORT}"
    ));
    let cheap = Metrics::new(&fixture.model, &fixture.trace, &fixture.policies, Slowdowns::Never);
    let checked =
        check_expectations(&fixture.setup(), &fixture.scenario.spec().question, Some((&fixture.model, &cheap)))
            .unwrap();
    assert_eq!(
        checked.iter().map(|check| (check.met, check.sentence.as_str())).collect::<Vec<_>>(),
        [
            (true, "Under fair, pool bi's p95 is 5 s, which is under 10 s."),
            (false, "Pool bi's p95 is 20 s, but should be under 10 s."),
            (true, "Slowdown is 10.5, which is at most 10.5."),
        ]
    );
}
