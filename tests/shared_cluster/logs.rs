//! What a log asks a shared cluster for, and when. The logs are written here, so every instant is known.

use serde_json::{Value, json};
use stagesim_model::Ms;
use stagesim_model::shared::*;
use stagesim_spec::shared::ApplicationSpec;
use stagesim_study::share::SharedRun;

use crate::{GB, conf, open, share};

const FIRST: AppId = AppId(0);
const SECOND: AppId = AppId(1);
const STANDALONE: (&str, &str) = ("spark.master", "spark://master:7077");
const YARN: (&str, &str) = ("spark.master", "yarn");
const PAIRS: (&str, &str) = ("spark.executor.cores", "2");
/// From an application's end until its cores are free.
const SHUTDOWN: Ms = 300;

/// Its driver is up after 1 s. It has one job of 8 tasks that compute for 10 s, and ends 2 s after that. Each executor
/// has two cores and a host of its own.
fn log(properties: &[(&str, &str)], first_job: Ms, arrivals: &[Ms]) -> ApplicationSpec {
    const EPOCH: Ms = 1_700_000_000_000;
    let event = |name: &str, mut fields: Value| {
        fields["Event"] = json!(format!("SparkListener{name}"));
        fields
    };
    let rdd = json!({ "RDD ID": 0, "Name": "MapPartitionsRDD", "Parent IDs": [], "Number of Partitions": 8 });
    let mut stage = json!({ "Stage ID": 0, "Stage Attempt ID": 0, "Stage Name": "count", "Number of Tasks": 8, "RDD Info": [rdd], "Parent IDs": [], "Submission Time": EPOCH + first_job });
    let mut events = vec![
        event("LogStart", json!({ "Spark Version": "4.0.0" })),
        event(
            "BlockManagerAdded",
            json!({ "Block Manager ID": { "Executor ID": "driver", "Host": "gateway" }, "Timestamp": EPOCH + 1000 }),
        ),
        event("EnvironmentUpdate", json!({ "Spark Properties": Value::from_iter(properties.iter().copied()) })),
        event("ApplicationStart", json!({ "App Name": "demo", "Timestamp": EPOCH })),
    ];
    for (id, time) in arrivals.iter().enumerate() {
        let info = json!({ "Host": format!("worker{id}"), "Total Cores": 2 });
        events.push(event(
            "ExecutorAdded",
            json!({ "Timestamp": EPOCH + time, "Executor ID": id.to_string(), "Executor Info": info }),
        ));
    }
    events.push(event(
        "JobStart",
        json!({ "Job ID": 0, "Submission Time": EPOCH + first_job, "Stage Infos": [stage], "Stage IDs": [0] }),
    ));
    events.push(event("StageSubmitted", json!({ "Stage Info": stage })));
    let mut slots: Vec<(Ms, usize)> =
        arrivals.iter().enumerate().flat_map(|(id, time)| [(first_job.max(*time), id); 2]).collect();
    let mut end = 0;
    for task in 0..8 {
        let (free, id) = slots.iter_mut().min().unwrap();
        let info = json!({ "Task ID": task, "Index": task, "Attempt": 0, "Launch Time": EPOCH + *free, "Finish Time": EPOCH + *free + 10_000, "Executor ID": id.to_string(), "Host": format!("worker{id}"), "Locality": "PROCESS_LOCAL" });
        let metrics = json!({ "Executor Run Time": 10_000, "Executor CPU Time": 10_000_000_000u64 });
        events.push(event("TaskEnd", json!({ "Stage ID": 0, "Stage Attempt ID": 0, "Task Type": "ResultTask", "Task End Reason": { "Reason": "Success" }, "Task Info": info, "Task Metrics": metrics })));
        *free += 10_000;
        end = end.max(EPOCH + *free);
    }
    stage["Completion Time"] = json!(end);
    events.push(event("StageCompleted", json!({ "Stage Info": stage })));
    events.push(event(
        "JobEnd",
        json!({ "Job ID": 0, "Completion Time": end, "Job Result": { "Result": "JobSucceeded" } }),
    ));
    events.push(event("ApplicationEnd", json!({ "Timestamp": end + 2000 })));
    // Spark writes the name of an event first.
    let line = |event: &Value| {
        let mut rest = event.clone();
        let name = rest.as_object_mut().unwrap().remove("Event").unwrap();
        format!("{{\"Event\":{name},{}\n", &rest.to_string()[1..])
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, events.iter().map(line).collect::<String>()).unwrap();
    open(file.path()).unwrap()
}

fn hosts(count: u32, cores: u32) -> SharedCluster {
    SharedCluster::uniform(count, cores, Some(64 * GB))
}

fn yarn(cluster: SharedCluster) -> SharedCluster {
    let mut yarn = Yarn::default();
    yarn.queues.iter_mut().for_each(|queue| queue.application_master_share = 1.0);
    SharedCluster { manager: Manager::Yarn(yarn), ..cluster }
}

fn finishes(run: &SharedRun) -> Vec<Ms> {
    run.applications.iter().map(|application| application.finish.unwrap()).collect()
}

fn says(run: &SharedRun, words: &str) -> bool {
    run.model.applications[FIRST].assumptions.iter().any(|sentence| sentence.contains(words))
}

#[test]
fn one_that_takes_all_cores_keeps_the_next_waiting_whose_executors_must_then_start() {
    let greedy = log(&[STANDALONE, PAIRS], 2000, &[4000, 4000]);
    let run = share(hosts(2, 2), [greedy.clone(), ApplicationSpec { at: 5000, ..greedy.clone() }]);
    assert_eq!(finishes(&run), [26_000, 26_000 + SHUTDOWN + 3000 + 22_000]);
    assert_eq!(run.applications[SECOND].wait, 26_000 + SHUTDOWN - 6000);
    assert_eq!(finishes(&share(hosts(2, 4), [greedy])), [16_000]);
}

#[test]
fn cores_max_limits_it_and_without_executor_cores_the_master_spreads_them() {
    let limited = log(&[STANDALONE, ("spark.cores.max", "4")], 2000, &[4000, 4000]);
    for (cluster, executors) in [(hosts(1, 16), 1), (hosts(8, 16), 4)] {
        let run = share(cluster, [limited.clone()]);
        assert_eq!(
            (finishes(&run), run.trace.containers.len(), run.applications[FIRST].short),
            (vec![26_000], executors, 0)
        );
    }
    let raised = ApplicationSpec { settings: conf(&[("spark.cores.max", "8")]), ..limited };
    assert_eq!(finishes(&share(hosts(2, 16), [raised])), [16_000]);
}

#[test]
fn a_log_that_waited_for_the_cluster_does_not_wait_twice() {
    // An executor is taken to start in two and a half times the driver's second.
    for (first_job, end) in [(2000, 25_500), (61_000, 25_500)] {
        let run = share(hosts(2, 2), [log(&[STANDALONE, PAIRS], first_job, &[61_000, 61_000])]);
        assert_eq!(finishes(&run), [end]);
        assert!(says(&run, "shows a wait of about 57.5 s"));
    }
    let run = share(hosts(2, 2), [log(&[STANDALONE, PAIRS], 2000, &[4000, 24_000])]);
    assert_eq!(finishes(&run), [26_000]);
    assert!(says(&run, "kept 1 of its executors waiting"));

    // On YARN the driver gave up waiting after 30 s, and the executors are taken to start in 8 s.
    let run = share(yarn(hosts(2, 2)), [log(&[YARN, PAIRS], 31_000, &[301_000, 301_000])]);
    assert_eq!(finishes(&run), [31_000]);
}

#[test]
fn a_log_from_yarn_asks_for_its_instances_its_queue_and_its_driver() {
    let keys = [
        YARN,
        PAIRS,
        ("spark.executor.instances", "4"),
        ("spark.submit.deployMode", "cluster"),
        ("spark.yarn.queue", "etl"),
    ];
    let recorded = log(&keys, 5000, &[4000, 4000]);
    let run = share(hosts(3, 4), [recorded.clone()]);
    assert_eq!((finishes(&run), run.applications[FIRST].peak_cores), (vec![17_000], 9.0));
    assert!(says(&run, "It asks for 4 executors, and had 2."));

    let mut cluster = yarn(hosts(3, 4));
    assert!(says(&share(cluster.clone(), [recorded.clone()]), "It ran in queue `etl`, which this cluster lacks."));
    let Manager::Yarn(queues) = &mut cluster.manager else { unreachable!() };
    queues.queues[QueueId(1)].name = "etl".into();
    assert_eq!(share(cluster, [recorded]).applications[FIRST].queue, "etl");
}

#[test]
fn a_local_executor_that_fits_no_host_is_cut_to_size() {
    let run = share(hosts(2, 1), [open("tests/cases/tune-local.log".as_ref()).unwrap()]);
    assert_eq!((finishes(&run), run.trace.containers.len()), (vec![21_100], 2));
    assert!(says(&run, "Each is cut into 2 of 1.") && says(&run, "local mode"));
}

#[test]
fn computing_tasks_slow_each_other_where_yarn_hands_out_more_cores_than_there_are() {
    let recorded = log(&[YARN, PAIRS], 5000, &[4000, 4000]);
    assert_eq!(finishes(&share(yarn(hosts(1, 8)), [recorded.clone(), recorded.clone()])), [27_000; 2]);
    assert_eq!(finishes(&share(yarn(hosts(1, 4)), [recorded.clone(), recorded])), [47_000; 2]);
}

#[test]
fn each_executor_of_a_ramp_takes_as_long_to_start_as_it_did() {
    // They are asked for at 3 s, and two more at 4 s.
    let run = share(
        hosts(3, 2),
        [log(&[STANDALONE, PAIRS, ("spark.dynamicAllocation.enabled", "true")], 2000, &[6000, 8000, 9000])],
    );
    let startups: Vec<Ms> = run.model.applications[FIRST].requests.iter().map(|request| request.startup).collect();
    assert_eq!((startups, finishes(&run)), (vec![3000, 4000, 5000], vec![28_000]));
}

#[test]
fn dynamic_allocation_holds_its_first_executors_from_the_start_and_gives_them_back_after_the_last_job() {
    let keys = [
        STANDALONE,
        PAIRS,
        ("spark.dynamicAllocation.enabled", "true"),
        ("spark.dynamicAllocation.initialExecutors", "2"),
        ("spark.dynamicAllocation.maxExecutors", "2"),
        ("spark.dynamicAllocation.executorIdleTimeout", "1s"),
    ];
    let run = share(hosts(4, 2), [log(&keys, 4000, &[4000, 4000])]);
    assert_eq!((finishes(&run), &run.cores_by_application()[FIRST]), (vec![26_000], &vec![(1000, 4.0), (25_000, 0.0)]));
}
