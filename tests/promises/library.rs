//! A program that uses every public item of the release, with the answers that it got there. It is never edited.

use std::collections::HashSet;
use std::fmt::Debug;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use stagesim::{
    Child, Claimant, Error, Job, Locality, Outcome, Parameter, Policies, Policy, Rank, Run, Scenario, Simulation, Task,
};

use crate::released;

const NUMBER: Parameter = Parameter::number("bias", 2.0, 0.0, 10.0);
const FRACTION: Parameter = Parameter::fraction("share", 0.5);
const COUNT: Parameter = Parameter::count("most_tasks", 1);
const DURATION: Parameter = Parameter::duration("patience", 1500);
const FLAG: Parameter = Parameter::flag("eager", true);

/// The newest job first, and one task at a time for each. It writes down all that it can see.
struct Observer(Arc<Mutex<Vec<String>>>);

fn describe(job: &Claimant<'_>) -> String {
    let (id, name, work, noise): (u32, &str, f64, f64) = (job.id(), job.name(), job.remaining_work_ms(), job.noise());
    let (submitted, deadline): (u64, Option<u64>) = (job.submitted_ms(), job.deadline_ms());
    format!("{id} {name} {submitted} {deadline:?} {work} {noise:.3}")
}

impl Policy for Observer {
    fn name(&self) -> &str {
        "Observer"
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        Rank::by(child.jobs().map(|job| -f64::from(job.id())).sum()).in_tier(1).then_by_name()
    }

    fn admits(&self, child: &Child<'_>, cores: u32) -> bool {
        let counts: [u32; 4] = [child.running_tasks(), child.weight(), child.min_share(), cores];
        let large: [u64; 3] = [child.running_cores(), child.live_cores(), child.now_ms()];
        let values: [f64; 5] = [NUMBER, FRACTION, COUNT, DURATION, FLAG].map(|it| child.parameter(&it));
        let (pool, jobs): (Option<&str>, Vec<String>) =
            (child.pool_name(), child.jobs().map(|it| describe(&it)).collect());
        self.0.lock().unwrap().push(format!("{pool:?} {counts:?} {large:?} {values:?} {jobs:?}"));
        f64::from(child.running_tasks()) < child.parent_parameter(&COUNT)
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![NUMBER, FRACTION, COUNT, DURATION, FLAG]
    }

    fn ignores_pools(&self) -> bool {
        false
    }
}

/// Only the two methods that the release required.
struct Oldest;

impl Policy for Oldest {
    fn name(&self) -> &str {
        "OLDEST"
    }

    fn rank(&self, child: &Child) -> Rank {
        Rank::by(child.jobs().next().map_or(0.0, |job| job.id().into()))
    }
}

fn open(name: &str) -> Scenario {
    Scenario::open(released(name), &Policies::default()).unwrap()
}

fn finishes(run: &Run) -> Vec<Option<u64>> {
    run.jobs().map(|job| job.finish_ms).collect()
}

#[test]
fn types_keep_their_traits() {
    fn shared<T: Clone + Debug + Send + Sync + 'static>() {}
    fn value<T: Copy + Debug + PartialEq + Send + Sync>() {}
    fn exact<T: Eq>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    let _ = [shared::<Scenario>, shared::<Run>, shared::<Policies>, error::<Error>];
    let _ = [value::<Task>, value::<Job>, value::<Outcome>, value::<Locality>, value::<Rank>, value::<Parameter>];
    let _ = [exact::<Task>, exact::<Job>, exact::<Outcome>];
    let _: fn(Policies) -> ExitCode = stagesim::command_line;
    let _: &dyn Policy = &Oldest;

    let names = Locality::ALL.map(|level| match level {
        Locality::ProcessLocal | Locality::NodeLocal | Locality::NoPref | Locality::RackLocal | Locality::Any => {
            level.name()
        }
    });
    assert_eq!(names, ["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"]);
    assert!(Locality::ALL.is_sorted() && HashSet::from(Locality::ALL).len() == 5);
    let outcomes =
        [Outcome::Running, Outcome::Success, Outcome::Failed, Outcome::FetchFailed, Outcome::Killed, Outcome::Lost];
    assert_eq!(outcomes.map(Outcome::name), ["running", "success", "failed", "fetch_failed", "killed", "lost"]);
    assert_eq!((DURATION.name(), DURATION.default_value()), ("patience", 1500.0));
}

#[test]
fn a_run_has_the_same_rows_and_metrics() -> Result<(), Error> {
    let run: Run = open("scenarios/eventful.toml").run()?;
    let tasks = run.tasks().map(|task| {
        let Task { id, job_id, stage_id, stage_attempt, partition, executor, locality, speculative, .. } = task;
        let ids: [u32; 5] = [id, job_id, stage_id, stage_attempt, partition];
        let rest: (&str, Locality, bool, u64, Option<u64>, Outcome) =
            (executor, locality, speculative, task.launch_ms, task.finish_ms, task.outcome);
        format!("{ids:?} {rest:?}\n")
    });
    let jobs = run.jobs().map(|Job { id, name, pool, submit_ms, finish_ms, failed, .. }| {
        let row: (u32, &str, &str, u64, Option<u64>, bool) = (id, name, pool, submit_ms, finish_ms, failed);
        format!("{row:?}\n")
    });
    let names = "makespan mean median p95 max slowdown locality utilization core_hours wasted_work fairness \
                 failed_jobs missed_deadlines pool.default.p95 job.again.max pool.none.max";
    let metrics = names.split(' ').map(|name| format!("{name} {:?}\n", run.metric(name).unwrap()));
    assert_eq!((run.tasks().len(), run.jobs().len()), (7, 2));
    insta::assert_snapshot!(tasks.chain(jobs).chain(metrics).collect::<String>());
    assert!(run.metric("speed").unwrap_err().to_string().contains("speed"));
    Ok(())
}

#[test]
fn scenarios_are_opened_built_and_varied() -> Result<(), Error> {
    let (policies, small) = (Policies::default(), open("scenarios/small.toml"));
    let parsed = Scenario::parse(&std::fs::read_to_string(released("scenarios/small.toml")).unwrap(), &policies)?;
    assert_eq!(finishes(&parsed.run()?), [Some(2500), Some(2200)]);
    let pools = released("scenarios/pools.xml");
    let fair = small.with("spark.scheduler.mode", "FAIR")?;
    assert_eq!(finishes(&fair.with("pool.bi.weight", "2")?.run()?), [Some(2700), Some(1200)]);
    assert_eq!(finishes(&fair.with("pools", pools.to_str().unwrap())?.run()?), [Some(2700), Some(1200)]);
    assert_eq!(finishes(&small.with("executors", "2")?.with("cores", "3")?.run()?), [Some(1500), Some(300)]);

    let warnings: &[String] = small.warnings();
    assert_eq!((warnings.len(), small.with("spark.ui.port", "1")?.warnings().len()), (0, 1));
    assert!(small.with("spark.locality.wiat", "1s").is_err() && Scenario::parse("version =", &policies).is_err());

    let tree = serde_json::json!({
        "version": 1,
        "cluster": { "executors": 2, "cores": 2 },
        "rdds": [{ "name": "input", "partitions": 4, "cost": [100, 200, 300, 400] }],
        "jobs": [{ "name": "count", "rdd": "input" }],
    });
    assert_eq!(Scenario::build(&tree, &policies)?.run()?.metric("makespan")?, Some(400.0));
    assert_eq!(open("scenarios/skewed-keys.toml").with_seed(7)?.run()?.metric("makespan")?, Some(73630.0));
    assert_eq!(open("eventlog").run()?.jobs().len(), 1);
    Ok(())
}

#[test]
fn a_simulation_is_stepped_and_reported() -> Result<(), Error> {
    let scenario = open("scenarios/small.toml");
    let mut simulation: Simulation<'_> = scenario.start()?;
    let mut steps = Vec::new();
    while simulation.step()? {
        let running = simulation.tasks().filter(|task| task.outcome == Outcome::Running && task.finish_ms.is_none());
        let open_jobs = simulation.jobs().filter(|job| job.finish_ms.is_none());
        steps.push((simulation.now_ms(), simulation.tasks().len(), running.count(), open_jobs.count()));
    }
    // How many events change nothing is not promised.
    steps.dedup();
    insta::assert_snapshot!(format!("{steps:?}"));
    assert!(format!("{simulation:?}").starts_with("Simulation"));

    let out = tempfile::tempdir().unwrap();
    simulation.finish()?.write_report(out.path())?;
    for name in ["tasks.csv", "summary.json", "events.jsonl", "timeline.svg", "report.html"] {
        assert!(out.path().join(name).is_file(), "{name}");
    }
    Ok(())
}

#[test]
fn a_policy_sees_and_decides_the_same() -> Result<(), Error> {
    let seen = Arc::default();
    let policies = Policies::default().with(Observer(Arc::clone(&seen))).with(Oldest);
    let scenario = Scenario::open(released("scenarios/small.toml"), &policies)?;
    assert_eq!(finishes(&scenario.with("spark.scheduler.mode", "oldest")?.run()?), [Some(2500), Some(2200)]);

    let observed = scenario.with("spark.scheduler.mode", "OBSERVER")?.with("stagesim.policy.share", "0.25")?;
    assert_eq!(finishes(&observed.with("pool.bi.bias", "7")?.run()?), [Some(4500), Some(300)]);
    // How often a policy is asked is not promised, so these are the first views of each pool.
    let seen = seen.lock().unwrap();
    let first =
        ["Some(\"etl\")", "Some(\"bi\")"].map(|pool| seen.iter().find(|view| view.starts_with(pool)).unwrap().as_str());
    insta::assert_snapshot!(first.join("\n"));
    Ok(())
}
