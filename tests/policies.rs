//! Each policy on a case worked by hand, and the seam that outside policies use.

use std::sync::{Arc, Mutex};

use stagesim::{Child, Claimant, Parameter, Policies, Policy, Rank, Run, Scenario};

/// One executor, which joins at 1 s: all jobs are waiting by then. `body` gives the jobs, by RDDs of tasks of 1 s.
fn scenario(mode: &str, cores: u32, body: &str, policies: &Policies) -> Result<Scenario, stagesim::Error> {
    let text = format!(
        r#"version = 1
conf = {{ "spark.scheduler.mode" = "{mode}" }}
hosts = [{{ name = "h" }}]
executors = [{{ id = "1", host = "h", cores = {cores}, joins = "1s" }}]
rdds = [
  {{ name = "two", partitions = 2, cost = "1s" }},
  {{ name = "four", partitions = 4, cost = "1s" }},
  {{ name = "twelve", partitions = 12, cost = "1s" }},
  {{ name = "two-then-four", partitions = 4, cost = "1s", shuffle = ["two"] }},
]
{body}"#
    );
    Scenario::parse(&text, policies)
}

fn run(mode: &str, cores: u32, body: &str) -> Run {
    scenario(mode, cores, body, &Policies::default()).unwrap().run().unwrap()
}

fn finishes_s(run: &Run) -> Vec<u64> {
    run.jobs().map(|job| job.finish_ms.unwrap() / 1000).collect()
}

/// How many tasks each job launches at that second.
fn launches_at(run: &Run, second: u64) -> Vec<usize> {
    let count = |job| run.tasks().filter(|task| task.job_id == job && task.launch_ms == second * 1000).count();
    run.jobs().map(|job| count(job.id)).collect()
}

const TWO_POOLS: &str =
    r#"jobs = [{ name = "x", rdd = "twelve", pool = "a" }, { name = "y", rdd = "twelve", pool = "b" }]"#;

#[test]
fn fifo_serves_jobs_in_order_whatever_their_pools() {
    let run = run("FIFO", 4, &format!("pools = [{{ name = \"b\", weight = 100 }}]\n{TWO_POOLS}"));
    assert_eq!(finishes_s(&run), [4, 7]);
}

#[test]
fn fair_gives_one_round_to_the_first_pool_and_then_shares_by_weight() {
    let run = run("FAIR", 4, &format!("pools = [{{ name = \"b\", weight = 3 }}]\n{TWO_POOLS}"));
    assert_eq!(launches_at(&run, 1), [4, 0]);
    assert_eq!(launches_at(&run, 2), [1, 3]);
}

#[test]
fn a_cap_counts_fractions_of_a_core_exactly() {
    let body = r#"pools = [{ name = "a", max_capacity = 0.5 }]
jobs = [{ name = "x", rdd = "twelve", pool = "a" }]"#;
    let capped = scenario("CAPACITY", 2, body, &Policies::default()).unwrap();
    assert_eq!(launches_at(&capped.with("spark.task.cpus", "0.1").unwrap().run().unwrap(), 1), [10]);
}

#[test]
fn a_policy_of_whole_cores_sees_fractions_rounded_up() {
    struct ThreeCores;
    impl Policy for ThreeCores {
        fn name(&self) -> &str {
            "THREE"
        }
        fn rank(&self, _: &Child<'_>) -> Rank {
            Rank::by(0.0)
        }
        fn admits(&self, child: &Child<'_>, cores: u32) -> bool {
            child.running_cores() + u64::from(cores) <= 3
        }
    }
    let body = r#"jobs = [{ name = "x", rdd = "twelve" }]"#;
    let halves = scenario("THREE", 8, body, &Policies::default().with(ThreeCores)).unwrap();
    assert_eq!(launches_at(&halves.with("spark.task.cpus", "0.5").unwrap().run().unwrap(), 1), [5]);
}

#[test]
fn capacity_serves_the_pool_furthest_below_its_share() {
    let pools = r#"pools = [{ name = "a", capacity = 0.25 }, { name = "b", capacity = 0.75 }]"#;
    let run = run("CAPACITY", 4, &format!("{pools}\n{TWO_POOLS}"));
    assert_eq!(launches_at(&run, 1), [0, 4]);
    assert_eq!(launches_at(&run, 2), [1, 3]);
}

#[test]
fn a_cap_holds_within_a_round_and_while_cores_idle() {
    let pools = r#"pools = [{ name = "a", capacity = 0.3, max_capacity = 0.39 }, { name = "b" }]"#;
    let run = run("CAPACITY", 10, &format!("{pools}\n{TWO_POOLS}"));
    assert_eq!(launches_at(&run, 1), [3, 7]);
    assert_eq!(finishes_s(&run), [5, 3]);
}

#[test]
fn a_cap_is_never_less_than_one_task() {
    let body = "pools = [{ name = \"a\", max_capacity = 0 }]\njobs = [{ name = \"x\", rdd = \"four\", pool = \"a\" }]";
    assert_eq!(finishes_s(&run("CAPACITY", 4, body)), [5]);
}

#[test]
fn srw_counts_the_stages_still_to_come() {
    let jobs = r#"jobs = [{ name = "six", rdd = "two-then-four" }, { name = "four", rdd = "four" }]"#;
    assert_eq!(finishes_s(&run("SRW", 1, jobs)), [11, 5]);
}

#[test]
fn srw_lets_a_long_job_that_is_nearly_done_finish() {
    let jobs = r#"jobs = [{ name = "long", rdd = "twelve" }, { name = "late", rdd = "four", at = "10500ms" }]"#;
    assert_eq!(finishes_s(&run("SRW", 1, jobs)), [13, 17]);
}

#[test]
fn wrong_estimates_mislead_srw_on_some_seeds() {
    let jobs = r#"jobs = [{ name = "four", rdd = "four" }, { name = "two", rdd = "two" }]"#;
    let exact = scenario("SRW", 1, jobs, &Policies::default()).unwrap();
    let short_first = |scenario: &Scenario| {
        (0..40).filter(|seed| finishes_s(&scenario.with_seed(*seed).unwrap().run().unwrap()) == [7, 3]).count()
    };
    assert_eq!(short_first(&exact), 40);
    assert!((15..35).contains(&short_first(&exact.with("stagesim.policy.estimate_error", "1").unwrap())));
}

#[test]
fn edf_goes_by_deadline_and_misses_are_counted() {
    let jobs = r#"jobs = [
  { name = "none", rdd = "two" },
  { name = "loose", rdd = "two", deadline = "4s" },
  { name = "tight", rdd = "two", deadline = "3s" },
]"#;
    let (edf, fifo) = (run("EDF", 1, jobs), run("FIFO", 1, jobs));
    assert_eq!(finishes_s(&edf), [7, 5, 3]);
    assert_eq!([edf, fifo].map(|run| run.metric("missed_deadlines").unwrap()), [Some(1.0), Some(2.0)]);
}

#[test]
fn a_nested_pool_is_held_by_its_parent_s_cap_and_ordered_by_its_parent_s_policy() {
    let pools = r#"pools = [
  { name = "team", mode = "FAIR", max_capacity = 0.5 },
  { name = "a", parent = "team" },
  { name = "b", parent = "team", weight = 3 },
]"#;
    let run = run("CAPACITY", 8, &format!("{pools}\n{TWO_POOLS}"));
    assert_eq!(launches_at(&run, 1), [4, 0]);
    assert_eq!(launches_at(&run, 2), [1, 3]);
}

/// Admits no pool before its `opens`.
struct Gate;

const OPENS: Parameter = Parameter::duration("opens", 0);

impl Policy for Gate {
    fn name(&self) -> &str {
        "gate"
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![OPENS]
    }

    fn rank(&self, _: &Child) -> Rank {
        Rank::by(0.0)
    }

    fn admits(&self, child: &Child, _: u32) -> bool {
        child.pool_name().is_none() || child.now_ms() as f64 >= child.parameter(&OPENS)
    }
}

fn gated(opens: &str) -> Result<Run, stagesim::Error> {
    let body =
        format!("pools = [{{ name = \"a\", {opens} }}]\njobs = [{{ name = \"x\", rdd = \"two\", pool = \"a\" }}]");
    scenario("GATE", 2, &body, &Policies::default().with(Gate))?.run()
}

#[test]
fn a_policy_that_watches_the_time_is_asked_again_at_each_tick() {
    assert_eq!(finishes_s(&gated("opens = \"4500ms\"").unwrap()), [6]);
}

#[test]
fn an_outside_parameter_gets_the_errors_of_a_built_in_key() {
    let (misspelt, wrong) =
        (gated("open = 1").unwrap_err().to_string(), gated("opens = \"soon\"").unwrap_err().to_string());
    assert!(misspelt.contains("scenario:11") && misspelt.contains("did you mean `opens`?"), "{misspelt}");
    assert!(wrong.contains("scenario:11") && wrong.contains("write a duration"), "{wrong}");
}

#[test]
fn a_policy_that_never_admits_anything_is_named_in_the_error() {
    struct Never;
    impl Policy for Never {
        fn name(&self) -> &str {
            "NEVER"
        }
        fn rank(&self, _: &Child) -> Rank {
            Rank::by(0.0)
        }
        fn admits(&self, _: &Child, _: u32) -> bool {
            false
        }
    }
    let error =
        scenario("NEVER", 2, TWO_POOLS, &Policies::default().with(Never)).unwrap().run().unwrap_err().to_string();
    assert!(
        error.contains("stage 0 (`twelve`) of job `x`") && error.contains("policy NEVER holds them back"),
        "{error}"
    );
}

struct CapAt(f64);

impl Policy for CapAt {
    fn name(&self) -> &str {
        "CAP"
    }

    fn rank(&self, _: &Child<'_>) -> Rank {
        Rank::by(0.0)
    }

    fn max_cores(&self, _: &Claimant<'_>) -> Option<f64> {
        Some(self.0)
    }
}

#[test]
fn a_cap_on_each_job_leaves_the_other_cores_to_the_next_or_idle() {
    let run = scenario("CAP", 8, TWO_POOLS, &Policies::default().with(CapAt(3.5))).unwrap().run().unwrap();
    assert_eq!((launches_at(&run, 1), finishes_s(&run)), (vec![3, 3], vec![5, 5]));
}

#[test]
fn a_cap_that_lets_nothing_run_is_named_in_the_error() {
    let error = scenario("CAP", 8, TWO_POOLS, &Policies::default().with(CapAt(0.0))).unwrap().run().unwrap_err();
    assert!(error.to_string().contains("policy CAP caps the job at 0 cores, where it needs 1"), "{error}");
}

#[test]
fn an_estimate_rests_on_the_stage_then_on_earlier_jobs_of_its_name_then_on_all_stages() {
    /// Notes each job's successive estimates.
    struct Notes(Arc<Mutex<Vec<(u32, f64)>>>);
    impl Policy for Notes {
        fn name(&self) -> &str {
            "NOTES"
        }
        fn rank(&self, child: &Child<'_>) -> Rank {
            self.0.lock().unwrap().extend(child.stage().map(|stage| (stage.job().id(), stage.estimated_task_ms())));
            Rank::by(0.0)
        }
    }
    let text = r#"version = 1
conf = { "spark.scheduler.mode" = "NOTES" }
cluster = { executors = 1, cores = 1 }
rdds = [{ name = "a", partitions = 3, cost = 200 }, { name = "b", partitions = 3, cost = 800 }]
jobs = [{ name = "x#1", rdd = "a" }, { name = "y", rdd = "b", at = "1min" }, { name = "x#2", rdd = "b", at = "2min" },
  { name = "z", rdd = "a", at = "3min" }]"#;
    let notes = Arc::default();
    Scenario::parse(text, &Policies::default().with(Notes(Arc::clone(&notes)))).unwrap().run().unwrap();
    let mut notes = notes.lock().unwrap().clone();
    notes.dedup();
    let by_job = |job| notes.iter().filter(|note| note.0 == job).map(|note| note.1).collect::<Vec<_>>();
    assert_eq!([0, 1, 2, 3].map(by_job), [[1000.0, 200.0], [200.0, 800.0], [200.0, 800.0], [600.0, 200.0]]);
}
