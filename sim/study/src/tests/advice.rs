use super::*;
use crate::Activity;

/// The finding and the remedy on this topic.
fn told(text: &str, job: Option<&str>, topic: &str) -> String {
    let advice = Fixture::new(text).explain(job, None).advice;
    let found =
        advice.iter().find(|advice| advice.topic == topic).unwrap_or_else(|| panic!("no {topic} in {advice:#?}"));
    format!("{} {}", found.finding, found.remedy)
}

const FAIR: &str = "conf.'spark.scheduler.mode' = 'FAIR'\n";

#[test]
fn a_locality_wait_that_idles_cores() {
    assert_eq!(
        told(HOT_HOST, Some("scan"), "locality_wait"),
        "Cores idle while tasks wait: this job spends 3 s waiting for locality. \
         With spark.locality.wait=0s this job takes 12 s instead of 15 s."
    );
}

#[test]
fn a_wait_that_pays_is_left_alone_and_a_longer_one_advised() {
    let dear = HOT_HOST.replace("'2s'", "'60s'");
    assert!(
        told(&dear, None, "remote_reads").ends_with("With spark.locality.wait=10s the run takes 20 s instead of 73 s.")
    );
    let patient = Fixture::new(&format!("conf.'spark.locality.wait' = '30s'{dear}")).explain(None, None);
    assert!(patient.advice.iter().all(|advice| advice.topic != "locality_wait"));
}

#[test]
fn fifo_with_the_price_of_leaving_it() {
    assert!(
        told(LONG_AND_SHORT, Some("short"), "fifo")
            .ends_with("With spark.scheduler.mode=FAIR this job takes 5 s instead of 20 s.")
    );
}

#[test]
fn fair_with_every_job_in_one_fifo_pool() {
    let text = told(&format!("{FAIR}{}", LONG_AND_SHORT.replace("'bi'", "'etl'")), Some("short"), "one_fifo_pool");
    assert!(text.starts_with("FAIR is on, but every job is in pool etl, which is FIFO"), "{text}");
    assert!(text.ends_with("With schedulingMode=FAIR for pool etl this job takes 5 s instead of 20 s."), "{text}");
}

#[test]
fn a_misspelt_pool() {
    // With weight 1 the job gets half of the cores, and with its minShare all of them.
    let text = format!(
        "{FAIR}cluster = {{ executors = 1, cores = 4 }}
        pools = [{{ name = 'urgent', min_share = 4 }}]
        jobs = [
          {{ name = 'filler', stages = [{{ partitions = 100, cost = '1s' }}] }},
          {{ name = 'j', pool = 'urgnet', at = 500, stages = [{{ partitions = 8, cost = '1s' }}] }},
        ]"
    );
    let text = told(&text, Some("j"), "misspelt_pool");
    assert!(text.starts_with("Pool urgnet is not declared"), "{text}");
    assert!(text.ends_with("With its jobs in pool urgent, this job takes 2.5 s instead of 4.5 s."), "{text}");
}

#[test]
fn min_shares_beyond_the_cluster() {
    let text = format!("{FAIR}pools = [{{ name = 'etl', min_share = 100 }}]{LONG_AND_SHORT}");
    let text = told(&text, Some("short"), "min_shares");
    assert!(text.starts_with("The minShares add up to 100 tasks, but the cluster runs 2 at once"), "{text}");
    assert!(text.ends_with("With minShare=1 for pool etl this job takes 5 s instead of 20 s."), "{text}");
}

fn one_stage(stage: &str) -> String {
    format!("cluster = {{ executors = 4, cores = 1 }}\njobs = [{{ name = 'j', stages = [{{ name = 's', {stage} }}] }}]")
}

#[test]
fn skew_is_not_blamed_on_stragglers() {
    let text = one_stage("partitions = 4, cost = ['1s', '1s', '1s', '9s']");
    assert!(told(&text, None, "skew").ends_with("the run takes 3 s instead of 9 s."));
    assert!(Fixture::new(&text).explain(None, None).advice.iter().all(|advice| advice.topic != "stragglers"));
}

#[test]
fn too_few_partitions() {
    assert!(
        told(&one_stage("partitions = 2, cost = '8s'"), None, "few_partitions")
            .ends_with("With 4 partitions there, the run takes 4 s instead of 8 s.")
    );
}

#[test]
fn splitting_keeps_unions_shuffles_and_partial_jobs_whole() {
    // Cut in four, the union's two tasks of 8 s and the one asked-for task of 4 s take 2 s and 500 ms.
    let text = "
        cluster = { executors = 1, cores = 16 }
        rdds = [
          { name = 'a', partitions = 2, cost = '8s', locations = [['host1'], []] },
          { name = 'b', partitions = 2, cost = ['8s', '8s'] },
          { name = 'both', union = ['a', 'b'], cost = 0 },
          { name = 'sum', partitions = 2, cost = '4s', shuffle = ['both'] },
        ]
        jobs = [{ name = 'j', rdd = 'sum', partitions = [1] }]";
    assert!(told(text, None, "few_partitions").ends_with("the run takes 2.5 s instead of 12 s."));
}

#[test]
fn stragglers() {
    // Three of four tasks are done at 1 s. The copy starts at the first check past 1.5 s, and takes 1 s.
    let text = told(&one_stage("partitions = 4, cost = '1s', stall = [0, 0, 0, '30s']"), None, "stragglers");
    assert!(
        text.contains("spark.speculation=true") && text.ends_with("the run takes 2.6 s instead of 31 s."),
        "{text}"
    );
}

#[test]
fn executors_that_buy_nothing() {
    assert_eq!(
        told(&one_stage("partitions = 2, cost = 100"), None, "idle_executors"),
        "The jobs do not need 2 of the 4 executors. With spark.executor.instances=2 the run takes 100 ms, as it does now, for 50% fewer core-hours."
    );
}

#[test]
fn a_sound_run_gets_no_advice() {
    let explanation = Fixture::new(&one_stage("partitions = 4, cost = '5s'")).explain(None, None);
    assert_eq!((explanation.advice.len(), explanation.no_advice.is_some()), (0, true));
}

/// Tasks and the cache share 600 MB.
const SMALL_HEAP: &str = "conf.'spark.executor.memory' = '1300m'\ncluster = { executors = 1, cores = 1 }\n";

#[test]
fn a_task_that_spills() {
    // It spills its full share once, which takes 600 MB / 64 MB/s = 9,375 ms.
    let stage = "{ name = 's', partitions = 1, cost = '10s', demands = { memory_bytes = '700m' } }";
    let text = format!("{SMALL_HEAP}jobs = [{{ name = 'j', stages = [{stage}] }}]");
    let running = Fixture::new(&text).explain(None, None).running.unwrap();
    assert_eq!(Activity::ALL.map(|activity| running.on_path[activity]), [10_000, 0, 9_375, 0, 0, 0]);
    assert_eq!(
        told(&text, None, "spill"),
        "Tasks spill with a heap of 1.3 GB: that takes 48% of the time, most of all in j.s. \
         With spark.executor.memory=3g the run takes 10 s instead of 19.4 s."
    );
}

#[test]
fn a_cache_that_does_not_fit() {
    // One of two partitions fits, so the first job takes 22 s and the second 12 s, of which 10 s are recomputing.
    let fixture = Fixture::new(&format!(
        "{SMALL_HEAP}rdds = [{{ name = 'r', partitions = 2, cost = '10s', cache = true, demands = {{ cached_bytes = '400m' }} }}]
        jobs = [
          {{ name = 'first', stages = [{{ narrow = 'r', cost = '1s' }}] }},
          {{ name = 'second', after = ['first'], stages = [{{ narrow = 'r', cost = '1s' }}] }},
        ]"
    ));
    let recomputing = |job| fixture.explain(job, None).running.unwrap().all_tasks[Activity::Recompute];
    assert_eq!([None, Some("first"), Some("second")].map(recomputing), [10_000, 0, 10_000]);
    let advice = fixture.explain(None, None).advice;
    let cures = advice.iter().filter(|it| it.topic == "cache").map(|it| (it.changes[0].value(), it.before, it.after));
    assert_eq!(Vec::from_iter(cures), [("2".into(), 34e3, 12e3), ("3g".into(), 34e3, 24e3)]);
}

#[test]
fn splitting_divides_what_tasks_demand() {
    // In halves, neither of which spills on an executor of its own.
    let text = one_stage("partitions = 2, cost = '8s', demands = { memory_bytes = ['700m', '800m'] }");
    let text = format!("conf.'spark.executor.memory' = '1300m'\n{text}");
    assert!(told(&text, None, "few_partitions").ends_with("the run takes 4 s instead of 17.4 s."));
}
