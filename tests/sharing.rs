//! Tasks that share hosts and memory, and jobs that never end, on cases worked by hand.

use serde_json::{Value, json};
use stagesim_engine::{Catalogue, Declines, JobFailure, Options, Outcome, Policies, Trace, Usage, simulate};
use stagesim_model::{Model, RunningTime};

const MB: u64 = 1 << 20;

fn read(scenario: &Value) -> Model {
    let policies = Policies::default();
    let read = stagesim_input::Scenario::from_bytes("case", scenario.to_string().as_bytes(), policies.infos());
    read.unwrap_or_else(|errors| panic!("{errors}")).checked(0, &[], policies.infos()).unwrap()
}

/// One executor on a host of two cores, whose disk and network each move 100 MB a second. Of its heap, tasks and the
/// cache share 600 MB, and 300 MB of cache is protected. The RDDs that `jobs` names are computed one after another.
fn case(slots: u32, rdds: Value, jobs: &[&str]) -> Value {
    let job = |(nth, rdd): (usize, &&str)| json!({ "name": format!("job{nth}"), "rdd": rdd, "after": Vec::from_iter(nth.checked_sub(1).map(|it| format!("job{it}"))) });
    json!({
        "version": 1,
        "conf": { "spark.locality.wait": "0", "spark.executor.memory": "1300m" },
        "model": { "offer_order": "fixed", "spill_rate": "100MB/s" },
        "cluster": { "hosts": 1, "cores": slots, "capacity": { "cores": 2, "disk": "100MB/s", "network": "100MB/s" } },
        "rdds": rdds,
        "jobs": Vec::from_iter(jobs.iter().enumerate().map(job)),
    })
}

/// A task of each cost, all at once.
fn stage(costs: &[u64], demands: Value) -> Value {
    case(8, json!([{ "name": "a", "partitions": costs.len(), "cost": costs, "demands": demands }]), &["a"])
}

fn cached(name: &str, partitions: u32, mb: u64, storage: &str) -> Value {
    let demands = json!({ "cached_bytes": mb * MB, "storage": storage });
    json!({ "name": name, "partitions": partitions, "cost": 1000, "cache": true, "demands": demands })
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

fn run(scenario: &Value) -> Trace {
    simulate(&read(scenario), &Policies::default(), Options::default()).unwrap()
}

fn ends(trace: &Trace) -> Vec<u64> {
    trace.tasks.iter().map(|task| task.finish).collect()
}

fn job_times(trace: &Trace) -> Vec<u64> {
    trace.jobs.iter().map(|job| job.finish - job.submit).collect()
}

fn usage(trace: &Trace, task_set: usize) -> Usage {
    trace.task_sets.get(task_set).unwrap().usage
}

fn computing(compute: u64) -> RunningTime {
    RunningTime { compute, ..RunningTime::default() }
}

#[test]
fn without_demands_all_time_is_computing() {
    let trace = run(&case(4, json!([{ "name": "a", "partitions": 4, "cost": 1000 }]), &["a"]));
    assert_eq!(usage(&trace, 0), Usage { time: computing(4000), ..Usage::default() });
}

#[test]
fn four_tasks_on_two_cores_take_twice_as_long_and_do_not_slow_a_sleeper() {
    let mut scenario = stage(&[1000; 4], json!({ "cpu": 1 }));
    push(&mut scenario["rdds"], json!({ "name": "sleep", "partitions": 1, "cost": 1500 }));
    push(&mut scenario["jobs"], json!({ "name": "sleep", "rdd": "sleep" }));
    let trace = run(&scenario);
    assert_eq!(ends(&trace), [2000, 2000, 2000, 2000, 1500]);
    assert_eq!(usage(&trace, 0).time, RunningTime { contention: 4000, ..computing(4000) });
}

#[test]
fn a_task_speeds_up_as_its_neighbours_end() {
    // Each second of work takes 2 s among four, 1.5 s among three, and then 1 s.
    assert_eq!(ends(&run(&stage(&[1000, 2000, 3000, 4000], json!({ "cpu": 1 })))), [2000, 3500, 4500, 5500]);
}

#[test]
fn executors_share_their_host_but_not_while_they_warm_up_or_after_they_leave() {
    let mut scenario = stage(&[2000; 4], json!({ "cpu": 1 }));
    scenario["cluster"]["cores"] = json!(2);
    scenario["executors"] = json!([{ "id": "2", "host": "host1", "cores": 2, "warm_up": 1000 }]);
    assert_eq!(ends(&run(&scenario)), [3000, 4000, 3000, 4000]);
    scenario["executors"][0]["leaves"] = json!(2000);
    assert_eq!(ends(&run(&scenario)), [2500, 2000, 2500, 2000, 4500, 4500]);
}

#[test]
fn a_task_that_is_killed_or_fails_uses_the_cores_until_then() {
    let mut scenario = stage(&[2000; 2], json!({ "cpu": 1 }));
    push(&mut scenario["rdds"], json!({ "name": "b", "partitions": 2, "cost": 9000, "demands": { "cpu": 1 } }));
    push(&mut scenario["jobs"], json!({ "name": "b", "rdd": "b", "timeout": 1000 }));
    assert_eq!(ends(&run(&scenario)), [2500, 2500, 1000, 1000]);

    let mut scenario = stage(&[1000; 2], json!({ "cpu": 2 }));
    scenario["rdds"][0]["failures"] = json!([0, 1]);
    scenario["rdds"][0]["fail_after"] = json!(500);
    assert_eq!(ends(&run(&scenario)), [2000, 500, 2250]);
}

#[test]
fn waiting_for_the_disk_is_contention_and_for_the_network_fetching() {
    let on_disk = run(&stage(&[1000; 3], json!({ "disk_bytes": "50MB" })));
    assert_eq!(ends(&on_disk), [1500; 3]);
    assert_eq!(usage(&on_disk, 0).time, RunningTime { contention: 1500, ..computing(3000) });
    // The network alone holds these back: at its pace, the cores have room.
    let fetching = run(&stage(&[1000; 3], json!({ "cpu": 1, "network_bytes": "100MB" })));
    assert_eq!(ends(&fetching), [3000; 3]);
    assert_eq!(usage(&fetching, 0).time, RunningTime { fetch: 6000, ..computing(3000) });
}

#[test]
fn a_task_spills_what_its_share_cannot_hold() {
    assert_eq!(ends(&run(&stage(&[1000], json!({ "memory_bytes": "400MB" })))), [1000]);
    let mut two = stage(&[1000; 2], json!({ "memory_bytes": "400MB" }));
    let time = RunningTime { spill: 6000, ..computing(2000) };
    assert_eq!(usage(&run(&two), 0), Usage { time, spilled_bytes: 600 * MB, ..Usage::default() });
    two["conf"] = json!({});
    assert_eq!(ends(&run(&two)), [1000; 2]);
}

#[test]
fn garbage_collection_grows_as_the_heap_fills() {
    // Spark's own 300 MB are live too: 300 over 1000 free, 650 over 650, and 900 over 400.
    let gc = |mb: u64| usage(&run(&stage(&[1000], json!({ "gc": 0.2, "memory_bytes": mb * MB }))), 0).time;
    assert_eq!([0, 350, 600].map(gc), [60, 200, 450].map(|gc| RunningTime { gc, ..computing(1000) }));
}

/// `b` pushes all of `a` out of memory, and then `a` is read again.
fn evicting(storage: &str) -> Value {
    case(1, json!([cached("a", 2, 250, storage), cached("b", 2, 250, "MEMORY_ONLY")]), &["a", "b", "a"])
}

#[test]
fn a_block_evicted_from_memory_only_is_computed_again_with_its_lineage() {
    let mut scenario = evicting("MEMORY_ONLY");
    scenario["rdds"][0]["narrow"] = json!("source");
    push(&mut scenario["rdds"], json!({ "name": "source", "partitions": 2, "cost": 500 }));
    let trace = run(&scenario);
    assert_eq!(job_times(&trace), [3000, 2000, 3000]);
    assert_eq!(usage(&trace, 1).evicted_blocks, 2);
    let time = RunningTime { recompute: 3000, ..computing(0) };
    assert_eq!(usage(&trace, 2), Usage { time, cache_misses: 2, evicted_blocks: 2, ..Usage::default() });
    assert_eq!(trace.task_sets.last().unwrap().preferring, 0);
}

#[test]
fn a_block_on_disk_keeps_its_place_and_costs_each_read() {
    for (storage, evicted) in [("MEMORY_AND_DISK", 2), ("DISK_ONLY", 0)] {
        let mut scenario = evicting(storage);
        let trace = run(&scenario);
        assert_eq!(usage(&trace, 1).evicted_blocks, evicted);
        // 250 MB take 1.25 s to read, and this disk needs twice that. A task works for at least 1 ms.
        assert_eq!(usage(&trace, 2).time, RunningTime { recompute: 2500, contention: 2498, ..computing(2) });
        assert_eq!(trace.task_sets.last().unwrap().preferring, 2);
        scenario["cluster"]["capacity"] = json!({});
        assert_eq!(job_times(&run(&scenario)), [2000, 2000, 2502]);
    }
}

#[test]
fn with_more_memory_the_cache_fits_again() {
    let mut scenario = evicting("MEMORY_ONLY");
    scenario["conf"]["spark.executor.memory"] = json!("2g");
    assert_eq!(job_times(&run(&scenario)), [2000, 2000, 2]);
}

#[test]
fn a_block_never_evicts_one_of_its_own_rdd() {
    let trace = run(&case(1, json!([cached("a", 3, 250, "MEMORY_ONLY")]), &["a"; 3]));
    assert_eq!(job_times(&trace), [3000, 1002, 1002]);
    assert_eq!(usage(&trace, 0), Usage { time: computing(3000), blocks_without_room: 1, ..Usage::default() });
}

#[test]
fn the_block_read_longest_ago_goes_first_and_none_goes_in_vain() {
    let times = |mb| {
        let rdds = [("a", 250), ("b", 250), ("c", mb)].map(|(name, mb)| cached(name, 1, mb, "MEMORY_ONLY"));
        job_times(&run(&case(1, json!(rdds), &["a", "b", "a", "c", "a", "b"])))
    };
    assert_eq!(times(250), [1000, 1000, 1, 1000, 1, 1000]);
    assert_eq!(times(601), [1000, 1000, 1, 1000, 1, 1]);
}

#[test]
fn a_running_task_evicts_only_down_to_what_is_protected() {
    let sort = json!({ "name": "sort", "partitions": 1, "cost": 1000, "demands": { "memory_bytes": "600MB" } });
    let trace = run(&case(1, json!([cached("a", 5, 100, "MEMORY_ONLY"), sort]), &["a", "sort", "a"]));
    assert_eq!(job_times(&trace), [5000, 4000, 2003]);
    assert_eq!((usage(&trace, 1).evicted_blocks, usage(&trace, 1).spilled_bytes), (2, 300 * MB));
}

#[test]
fn a_block_cannot_take_the_memory_of_a_running_task() {
    let sort = json!({ "name": "sort", "partitions": 1, "cost": 1500, "demands": { "memory_bytes": "300MB" } });
    let mut scenario = case(2, json!([cached("a", 1, 400, "MEMORY_ONLY"), sort]), &["a"; 3]);
    push(&mut scenario["jobs"], json!({ "name": "sort", "rdd": "sort" }));
    assert_eq!(job_times(&run(&scenario)), [1000, 1500, 1000, 1]);
}

#[test]
fn a_run_that_a_slow_disk_takes_past_the_limit_of_time_is_refused() {
    let mut scenario = stage(&[1000], json!({ "disk_bytes": 1u64 << 50 }));
    scenario["cluster"]["capacity"]["disk"] = json!("1B/s");
    let problem = simulate(&read(&scenario), &Policies::default(), Options::default()).unwrap_err();
    assert!(problem.cause.contains("limit") && problem.fix.contains("capacity"), "{problem:?}");
}

#[test]
fn a_demand_that_nothing_limits_is_warned_of() {
    let warnings =
        |scenario: &Value| stagesim::Scenario::build(scenario, &Policies::default()).unwrap().warnings().join("\n");
    let mut scenario = stage(&[1000], json!({ "cpu": 1, "memory_bytes": "1GB", "network_bytes": "1GB" }));
    assert_eq!(warnings(&scenario), "");
    (scenario["conf"], scenario["cluster"]["capacity"]) = (json!({}), json!({ "cores": 2 }));
    scenario["rdds"][0]["demands"]["storage"] = json!("DISK_ONLY");
    let text = warnings(&scenario);
    assert!(
        ["memory_bytes", "network_bytes", "storage"].iter().all(|key| text.contains(&format!("`{key}` has no effect"))),
        "{text}"
    );
    assert!(!text.contains("`cpu` has"), "{text}");
}

/// Two receivers, a third that comes too late, and a batch of two tasks at 1 s.
fn streaming(slots: u32) -> Value {
    let receiver = json!({ "name": "receiver", "partitions": 1, "cost": stagesim_model::limits::ENDLESS });
    let mut scenario = case(slots, json!([receiver, { "name": "batch", "partitions": 2, "cost": 500 }]), &["batch"]);
    scenario["jobs"][0]["at"] = json!(1000);
    for (name, at) in [("first", 0), ("second", 0), ("late", 9000)] {
        push(&mut scenario["jobs"], json!({ "name": name, "rdd": "receiver", "at": at, "endless": true }));
    }
    scenario
}

#[test]
fn endless_jobs_are_cancelled_when_the_others_have_ended() {
    let trace = run(&streaming(3));
    assert_eq!(ends(&trace), [2000, 2000, 1500, 2000]);
    assert_eq!(trace.tasks.iter().filter(|task| task.outcome == Outcome::Killed).count(), 2);
    let cancelled = (2000, Some(JobFailure::Cancelled));
    let jobs = Vec::from_iter(trace.jobs.iter().map(|job| (job.finish, job.failure)));
    assert_eq!(jobs, [cancelled, cancelled, (2000, None), cancelled]);
}

#[test]
fn endless_jobs_that_keep_the_others_from_running_are_named_as_the_cause() {
    let cause = |scenario: &Value, declines| {
        simulate(&read(scenario), &Policies::default(), Options { declines }).unwrap_err().cause
    };
    let mut scenario = streaming(2);
    scenario["conf"]["spark.speculation"] = json!(true);
    for declines in [Declines::None, Declines::All] {
        let expected = "2 jobs that never end, such as streaming receivers, hold all 2 cores, so job `job0` never runs";
        assert_eq!(cause(&scenario, declines), format!("the run can never finish: at 9 s, {expected}"));
    }
    let mut scenario = streaming(4);
    scenario["jobs"][0]["after"] = json!("first");
    assert!(cause(&scenario, Declines::None).ends_with("job `job0` comes after job `first`, which never ends"));
}

#[test]
fn a_streaming_log_ends_with_its_last_batch_and_needs_cores_beside_its_receivers() {
    let log = stagesim::Scenario::open("tests/cases/receivers.log", &Policies::default()).unwrap();
    assert_eq!(log.run().unwrap().metric("makespan").unwrap(), Some(28_000.0));
    let error = log.with("executors", "1").and_then(|log| log.run()).err().unwrap().to_string();
    assert!(error.contains("such as streaming receivers, hold all 2 cores"), "{error}");
}
