//! SQL executions, the clients of a server, and pool rules.

use serde_json::{Value, json};
use stagesim_model::{Change, JobLabels, Ms};

use crate::writer::{EPOCH, Writer, result, task};
use crate::{changes, model, read, recording};

const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
const THRIFT: &str = "org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServerOperationStart";

/// An execution of one job, which plans for 100 ms before it and commits for 50 ms after it.
fn query(log: &mut Writer, id: u32, (start, time): (i64, i64), mut properties: Value) {
    let text = format!("SELECT {id} FROM salaries");
    let event = json!({"Event": format!("{SQL}Start"), "executionId": id, "description": text, "time": EPOCH + start});
    log.lines.push(event.to_string());
    properties["spark.sql.execution.id"] = id.to_string().into();
    log.job_with(properties, &[result(id, vec![task(0, 0, start + 100, time - 150)])]);
    log.lines.push(json!({"Event": format!("{SQL}End"), "executionId": id, "time": EPOCH + start + time}).to_string());
}

/// Statements as user, start and duration. Each user has one session.
fn server(statements: &[(&str, i64, i64)]) -> Writer {
    let mut log = Writer::on(1, 16);
    for (&(user, start, time), id) in statements.iter().zip(0..) {
        let group = format!("statement-{id}");
        let event =
            json!({"Event": THRIFT, "sessionId": user, "userName": user, "groupId": group, "startTime": EPOCH + start});
        log.lines.push(event.to_string());
        query(&mut log, id, (start, time), json!({"spark.jobGroup.id": group, "team": format!("{user}s")}));
    }
    log
}

fn arrivals(log: &Writer) -> Vec<(Ms, Vec<u32>, Ms)> {
    let jobs = model(&read(log.text()), "").workload.jobs.clone();
    jobs.iter().map(|job| (job.at, job.after.iter().map(|job| job.0).collect(), job.gap)).collect()
}

fn pools(log: &Writer, rules: &str) -> Vec<String> {
    model(&read(log.text()), &format!("pool-rules={rules}")).workload.jobs.iter().map(|job| job.pool().into()).collect()
}

#[test]
fn an_execution_has_its_own_span_and_its_user() {
    let log = read(server(&[("ada", -100, 1000), ("bob", 2000, 500)]).text());
    let found =
        recording(&log).queries.iter().map(|query| (query.id, query.submit, query.finish, query.user.as_deref()));
    assert_eq!(Vec::from_iter(found), [(0, -100, 900, Some("ada")), (1, 2000, 2500, Some("bob"))]);
}

#[test]
fn one_user_does_not_wait_for_another_however_soon_it_follows() {
    let log = server(&[("ada", -100, 1000), ("bob", 910, 1000), ("eve", 1920, 1000)]);
    assert_eq!(arrivals(&log), [0, 1010, 2020].map(|at| (at, vec![], 0)));
}

#[test]
fn a_script_follows_its_answers_and_keeps_its_time_after_a_pause() {
    let log = server(&[("ada", -100, 1000), ("ada", 1000, 1000), ("ada", 60_000, 1000)]);
    assert_eq!(arrivals(&log), [(0, vec![], 0), (0, vec![0], 250), (60_100, vec![1], 150)]);
}

#[test]
fn statements_that_overlap_in_one_session_come_at_their_own_times() {
    let log = server(&[("bi", -100, 5000), ("bi", 1000, 1000), ("bi", 2010, 1000), ("bi", 9000, 1000)]);
    assert_eq!(arrivals(&log), [0, 1100, 2110, 9100].map(|at| (at, vec![], 0)));
}

#[test]
fn a_connect_server_s_users_are_found_by_the_tag_of_each_operation() {
    let (mut log, mark) = (Writer::on(1, 4), "SparkConnect_OperationTag_User_ada_Session_s_Operation_o");
    let name = "org.apache.spark.sql.connect.service.SparkListenerConnectOperationStarted";
    log.lines
        .push(json!({"Event": name, "jobTag": mark, "sessionId": "s", "userId": "ada", "userName": ""}).to_string());
    let tags = format!("{mark},SparkConnect_SessionTag_User_ada_Session_s_Tag_nightly");
    query(&mut log, 0, (-100, 1000), json!({"spark.job.tags": tags}));
    let expected =
        JobLabels { query: Some(0), user: Some("ada".into()), tags: vec!["nightly".into()], ..JobLabels::default() };
    assert_eq!(recording(&read(log.text())).jobs[0].labels, expected);
}

#[test]
fn the_first_rule_that_matches_takes_a_job() {
    let log = server(&[("ada", -100, 1000), ("bob", 0, 1000), ("eve", 100, 1000)]);
    assert_eq!(pools(&log, "a:user=ada;rest:user=*"), ["a", "rest", "rest"]);
    assert_eq!(pools(&log, "g:group=*-1;p:property.team=eves"), ["default", "g", "p"]);
    assert_eq!(pools(&log, "d:description=select*2*"), ["default", "default", "d"]);
}

#[test]
fn a_broadcast_under_a_group_of_its_own_goes_with_its_query() {
    let mut log = Writer::on(1, 4);
    log.job_with(
        json!({"spark.sql.execution.id": "0", "spark.jobGroup.id": "run-id"}),
        &[result(0, vec![task(0, 0, 0, 9)])],
    );
    let own = json!({"spark.sql.execution.id": "0", "spark.jobGroup.id": "load", "spark.job.tags": "x,y"});
    log.job_with(own, &[result(1, vec![task(0, 0, 10, 9)])]);
    assert_eq!([pools(&log, "a:group=load"), pools(&log, "a:tag=y")], [["a", "a"]; 2]);
}

#[test]
fn each_rule_is_counted_and_one_that_takes_no_job_is_warned_of() {
    let log = read(server(&[("ada", -100, 1000), ("ada", 0, 1000)]).text());
    let settings: Vec<Change> = changes("spark.scheduler.mode=FAIR pool-rules=a:user=ada;b:user=adda;c:user=*;d:tag=x");
    assert_eq!(log.spec.assumptions(&settings)[0], "The rule user=ada puts 2 jobs in pool a.");
    let model = stagesim_spec::resolve(&log.spec, &settings[1..], 0, &[]).unwrap();
    let fixes = Vec::from_iter(log.spec.warnings(&model, &settings, &[], &[]).into_iter().map(|warning| warning.fix));
    assert_eq!(
        fixes,
        ["did you mean `ada`?", "earlier rules take all that it matches, so put it before them", "no job has a tag"]
    );
}

#[test]
fn descriptions_and_properties_are_written_only_when_asked_for() {
    let mut spec = read(server(&[("ada", -100, 1000)]).text()).spec;
    let has = |spec: &stagesim_spec::Spec| {
        let written = serde_json::to_string(&spec.log).unwrap() + &format!("{spec:?}");
        ["salaries", "adas", "statement-0", "\"ada\""].map(|word| written.contains(word))
    };
    assert_eq!(has(&spec), [false, false, true, true]);
    spec.disclose(&["team"]);
    assert_eq!(has(&spec), [false, true, true, true]);
    spec.disclose(&[JobLabels::DESCRIPTION]);
    assert_eq!(has(&spec), [true; 4]);
    stagesim_spec::strip_names(&mut spec);
    assert_eq!(has(&spec), [false; 4]);
}
