//! Logs that are cut, garbled, missing events or too large.

use std::io::{self, Read};

use serde_json::json;
use stagesim_eventlog::{Log, read_stream};

use crate::packing::gzip;
use crate::writer::{Writer, two_jobs};
use crate::{busy, costs, model, read, stage, try_read, warnings};

/// The log of two jobs without the lines that have all of these words.
fn without(words: &[&str]) -> Log {
    let mut log = two_jobs();
    let count = log.lines.len();
    log.lines.retain(|line| !words.iter().all(|word| line.contains(word)));
    assert!(log.lines.len() < count);
    read(log.text())
}

#[test]
fn the_whole_log_replays_as_recorded() {
    let log = read(two_jobs().text());
    let recorded = crate::recording(&log).figures();
    assert_eq!((recorded.jobs, recorded.makespan, recorded.busy), (2, 4500, 3500));
    assert_eq!(busy(&log, ""), 3500);
}

#[test]
fn a_cut_last_line_is_dropped_with_the_job_that_it_would_end() {
    let text = two_jobs().text();
    let log = read(&text[..text.len() - 20]);
    assert_eq!(
        warnings(&log),
        ["dropped the last line of 1 file, since it is cut short", "left out 1 job that never ended in the log"]
    );
    assert_eq!(busy(&log, ""), 2500);
}

#[test]
fn an_end_reason_that_spark_does_not_give_is_counted() {
    let log = read(two_jobs().text().replacen(r#""Reason":"Success""#, r#""Reason":"success""#, 1));
    assert_eq!(warnings(&log)[0], "the end reason of 1 task is none that Spark gives");
}

#[test]
fn lines_that_are_no_event_are_counted() {
    let mut log = two_jobs();
    let junk = [
        "[1, 2]",
        "null",
        "WARN oops",
        r#"["SparkListenerJobEnd"]"#,
        r#"{"Event": 7}"#,
        r#"{"Event":"SparkListenerTaskEnd","Sta"#,
    ];
    log.lines.splice(4..4, junk.map(String::from));
    let log = read(log.text());
    assert_eq!(warnings(&log), ["skipped 6 lines with no readable event, the first at line 5"]);
    assert_eq!(busy(&log, ""), 3500);
}

#[test]
fn unknown_events_huge_strings_and_deep_plans_pass_in_silence() {
    let filler =
        format!(r#""Plan":{}1{},"Text":"{}""#, r#"{"child":["#.repeat(5000), "]}".repeat(5000), "x".repeat(1 << 20));
    let mut log = two_jobs();
    log.lines.insert(3, format!(r#"{{"Event":"com.example.Unheard",{filler}}}"#));
    let log = read(log.text().replace(r#""Job ID":1,"#, &format!(r#"{filler},"Job ID":1,"#)));
    assert_eq!((warnings(&log).len(), busy(&log, "")), (0, 3500));
}

#[test]
fn invalid_utf8_and_half_a_surrogate_pair_are_replaced() {
    let text = two_jobs().text().replace("Report", r"R?port\ud83d");
    let log = read(text.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect::<Vec<u8>>());
    assert!(
        model(&log, "").workload.jobs[stagesim_model::JobIndex(0)].name.starts_with("count at R\u{fffd}port\u{fffd}")
    );
    assert_eq!(warnings(&log), [""; 0]);
}

#[test]
fn a_dropped_task_is_like_its_siblings() {
    let log = without(&["TaskEnd", r#""Stage ID":0"#, r#""Executor ID":"1""#]);
    assert_eq!(warnings(&log), ["filled in 4 tasks missing from 1 stage"]);
    assert_eq!(costs(stage(&model(&log, ""), 0)), [1000; 8]);
}

#[test]
fn a_stage_with_no_task_left_takes_as_long_as_it_did() {
    assert_eq!(busy(&without(&["TaskEnd", r#""Stage ID":0"#]), ""), 3500);
}

#[test]
fn the_replay_survives_the_loss_of_any_one_kind_of_event() {
    for (words, warning) in [
        (&["StageSubmitted"][..], None),
        (&["StageCompleted"], None),
        (&["JobStart", r#""Job ID":0"#], Some("the start or end of 1 job is missing, and was taken from the stages")),
        (&["JobEnd", r#""Job ID":0"#], Some("the start or end of 1 job is missing, and was taken from the stages")),
        (&[r#""Job ID":0"#], Some("the start or end of 1 job is missing, and was taken from the stages")),
        (&["ExecutorAdded"], Some("inferred the cores of 2 executors that the log never adds")),
        (&["ExecutorAdded", "h1"], Some("inferred the cores of 1 executor that the log never adds")),
        (&["LogStart"], Some("the log names no Spark version, so the defaults are those of Spark 4")),
        (&["EnvironmentUpdate"], Some("the log holds no settings, so all have their defaults")),
    ] {
        let log = without(words);
        assert_eq!((warnings(&log), busy(&log, "")), (Vec::from_iter(warning), 3500), "{words:?}");
    }
}

#[test]
fn missing_submission_times_come_from_the_tasks() {
    let log = read(two_jobs().text().replace("Submission Time", "Unused"));
    assert_eq!((crate::recording(&log).figures().makespan, busy(&log, "")), (4500, 3500));
}

#[test]
fn the_removal_of_an_unknown_executor_is_ignored() {
    let mut log = two_jobs();
    log.remove(9, 100);
    let log = read(log.text());
    assert_eq!((warnings(&log), busy(&log, "")), (vec!["ignored the removal of 1 unknown executor"], 3500));
}

#[test]
fn events_that_come_twice_count_once() {
    assert_eq!(model(&read(two_jobs().text().repeat(2)), ""), model(&read(two_jobs().text()), ""));
}

#[test]
fn what_cannot_be_replayed_is_refused_with_the_reason() {
    let running = two_jobs().lines[..10].join("\n");
    let huge = two_jobs().text().replace(r#""Number of Tasks":8"#, r#""Number of Tasks":4000000000"#);
    let wrapped = (0..5).fold(two_jobs().text().into_bytes(), |bytes, _| gzip(&bytes, 1 << 20));
    let mut other = Writer::new("4.0.0", json!({}));
    other.lines[2] = other.lines[2].replace("app-1", "app-2");
    for (input, cause) in [
        (Vec::new(), "it is no Spark event log"),
        (gzip(b"id,name\n1,a\n", 99), "it is no Spark event log"),
        (b"PK\x03\x04 and no more".to_vec(), "the zip archive cannot be read"),
        (Writer::on(1, 1).text().into(), "the log holds no finished job"),
        (running.into(), "no finished job, only 1 job still running"),
        ((two_jobs().text() + &other.text()).into(), "several applications: app-1, app-2"),
        (huge.into(), "past the limit of 10000000 tasks in one stage"),
        (wrapped, "past the limit of 4 layers"),
    ] {
        let problem = try_read(input).unwrap_err();
        assert!(problem.cause.contains(cause), "{problem}");
    }
}

#[test]
fn endless_input_is_refused_by_name() {
    let endless = |start: &[u8], byte| read_stream(start.chain(io::repeat(byte)), &mut |_| Ok(())).unwrap_err().cause;
    assert!(endless(b"", b'\n').contains("past the limit of 1000000 lines"));
    assert!(endless(br#"{"Event":"Plan","Text":""#, b'x').contains("line 1 is past the limit on line length"));
}

#[test]
fn a_failing_disk_is_not_taken_for_a_cut_log() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("bad sector"))
        }
    }
    let problem = read_stream(two_jobs().text().as_bytes().chain(Failing), &mut |_| Ok(())).unwrap_err();
    assert_eq!(problem.cause, "it cannot be read: bad sector");
}
