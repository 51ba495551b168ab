use stagesim_model::{Expectation, Measure, Metric};

use super::*;
use crate::tune::tune_within;
use crate::{Request, Sweep, Tuning, tune};

/// Fixed costs, so that there is one true optimum: a scan that likes one host, and short queries beside it.
const STEADY: &str = "
    cluster = { executors = 6, cores = 2 }
    model.locality_penalty = { any = 400 }
    [[jobs]]
    name = 'batch'
    pool = 'etl'
    stages = [{ partitions = 30, cost = '2s', locations = [LOCATIONS] }, { partitions = 7, cost = '3s' }]
    [[jobs]]
    name = 'query'
    pool = 'bi'
    at = 700
    arrivals = { kind = 'periodic', every = '3s', count = 4 }
    stages = [{ partitions = 6, cost = 600 }]";

const SPACE: [&str; 5] = [
    "executors=1..10",
    "cores=1,2,4",
    "spark.scheduler.mode=FIFO,FAIR",
    "pool.bi.weight=1,8",
    "spark.locality.wait=0,3s",
];

fn steady() -> Fixture {
    Fixture::new(&STEADY.replace("LOCATIONS", &"['host1'],".repeat(30)))
}

fn request(goal: Option<&str>, constraints: &[&str], space: &[&str]) -> Request {
    Request {
        goal: goal.map(|goal| Measure::parse(goal).unwrap()),
        constraints: constraints.iter().map(|text| Expectation::parse(text).unwrap()).collect(),
        space: grid(space),
        ..Request::default()
    }
}

fn tuned(fixture: &Fixture, request: &Request) -> Tuning {
    tune(&fixture.setup(), request, &mut |_| {}).unwrap()
}

#[test]
fn both_searches_find_the_optimum_that_a_full_sweep_shows() {
    let fixture = steady();
    let sweep = Sweep::new(fixture.setup(), &[], &grid(&SPACE), None, None).unwrap();
    let mut rows = Vec::new();
    sweep.run(|row| row.cells.clone().map(|cells| rows.push(cells))).unwrap();
    let column = |measure: Measure| {
        let owner =
            if let stagesim_model::Scope::Pool(pool) = measure.scope { format!("pool.{pool}.") } else { String::new() };
        sweep.columns().iter().position(|name| *name == format!("{owner}{}", measure.metric.column())).unwrap()
    };
    for (goal, constraints) in [
        ("core_hours", &["pool.bi.p95<=2.5s", "makespan<=25s"][..]),
        ("core_hours", &["makespan<=12s"]),
        ("makespan", &["core_hours<=0.04"]),
        ("pool.bi.p95", &["core_hours<=0.035"]),
    ] {
        let request = request(Some(goal), constraints, &SPACE);
        let meets = |row: &&Vec<Option<f64>>| {
            request.constraints.iter().all(|limit| limit.bound.holds(row[column(limit.measure())].unwrap()))
        };
        let at = column(Measure::parse(goal).unwrap());
        let optimum = rows.iter().filter(meets).map(|row| row[at].unwrap()).reduce(f64::min);
        for (budget, exhaustive) in [(None, true), (Some(rows.len() / 2), false)] {
            let tuning = tune_within(&fixture.setup(), &request, &mut |_| {}, budget).unwrap();
            let found = tuning.confirmed[0].after.map(|estimate| estimate.mean);
            assert_eq!(
                (found, tuning.exhaustive, tuning.meets_constraints),
                (optimum, exhaustive, true),
                "{goal} {constraints:?}"
            );
        }
    }
}

const WAVES: &str =
    "cluster = { executors = 11, cores = 2 }\njobs = [{ name = 'j', stages = [{ partitions = 24, cost = '5s' }] }]";

#[test]
fn with_no_goal_it_gives_the_fewest_executors_that_keep_the_time() {
    // 24 tasks take two waves on anything from 6 to 11 executors.
    let tuning = tuned(&Fixture::new(WAVES), &Request::default());
    assert_eq!(tuning.changes, [Change::Executors(6)]);
    assert_eq!(tuning.paste.settings[0], ("spark.executor.instances".into(), "6".into()));
    assert!(tuning.verdict.headline.starts_with("Use 6 executors instead of 11"), "{}", tuning.verdict.headline);
    let point = |executors| {
        tuning.curve.iter().find(|point| point.executors == executors).map(|point| (point.time_ms, point.chosen))
    };
    assert_eq!([point(5), point(6)], [Some((15e3, false)), Some((10e3, true))]);
    let tight = tuned(&Fixture::new(&WAVES.replace("11", "6")), &Request::default());
    assert_eq!(tight.verdict.headline, "Keep the 6 executors: with 5 the jobs take 50% longer.");
}

#[test]
fn it_says_so_when_nothing_meets_the_constraints() {
    let tuning = tuned(&Fixture::new(WAVES), &request(None, &["makespan<=4s"], &["executors=1..20"]));
    assert!(!tuning.meets_constraints);
    assert_eq!(
        tuning.verdict.headline,
        "Nothing that was tried meets your bounds. At best, with spark.executor.instances=12, makespan is 5 s, and should be at most 4 s."
    );
}

#[test]
fn the_usual_space_finds_the_mode_and_confirms_it_on_other_seeds() {
    let fixture = Fixture::shuffled(MIXED);
    let keep = ["executors", "cores", "locality", "speculation"].map(String::from).into();
    let tuning = tuned(&fixture, &Request { keep, seeds: Some(5), ..request(Some("pool.bi.p95"), &[], &[]) });
    assert!(tuning.paste.settings.contains(&("spark.scheduler.mode".into(), "FAIR".into())));
    // Once FAIR is on, a larger share for the pool gains no more than the noise.
    assert_eq!(tuning.paste.allocations, None);

    let p95 = |seed| {
        let setup = Setup { seed, ..fixture.setup() };
        let (_, metrics) = setup.measure(&setup.spec.drawn(seed).unwrap(), &tuning.changes, Slowdowns::Never).unwrap();
        metrics.pools["bi"].value(Metric::P95Job).unwrap()
    };
    assert_eq!(tuning.confirmed[0].after.unwrap().mean, (5..15).map(p95).sum::<f64>() / 10.0);
}

#[test]
fn a_choice_that_breaks_a_constraint_on_fresh_seeds_gives_way() {
    // Three waves take 15 s, or 18 s on a slow host; two take 10 s or 12 s. The search's seed alone has a healthy host.
    let text = WAVES.replace("executors = 11", "hosts = 1, executors = 11");
    let fixture = Fixture::new(&format!("faults.slow_hosts = {{ rate = 0.99, slowdown = 1.2 }}\n{text}"));
    let is_healthy = |setup: &Setup| setup.model().unwrap().cluster.executors.iter().all(|one| one.slowdown == 1.0);
    let setup = (0..).map(|seed| Setup { seed, ..fixture.setup() }).find(is_healthy).unwrap();
    let request = Request { seeds: Some(1), ..request(None, &["makespan<=16s"], &["executors=4,7"]) };
    let tuning = tune(&setup, &request, &mut |_| {}).unwrap();
    assert_eq!((tuning.changes, tuning.meets_constraints), (vec![Change::Executors(7)], true));
    assert!(!tuning.curve[0].meets_constraints);
    assert!(tuning.verdict.details.iter().any(|line| line.contains("first chose spark.executor.instances=4, but")));
}

#[test]
fn an_unknown_pool_or_group_is_refused() {
    let fixture = steady();
    let refusal = |request| tune(&fixture.setup(), &request, &mut |_| {}).unwrap_err().fix;
    assert_eq!(refusal(request(Some("pool.elt.p95"), &[], &[])), "did you mean `etl`?");
    assert_eq!(refusal(Request { keep: vec!["core".into()], ..Request::default() }), "did you mean `cores`?");
}

#[test]
fn a_size_that_was_lucky_on_the_search_s_seed_is_not_recommended() {
    let fixture = Fixture::new(
        "cluster = { executors = 8, cores = 1 }
        jobs = [{ name = 'j', stages = [{ partitions = 12, cost = { dist = 'lognormal', median = '1s', sigma = 1 } }] }]",
    );
    let mut corrected = 0;
    for seed in (0..10).map(|nth| nth * 100) {
        let setup = crate::Setup { seed, ..fixture.setup() };
        let tuning = tune(&setup, &Request { seeds: Some(1), ..Request::default() }, &mut |_| {}).unwrap();
        let (before, after) = (tuning.confirmed[0].before.unwrap().mean, tuning.confirmed[0].after.unwrap().mean);
        assert!(tuning.meets_constraints && after <= before * 1.05, "seed {seed}: {}", tuning.verdict.headline);
        corrected += usize::from(tuning.verdict.details.iter().any(|line| line.contains("first chose")));
    }
    assert!(corrected > 0);
}

#[test]
fn varied_settings_that_can_have_no_effect_are_named() {
    let fixture = steady();
    let pools = request(Some("p95"), &[], &["pool.bi.weight=1,8"]);
    assert!(tuned(&fixture, &pools).verdict.details.iter().any(|line| line.starts_with("FIFO ignores pools")));
    let kept = Request { keep: vec!["cores".into()], ..pools };
    assert!(tune(&fixture.setup(), &kept, &mut |_| {}).unwrap_err().cause.contains("--keep has no effect"));
}
