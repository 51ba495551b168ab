use proptest::prelude::*;
use stagesim_engine::{Catalogue, JobId};

use super::*;
use crate::{Cause, causes};

/// Each job's causes, as `running=1000 driver=5`.
fn worked(text: &str) -> Vec<String> {
    let fixture = Fixture::new(text);
    let spelled = |(cause, ms): (Cause, u64)| format!("{}={ms}", cause.name());
    causes(&fixture.model, &fixture.trace)
        .iter()
        .map(|job| job.entries().map(spelled).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn a_job_queues_behind_its_own_tasks_and_behind_other_jobs() {
    assert_eq!(worked(LONG_AND_SHORT), ["running=5000 own_tasks=15000", "running=1000 other_jobs=19000"]);
}

#[test]
fn a_full_cluster_is_shared_out_by_the_cores_that_each_job_holds() {
    // `other` holds one of four cores throughout, while the last task of `mine` waits 4 s.
    let text = "
        cluster = { executors = 1, cores = 4 }
        jobs = [
          { name = 'other', stages = [{ partitions = 1, cost = '60s' }] },
          { name = 'mine', stages = [{ partitions = 4, cost = '4s' }] },
        ]";
    assert_eq!(worked(text)[1], "running=4000 own_tasks=3000 other_jobs=1000");
}

#[test]
fn a_declined_core_is_a_locality_wait_and_the_penalty_a_remote_read() {
    assert_eq!(worked(HOT_HOST), ["running=10000 remote_read=2000 locality_wait=3000"]);
}

#[test]
fn a_core_too_few_for_a_task_was_not_declined() {
    let text = "
        conf.'spark.task.cpus' = 2
        hosts = [{ name = 'a' }]
        executors = [{ id = '1', host = 'a', cores = 3 }]
        jobs = [{ name = 'j', stages = [{ partitions = 2, cost = '1s', locations = [['a'], ['a']] }] }]";
    assert_eq!(worked(text), ["running=1000 own_tasks=1000"]);
}

#[test]
fn late_executors_failures_and_the_driver_each_get_their_time() {
    // The stage is ready at 100 ms and the executor at 2 s. The task fails twice, and the job wraps up for 50 ms.
    let text = "
        model.stage_delay = 100
        hosts = [{ name = 'a' }]
        executors = [{ id = '1', host = 'a', cores = 1, joins = '2s' }]
        jobs = [{ name = 'j', wrap_up = 50, stages = [{ partitions = 1, cost = '1s', failures = [2] }] }]";
    assert_eq!(worked(text), ["running=1000 no_executors=1900 retries=2000 driver=150"]);
}

#[test]
fn a_shared_stage_counts_as_the_jobs_own_from_its_submission_on() {
    let expected = ["running=5000 own_tasks=4000", "running=6000 own_tasks=3000", "running=2000"];
    assert_eq!(worked(SHARED_STAGE), expected);
}

#[test]
fn lost_map_output_is_charged_to_retries() {
    // The map runs on 1 until 4 s, and the reduce there until 1 leaves at 5 s. Its retry on 2 fails to fetch after
    // 1 ms. The stages are resubmitted 200 ms later; the map takes 4 s again, and the reduce 3 s.
    let text = "
        conf.'spark.locality.wait' = 0
        hosts = [{ name = 'a' }, { name = 'b' }]
        executors = [{ id = '1', host = 'a', cores = 1, leaves = '5s' }, { id = '2', host = 'b', cores = 1 }]
        jobs = [{ name = 'j', stages = [{ partitions = 1, cost = '4s' }, { partitions = 1, cost = '3s' }] }]";
    assert_eq!(worked(text), ["running=7000 retries=5201"]);
}

#[test]
fn a_straggler_runs_until_its_copy_takes_over() {
    let text = "
        conf = { 'spark.speculation' = true, 'spark.speculation.quantile' = 0.5 }
        cluster = { executors = 2, cores = 1 }
        jobs = [{ name = 'j', stages = [{ partitions = 2, cost = '1s', stall = [0, '60s'] }] }]";
    assert_eq!(worked(text), ["running=4100"]);
}

#[test]
fn a_cap_keeps_a_job_behind_its_own_tasks_though_cores_are_free() {
    let text = "
        conf.'spark.scheduler.mode' = 'CAPACITY'
        cluster = { executors = 1, cores = 2 }
        pools = [{ name = 'p', max_capacity = 0.5 }]
        jobs = [{ name = 'j', pool = 'p', stages = [{ partitions = 2, cost = '1s', locations = [['host1'], ['host1']] }] }]";
    assert_eq!(worked(text), ["running=1000 own_tasks=1000"]);
}

#[test]
fn a_cancelled_job_is_explained_up_to_its_end() {
    let text =
        format!("cancellations = [{{ at = '7s', job = 'short' }}, {{ at = '12s', job = 'long' }}]{LONG_AND_SHORT}");
    assert_eq!(worked(&text), ["running=2000 own_tasks=10000", "other_jobs=6000"]);
}

#[test]
fn the_explanation_names_whom_a_job_waited_for() {
    let explanation = Fixture::new(LONG_AND_SHORT).explain(Some("short"), None);
    assert_eq!(explanation.headline, "Job short took 20 s: 19 s queued behind job long and 1 s running tasks.");
    assert_eq!(explanation.jobs[0].behind_jobs, [(JobId(0), 19_000)]);
    assert_eq!(explanation.jobs[0].behind_pools, [("etl".into(), 19_000)]);
}

#[test]
fn a_task_lists_the_offers_that_it_declined_with_the_timer() {
    let task = Fixture::new(HOT_HOST).explain(None, Some(1)).task.unwrap();
    let mut timers: Vec<_> = task.declines.iter().map(|decline| (decline.time, decline.waited, decline.wait)).collect();
    timers.dedup();
    assert_eq!(timers, [(0, 0, 3000), (1000, 1000, 3000), (2000, 2000, 3000)]);
    assert_eq!(task.headline, "Task 1 spent 3 s waiting for locality, then ran for 12 s on executor 2 at ANY.");
}

prop_compose! {
    fn troubled_scenario()(
        seed in 0..1_000_000u32,
        mode in prop::sample::select(&["FIFO", "FAIR"][..]),
        [speculation, exclusion, dynamic, barrier, cache] in any::<[bool; 5]>(),
        (cpus, cores, executors) in (1..3u32, 2..5u32, 2..5u32),
        (wait, delay, timeout) in (0..4000u32, 0..40u32, 500..40_000u32),
        failures in 0.0..0.3,
        losses in 0.0..200.0,
    ) -> String {
        format!("
            seed = {seed}
            cluster = {{ executors = {executors}, cores = {cores}, racks = 2 }}
            model = {{ stage_delay = {delay}, launch_delay = {delay}, merge_delay = {delay}, locality_penalty = {{ any = 700 }} }}
            rdds = [
              {{ name = 'scan', partitions = 9, cost = {{ dist = 'exponential', mean = '1s' }}, locations = {{ replicas = 1 }}, cache = {cache} }},
              {{ name = 'group', partitions = 2, cost = '2s', shuffle = ['scan'], barrier = {barrier} }},
              {{ name = 'join', partitions = 5, cost = {{ dist = 'exponential', mean = '1s' }}, shuffle = ['scan', 'group'] }},
            ]
            jobs = [
              {{ name = 'a', rdd = 'join', pool = 'p', arrivals = {{ kind = 'poisson', every = '4s', count = 3 }} }},
              {{ name = 'b', rdd = 'group', at = 300, timeout = {timeout}, wrap_up = {delay} }},
              {{ name = 'c', pool = 'q', after = ['b'], stages = [{{ partitions = 7, cost = 900 }}, {{ partitions = 3, cost = 400 }}] }},
            ]
            [conf]
            'spark.scheduler.mode' = '{mode}'
            'spark.task.cpus' = {cpus}
            'spark.locality.wait' = {wait}
            'spark.speculation' = {speculation}
            'spark.speculation.quantile' = 0.5
            'spark.excludeOnFailure.enabled' = {exclusion}
            'spark.dynamicAllocation.enabled' = {}
            [faults]
            task_failures = {{ rate = {failures} }}
            stragglers = {{ rate = 0.1, slowdown = 8 }}
            executor_losses = {{ per_hour = {losses}, until = '1min', replace_after = '3s' }}",
            dynamic && !barrier,
        )
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn causes_add_up_whatever_goes_wrong(text in troubled_scenario()) {
        let policies = Policies::default();
        let scenario = Scenario::from_bytes("test.toml", text.as_bytes(), policies.infos()).unwrap();
        let setup = Setup { spec: scenario.spec(), policies: &policies, changes: &[], seed: scenario.spec().seed(), threads: Some(1), cancel: None };
        let model = setup.model().unwrap();
        let trace = setup.simulate(&model);
        prop_assume!(trace.is_ok());
        let trace = trace.unwrap();
        let all = causes(&model, &trace);
        for (job, causes) in trace.jobs.iter().zip(&all) {
            prop_assert_eq!(causes.total(), job.finish - job.submit);
            prop_assert!(model.conf.time(stagesim_model::Key::LocalityWait) > 0 || causes[Cause::LocalityWait] == 0);
        }
        for job in crate::explain_run(&model, &trace, &all).jobs {
            let run = &trace.jobs[job.job];
            prop_assert_eq!(job.causes, all[job.job]);
            prop_assert_eq!(job.behind_jobs.iter().map(|(_, ms)| ms).sum::<u64>(), job.causes[Cause::OtherJobs]);
            let end = job.path.iter().try_fold(run.submit, |time, step| (step.from == time).then_some(step.to));
            prop_assert_eq!(end, Some(run.finish));
        }
    }
}

#[test]
fn the_paths_of_all_jobs_at_once_are_those_that_explain_gives_one_by_one() {
    let Fixture { model, trace, .. } = Fixture::shuffled(MIXED);
    let jobs = Vec::from_iter(trace.jobs.ids());
    let paths = crate::critical_paths(&model, &trace, &jobs);
    for job in jobs {
        assert_eq!(paths[job], crate::explain_jobs(&model, &trace, &[job])[0].path);
    }
}
