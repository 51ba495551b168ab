//! A file that is no scenario gets one message, which says what it is.

use crate::{HEAD, ONE_JOB, mistakes, policies, read};

#[test]
fn each_kind_of_file_is_named_in_one_message() {
    let text_log = "a driver's or executor's text log";
    let files: &[(&[u8], &str)] = &[
        (include_bytes!("driver-text.log"), text_log),
        (b"SLF4J: Class path has two bindings.\n2024-01-02 10:00:00,123 WARN [main] util.Utils: x = 1\n", text_log),
        (b"[2024-01-02T10:00:00.123+0000] {spark_submit.py:521} INFO - jobs = 3\n", text_log),
        (br#"{"ts":"2024-01-02T10:00:00.1Z","level":"INFO","msg":"Running Spark"}"#, text_log),
        (b"task_id,job_id,stage_id\n0,0,0\n1,0,0\n", "a table such as CSV"),
        (b"\xef\xbb\xbf\"jobs\";\"time\"\r\n\"a\";1,5\r\n", "a table such as CSV"),
        (b"PAR1\x15\x04\x15\0", "a Parquet file"),
        (b"PK\x03\x04\x14\0\0\0META-INF/MANIFEST.MF", "a jar"),
        (b"%PDF-1.7\n%\xe2\xe3\n1 0 obj", "a PDF document"),
        (b"<!DOCTYPE html>\n<HTML><title>Spark Jobs</title>", "a web page"),
        (b"<allocations/>", "XML"),
        (
            b"[ {\n  \"id\" : \"app-1\",\n  \"attempts\" : [ { \"sparkUser\" : \"u\" } ]\n} ]",
            "JSON from Spark's REST API",
        ),
        (br#"{"jobId":0,"name":"count","stageIds":[0]}"#, "JSON from Spark's REST API"),
        (br#"{"cells":[{"cell_type":"code"}],"nbformat":4}"#, "a notebook"),
        (br#"{"name":"app","version":"1.0.0","scripts":{}}"#, "JSON without a scenario's keys"),
        (b"from pyspark import SparkConf\nconf = SparkConf()\njobs = []\n", "a Python script"),
        (b"package a\nimport org.apache.spark.SparkConf\n", "Scala or Java source"),
        (b"#!/bin/sh\nexecutors=4\nspark-submit a.jar\n", "a script"),
        (b"select a, b from t\n", "SQL"),
        (b"== Physical Plan ==\nAdaptiveSparkPlan\n", "a query plan"),
        (b"version: 1\njobs:\n  - name: a\n", "YAML"),
        (b"# for all jobs\nspark.speculation true\nspark.executor.cores=4", "a list of Spark's keys"),
        (b"[package]\nname = \"a\"\nversion = \"0.1.0\"\n", "text without a scenario's keys"),
        (b"Dear all,\n\nthe jobs were slow.\n", "text without a scenario's keys"),
        (b"It reads logs, and more.\nIt is quick, and small.\n", "text without a scenario's keys"),
        (b"error: no such file\nat line 3\n", "text without a scenario's keys"),
        (b"\x01\x02\0\xfe", "binary data"),
        (b" \n# nothing\n", "empty"),
    ];
    for (bytes, kind) in files {
        let said = mistakes(bytes);
        assert!(
            said.starts_with(&format!("`test` is {kind}, not a scenario")) && !said.contains('\n'),
            "{kind}: {said}"
        );
    }
    assert!(mistakes(files[0].0).contains("spark.eventLog.dir"));
}

#[test]
fn a_file_past_the_size_limit_is_named_too() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, b"PAR1").unwrap();
    file.as_file().set_len(stagesim_input::Scenario::MOST_BYTES as u64 + 1).unwrap();
    let said = stagesim_input::Scenario::read(file.path(), &policies()).unwrap_err().messages();
    assert!(said.len() == 1 && said[0].contains("is a Parquet file"), "{said:?}");
}

#[test]
fn a_scenario_that_quotes_another_kind_of_file_is_still_a_scenario() {
    let text = format!("question = '''\nimport pyspark\n24/01/02 10:00:00 INFO Why?\n'''\n{HEAD}{ONE_JOB}");
    assert!(read(&text).warnings().is_empty());
    assert!(mistakes(text + "gap = 'soon'").starts_with("test:11: `gap`"));
}
