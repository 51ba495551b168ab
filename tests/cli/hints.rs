//! What the answers add for someone who is about to misread them, or has mistyped.

use crate::{LOG, Scratch, refused, stagesim, succeeded, warnings};

const THRIFT: &str = "scenarios/thrift.zstd";
const FAIR: &str = "--conf spark.scheduler.mode=FAIR";

#[test]
fn a_slip_on_the_command_line_gets_the_right_spelling() {
    for (line, fix) in [
        (format!("run {LOG} --executors 1..8"), "only --vary takes a range"),
        (format!("compare {LOG} --vary executors=1-8"), "written as 1..8"),
        (format!("run {LOG} --executor-memory 4g"), "--conf spark.executor.memory=SIZE"),
        (format!("tune {THRIFT} --goal pool.dashboard.query_p95"), "write `user.dashboard`"),
    ] {
        let message = refused(&mut stagesim(&line));
        assert!(message.contains(fix), "{message}");
    }
    let joined = warnings(&mut stagesim(&format!("run {THRIFT} {FAIR} --pool-rules a:user=dashboard,b:user=analyst")));
    assert!(joined.contains("put a semicolon between two rules"), "{joined}");
}

#[test]
fn a_deadline_without_a_unit_is_said_to_be_milliseconds() {
    let answer = |deadline| succeeded(&mut stagesim(&format!("tune {LOG} --deadline {deadline} --vary executors=1,2")));
    assert!(answer("100").contains("no unit is in milliseconds"));
    assert!(!answer("10s").contains("no unit"));
}

#[test]
fn tune_tells_of_a_user_whose_usual_query_pays_for_the_saving() {
    let answer = succeeded(&mut stagesim(&format!("tune {THRIFT} --require user.dashboard.query_p95<10s")));
    let price = answer.lines().find(|line| line.starts_with("But it raises")).unwrap();
    assert!(price.contains("user analyst's median query time from 8.8 s"), "{price}");
    assert!(price.contains("user etl_svc's p95") && !price.contains("user etl_svc's median"), "{price}");
}

#[test]
fn a_run_tells_what_its_makespan_hides() {
    let [replay, fair] = [format!("run {LOG}"), format!("run {THRIFT} {FAIR}")].map(|it| succeeded(&mut stagesim(&it)));
    assert!(replay.contains("the whole application takes 73.1 s") && !replay.contains("would take"), "{replay}");
    assert!(fair.contains("The average job would take 2.9 s") && !fair.contains("whole application"), "{fair}");
}

#[test]
fn pools_that_have_no_effect_are_named_with_the_way_to_one() {
    let folder = Scratch::new();
    let pool = r#"<allocations><pool name="bi"><maxCapacity>0.5</maxCapacity></pool></allocations>"#;
    let file = folder.write("pools.xml", pool);
    let under =
        |mode: &str| warnings(stagesim(&format!("run {LOG} --conf spark.scheduler.mode={mode} --pools")).arg(&file));
    let fair = under("FAIR");
    assert!(fair.contains("`max_capacity` of a pool is ignored; only the mode CAPACITY reads it"), "{fair}");
    assert!(!under("CAPACITY").contains("of a pool is ignored"));
    let unused = warnings(stagesim(&format!("run {THRIFT} {FAIR} --pools")).arg(&file));
    assert!(unused.contains("give --pool-rules"), "{unused}");
}

#[test]
fn the_tuned_allocation_file_declares_the_other_busy_pools_too() {
    let folder = Scratch::new();
    let job = |pool: &str, tasks: u32| {
        format!("[[jobs]]\nname = '{pool}'\npool = '{pool}'\nstages = [{{ partitions = {tasks}, cost = '1s' }}]\n")
    };
    let head = "version = 1\nconf = { 'spark.scheduler.mode' = 'FAIR' }\ncluster = { executors = 2, cores = 4 }\n";
    let scenario = folder.write("two.toml", &format!("{head}{}{}", job("batch", 200), job("quick", 40)));
    let mut tune = folder.receiving("tune --goal pool.quick.mean --vary pool.quick.weight=1,8 --format csv");
    succeeded(tune.arg(scenario));
    let file = folder.read("fairscheduler.xml");
    assert!(file.contains("<weight>8</weight>") && file.contains(r#"<pool name="batch">"#), "{file}");
}

#[test]
fn the_curve_tells_a_size_that_is_too_slow_from_one_that_misses_a_bound() {
    let curve = |flags: &str| succeeded(&mut stagesim(&format!("tune {LOG} --vary executors=1..4 {flags}")));
    let (plain, bounded) = (curve(""), curve("--deadline 100s"));
    assert!(plain.contains("too slow") && !plain.contains("misses a bound"), "{plain}");
    assert!(
        bounded.contains("misses a bound  1 executor") && bounded.contains("too risky       2 executors"),
        "{bounded}"
    );
}
