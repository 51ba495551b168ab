use stagesim_model::Problem;

use super::*;
use crate::{Comparison, Row, Sweep};

const MODES: &str = "spark.scheduler.mode=FIFO,FAIR";

fn sweep(setup: Setup, lists: &[&str], seeds: Option<u32>) -> Result<(Vec<Row>, Comparison), Problem> {
    let mut rows = Vec::new();
    let comparison = Sweep::new(setup, &[], &grid(lists), seeds, None)?.run(|row| {
        rows.push(row.clone());
        Ok(())
    })?;
    Ok((rows, comparison))
}

fn verdict(fixture: &Fixture, lists: &[&str], seeds: Option<u32>) -> Vec<String> {
    let verdict = sweep(fixture.setup(), lists, seeds).unwrap().1.verdict;
    [verdict.headline].into_iter().chain(verdict.details).collect()
}

#[test]
fn the_verdict_names_the_winner_who_gains_and_who_pays() {
    assert_eq!(
        verdict(&Fixture::new(LONG_AND_SHORT), &[MODES], None)[0],
        "FAIR wins. Compared with FIFO, it cuts pool bi's p95 from 20 s to 5 s and makes pool etl 5% slower."
    );
}

#[test]
fn every_row_equals_the_run_that_it_names_on_any_number_of_threads() {
    let fixture = Fixture::shuffled(MIXED);
    let lists = [MODES, "executors=2..4"];
    let (rows, comparison) = sweep(fixture.setup(), &lists, Some(3)).unwrap();
    assert_eq!(
        sweep(Setup { threads: Some(5), ..fixture.setup() }, &lists, Some(3)).unwrap(),
        (rows.clone(), comparison)
    );
    let sweep = Sweep::new(fixture.setup(), &[], &grid(&lists), Some(3), None).unwrap();
    assert_eq!(rows.len(), 18);
    for row in rows {
        let changes = sweep.changes(row.variant);
        let run = Setup { changes: &changes, seed: row.seed, ..fixture.setup() };
        let model = run.model().unwrap();
        let metrics = Metrics::new(&model, &run.simulate(&model).unwrap(), run.policies, Slowdowns::Always);
        let of_jobs = [&metrics.overall].into_iter().chain(metrics.pools.values()).flat_map(|figures| figures.cells());
        let cells: Vec<_> =
            of_jobs.chain(stagesim_model::Metric::OF_APPLICATION.map(|metric| metrics.overall.value(metric))).collect();
        assert_eq!((sweep.columns().len(), row.cells), (cells.len(), Ok(cells)));
    }
}

#[test]
fn a_large_sweep_says_that_it_leaves_out_slowdown_unless_ranked_by_it() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    let warnings = |seeds, by: &str| {
        let by = stagesim_model::Measure::parse(by).ok();
        Sweep::new(fixture.setup(), &[], &grid(&[MODES]), Some(seeds), by).unwrap().warnings().to_vec()
    };
    assert!(warnings(1_000_000, "p95")[0].cause.contains("slowdown and fairness are left out"));
    assert_eq!((warnings(1_000_000, "slowdown"), warnings(10, "p95")), (vec![], vec![]));
}

#[test]
fn a_difference_that_changes_sign_with_the_seed_is_called_noise() {
    // Waiting for the hot host costs 10 s. Reading from afar costs from 4 s to 16 s.
    let text = HOT_HOST.replace("locality_penalty = { any = '2s' }", "bandwidth = { any = '1KB/s' }");
    let bytes = "bytes = { dist = 'uniform', min = '4KB', max = '16KB' }, cost";
    let fixture = Fixture::shuffled(&text.replace("cost", bytes));
    let setup = fixture.setup();
    let verdict = |seeds| sweep(setup, &["spark.locality.wait=0,30s"], Some(seeds)).unwrap().1.verdict;
    let headline = verdict(20).headline;
    assert!(headline.starts_with("No clear winner") && headline.contains("within the noise (±"), "{headline}");
    assert!(verdict(1).details.last().unwrap().starts_with("One seed cannot"));
}

#[test]
fn variants_that_change_nothing_are_called_the_same_with_the_reason() {
    assert_eq!(
        verdict(&Fixture::new(LONG_AND_SHORT), &["pool.bi.weight=1..3"], None),
        [
            "No difference: the 3 variants give the same mean job time, 20 s.",
            "FIFO ignores pools: add --conf spark.scheduler.mode=FAIR."
        ]
    );
}

#[test]
fn more_executors_win_only_while_they_buy_something() {
    let fixture = Fixture::new(
        "cluster = { executors = 2, cores = 1 }\njobs = [{ name = 'j', stages = [{ partitions = 4, cost = ['9s', '9s', '9s', 300] }] }]",
    );
    let lines = verdict(&fixture, &["executors=1..8"], None);
    assert!(lines[0].starts_with("executors=4 "), "{lines:?}");
    let bargain = "If cost matters, choose executors=3. It uses 22% fewer core-hours than executors=4";
    assert!(lines.iter().any(|line| line.starts_with(bargain)), "{lines:?}");
}

#[test]
fn failing_early_is_not_winning() {
    let fixture = Fixture::new(
        "cluster = { executors = 1, cores = 1 }\njobs = [{ name = 'j', stages = [{ partitions = 1, cost = '1s', failures = [2] }] }]",
    );
    assert_eq!(
        verdict(&fixture, &["spark.task.maxFailures=1,4"], None)[0],
        "task.maxFailures=4 wins. Compared with task.maxFailures=1, it cuts failed jobs from 1 to 0."
    );
}

#[test]
fn a_variant_that_cannot_run_is_named_with_its_cause() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    let lines = verdict(&fixture, &["spark.task.cpus=1..3"], None);
    assert!(lines.iter().any(|line| line.starts_with("task.cpus=3 cannot run: a task fits no executor")), "{lines:?}");
    assert!(
        sweep(fixture.setup(), &["spark.task.cpus=3,4"], None).unwrap_err().cause.starts_with("no variant can run")
    );
}

#[test]
fn a_bad_sweep_is_refused_before_it_starts() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    for (lists, seeds, words) in [
        (&[][..], None, "nothing to compare"),
        (&["spark.locality.wiat=0,1"], None, "did you mean `spark.locality.wait`"),
        (&["spark.locality.wait=0,soon"], None, "`soon`"),
        (&["pool.elt.weight=1,2"], None, "did you mean `etl`"),
        (&["cores=1,2", "spark.executor.cores=3"], None, "varied twice"),
        (&["cores=1..1000", "executors=1..1000"], None, "limit of 100,000 variants"),
        (&[MODES], Some(u32::MAX), "limit of 10,000,000 runs"),
    ] {
        let problem = Sweep::new(fixture.setup(), &[], &grid(lists), seeds, None).err().unwrap().to_string();
        assert!(problem.contains(words), "{problem}");
    }
}

#[test]
fn an_error_from_the_caller_stops_the_sweep() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    let sweep = Sweep::new(fixture.setup(), &[], &grid(&[MODES]), Some(1_000_000), None).unwrap();
    assert_eq!(sweep.run(|_| Err(Problem::new("the disk is full", ""))).unwrap_err().cause, "the disk is full");
}

#[test]
fn the_winner_comes_with_its_settings_and_with_what_it_makes_worse() {
    let fixture = Fixture::new(LONG_AND_SHORT);
    let losses = sweep(fixture.setup(), &[MODES], None).unwrap().1.losses;
    let losses = Vec::from_iter(losses.iter().map(ToString::to_string));
    assert!(losses.contains(&"pool etl's p95: from 20 s to 21 s (+5%)".into()), "{losses:?}");
    assert!(losses.iter().all(|loss| !loss.contains("pool bi") && !loss.starts_with("makespan")), "{losses:?}");

    let sweep = Sweep::new(fixture.setup(), &[], &grid(&[MODES]), None, None).unwrap();
    assert_eq!([0, 1].map(|variant| sweep.paste(variant).unwrap().flags), ["", "--conf spark.scheduler.mode=FAIR"]);
}

#[test]
fn a_loss_within_the_noise_is_told_only_if_it_is_large() {
    use crate::stats::{Batch, Sample};
    let loss = |after: [f64; 2]| {
        let [before, after] = [[1000.0; 2], after].map(|seeds| seeds.map(|ms| Batch::of(Some(ms))));
        let measure = stagesim_model::Measure::overall(stagesim_model::Metric::Makespan);
        crate::Loss::between(measure, Sample(&before), Sample(&after)).map(|loss| loss.is_clear)
    };
    let cases = [[1050.0, 1050.0], [1010.0, 1010.0], [1500.0, 2500.0], [1020.0, 1080.0], [500.0, 500.0]];
    assert_eq!(cases.map(loss), [Some(true), None, Some(false), None, None]);
}
