use super::*;
use crate::{JobPlan, Planner, StageStatus, find_job};

fn plan(fixture: &Fixture, job: &str) -> JobPlan {
    Planner::new(&fixture.model, &fixture.trace).plan(find_job(&fixture.model, &fixture.trace, job).unwrap())
}

fn fate(plan: &JobPlan, stage: usize) -> (StageStatus, Option<&str>) {
    (plan.stages[stage].status, plan.stages[stage].reason.as_deref())
}

#[test]
fn a_stage_runs_for_one_job_is_shared_by_the_next_and_skipped_by_the_last() {
    let fixture = Fixture::new(SHARED_STAGE);
    let [first, second, third] = ["first", "second", "2"].map(|job| plan(&fixture, job));
    assert_eq!(first.headline, "Job first splits into 2 stages at 1 shuffle and runs 5 tasks.");
    assert_eq!(first.stages[0].boundary, "shuffles map into 1 partition for left");
    assert_eq!(fate(&first, 0), (StageStatus::Ran, None));
    assert_eq!(fate(&second, 0), (StageStatus::Shared, Some("job first needs it too and came first, so it runs once")));
    assert_eq!(fate(&third, 0), (StageStatus::Skipped, Some("job first already wrote its shuffle output")));
}

#[test]
fn a_cache_skips_what_lies_behind_it_and_draws_the_tasks() {
    let fixture = Fixture::new(
        "cluster = { executors = 2, cores = 2 }
        rdds = [
          { name = 'lines', partitions = 2, cost = 100, locations = [['host1'], []] },
          { name = 'words', partitions = 2, cost = 100, shuffle = ['lines'] },
          { name = 'counts', partitions = 2, cost = 100, shuffle = ['words'], cache = true },
          { name = 'top', partitions = 2, cost = 100, narrow = ['counts'] },
        ]
        jobs = [{ name = 'load', rdd = 'counts' }, { name = 'use', rdd = 'top', after = ['load'], partitions = [1] }]",
    );
    assert_eq!(plan(&fixture, "load").stages[0].locations, "the hosts with the blocks of lines (1 of 2 tasks)");
    let again = plan(&fixture, "use");
    assert_eq!(fate(&again, 0), (StageStatus::Skipped, Some("stage 4, which reads it, is skipped")));
    assert_eq!(fate(&again, 1), (StageStatus::Skipped, Some("counts is cached")));
    assert_eq!(again.stages[2].rdds.len(), 2);
    assert_eq!(again.stages[2].boundary, "gives the job's result, from 1 of the 2 partitions of top");
    assert_eq!(again.stages[2].locations, "the executors that cache counts");
}

#[test]
fn a_failed_job_does_not_reach_its_later_stages() {
    let fixture = Fixture::new(
        "cluster = { executors = 1, cores = 1 }
        jobs = [{ name = 'j', stages = [{ partitions = 1, cost = 5, failures = [9] }, { partitions = 1, cost = 5 }, { partitions = 1, cost = 5 }] }]",
    );
    let statuses: Vec<_> = plan(&fixture, "j").stages.iter().map(|stage| stage.status).collect();
    assert_eq!(statuses, [StageStatus::Ran, StageStatus::NotReached, StageStatus::NotReached]);
}

#[test]
fn a_misspelt_job_gets_a_suggestion() {
    let fixture = Fixture::new(SHARED_STAGE);
    assert_eq!(find_job(&fixture.model, &fixture.trace, "secnod").unwrap_err().fix, "did you mean `second`?");
}

#[test]
fn an_outline_agrees_with_the_plan_and_keeps_little_of_a_skipped_history() {
    let fixture = Fixture::new(SHARED_STAGE);
    let planner = Planner::new(&fixture.model, &fixture.trace);
    for job in fixture.trace.jobs.ids() {
        let outlined = planner.outline(job).into_iter().map(|it| (it.stage, it.status, it.tasks_run, it.parents.len()));
        let planned =
            planner.plan(job).stages.into_iter().map(|it| (it.stage, it.status, it.tasks_run, it.parents.len()));
        assert!(outlined.eq(planned));
    }

    let rdd = |step: usize| format!("{{ name = 'r{step}', partitions = 1, cost = 1, shuffle = ['r{}'] }}", step - 1);
    let fixture = Fixture::new(&format!(
        "cluster = {{ executors = 1, cores = 1 }}
        rdds = [{{ name = 'r0', partitions = 1, cost = 1 }}, {}]
        jobs = [{{ name = 'first', rdd = 'r40' }}, {{ name = 'again', rdd = 'r40', after = ['first'] }}]",
        Vec::from_iter((1..=40).map(rdd)).join(", ")
    ));
    let planner = Planner::new(&fixture.model, &fixture.trace);
    assert_eq!(Vec::from_iter(fixture.trace.jobs.ids().map(|job| planner.outline(job).len())), [41, 13]);
}
