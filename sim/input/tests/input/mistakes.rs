//! Every mistake is told at once, with its line, cause and fix.

use insta::assert_snapshot;

use crate::{HEAD, ONE_JOB, mistakes, read, try_read};

#[test]
fn mistakes_of_every_kind_come_at_once() {
    assert_snapshot!(mistakes(include_str!("mistaken.toml")));
}

#[test]
fn an_error_shows_its_line() {
    assert_snapshot!(
        try_read(format!("{HEAD}[[jobs]]\nname = 'j'\nstage = {{ partitions = 0, cost = 1 }}")).unwrap_err()
    );
}

#[test]
fn json_on_one_long_line_is_shown_in_part() {
    let costs = "1,".repeat(50_000);
    let text = format!(
        r#"{{"version":1,"cluster":{{"hosts":1,"cores":1,"cores":2}},"rdds":[{{"name":"a\"]","partitions":50001,"cost":[{costs}-4]}}],"jobs":[{{"rdd":"a"}}]}}"#
    );
    assert_snapshot!(try_read(text).unwrap_err());
}

#[test]
fn syntax_errors_name_their_cause() {
    let texts = [
        "jobs = 3s\nb = 1,500\nc = 1\nc = 2\nd = \"C:\\x\"",
        "{\n\"jobs\": 1,500}",
        "{\"jobs\": [1,]}",
        "{\n// no\n\"jobs\": []}",
        "{\"jobs\": [",
        "{\"jobs\": \"C:\\x\"}",
        "{\"jobs\": []\n\"seed\": 1}",
        "jobs\u{a0}= 1\nb = “x”\n```",
        "jobs = 1\rb = 2\r",
    ];
    assert_snapshot!(texts.map(mistakes).join("\n\n"));
}

#[test]
fn the_values_of_ignored_keys_are_never_shown() {
    let texts = [
        r#"{"conf":{"spark.hadoop.key":"hunter2","list":["hunter2"],"spark.task.cpus":"x"}}"#,
        r#"{"conf":{"spark.hadoop.key":"hunter2" "spark.task.cpus":1}}"#,
        "[conf]\nspark.hadoop.key = hunter2",
        "conf = { spark.hadoop.key = 'hunter2', spark.task.cpu = 'hunter2' }",
        "[[variants]]\nspark.hadoop.key = 'hunter2'",
    ];
    for text in texts {
        let shown = try_read(text).unwrap_err().to_string();
        assert!(shown.contains("spark.hadoop.key") && !shown.contains("hunter"), "{shown}");
    }
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    for name in ["\"\\u001b[2J\\u202e\"", "'\u{1b}[2J\u{9b}'"] {
        let shown = try_read(format!("{HEAD}[[jobs]]\nname = 'j'\nrdd = {name}")).unwrap_err().to_string();
        assert!(shown.contains("\\u{1b}[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown}");
    }
}

#[test]
fn a_repeated_slip_does_not_hide_the_others() {
    let locations = "['nowhere'],".repeat(300);
    let text = format!(
        "{HEAD}rdds = {{ name = 'a', partitions = 300, locations = [{locations}] }}\njobs = {{ name = 'j', rdd = 'b' }}"
    );
    let shown = try_read(text).unwrap_err().to_string();
    assert!(shown.contains("unknown RDD `b`") && shown.ends_with("and 280 more"), "{shown}");
}

#[test]
fn doubts_are_warnings() {
    let text = format!(
        "cluster = {{ hosts = 1, cores = 1 }}
        conf = {{ spark.executor.memory = '4g', spark.sql.shuffle.partitions = 200, spark.executor.cores = 8 }}
        pools = [{{ name = 'etl' }}]
        cancellations = [{{ at = 1, group = 'g' }}]{ONE_JOB}pool = 'elt'"
    );
    assert_snapshot!(read(text).warnings());
}
