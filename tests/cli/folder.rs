//! Nothing in the output folder is lost, and nothing stale stays.

use crate::{SMALL, Scratch, refused, stagesim, succeeded};

const CSV_FILES: [&str; 7] =
    ["causes.csv", "executors.csv", "jobs.csv", "pools.csv", "stages.csv", "summary.json", "tasks.csv"];

#[test]
fn a_rerun_removes_our_stale_files_and_no_others() {
    let out = Scratch::new();
    let theirs = ["fairscheduler.xml", "mine.csv", "notes.txt"];
    theirs.iter().for_each(|name| drop(out.write(name, "theirs")));
    for line in ["run INPUT --perfetto", "compare INPUT --vary cores=1,2 --format png", "run INPUT --format csv"] {
        succeeded(&mut out.receiving(&line.replace("INPUT", SMALL)));
    }
    let mut expected = [&CSV_FILES[..], &theirs].concat();
    expected.sort_unstable();
    assert_eq!(out.names(), expected);
    assert!(theirs.iter().all(|name| out.read(name) == "theirs"));
}

#[test]
fn a_file_of_theirs_with_a_name_of_ours_is_not_replaced() {
    let out = Scratch::new();
    out.write("spark-defaults.conf", "theirs");
    let message = refused(&mut out.receiving(&format!("tune {SMALL}")));
    assert!(message.contains("spark-defaults.conf is in the way"), "{message}");
    assert_eq!((out.names().len(), out.read("spark-defaults.conf").as_str()), (1, "theirs"));
}

#[test]
fn a_run_that_fails_keeps_the_earlier_report() {
    let out = Scratch::report(&format!("run {SMALL}"));
    let before = out.contents();
    refused(&mut out.receiving(&format!("run {SMALL} --conf spark.task.cpus=3")));
    refused(&mut out.receiving(&format!("compare {SMALL} --vary spark.task.cpus=3,4")));
    assert!(out.contents() == before, "{:?}", out.names());
}

#[test]
fn a_run_that_fails_leaves_no_new_folder() {
    let scratch = Scratch::new();
    refused(stagesim("run no-such-file.toml --out").arg(scratch.path("new/deeper")));
    assert!(scratch.names().is_empty());
}

#[test]
fn a_bad_folder_is_found_before_the_input_is_read() {
    let scratch = Scratch::new();
    let message = refused(stagesim("run no-such-file.toml --out").arg(scratch.write("file", "").join("out")));
    assert!(message.contains("that path names a file"), "{message}");
}

/// A limit on file size stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_keeps_the_earlier_report() {
    let out = Scratch::report(&format!("run {SMALL}"));
    let before = out.contents();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -f 16; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_stagesim"), "run"]);
    let message = refused(limited.arg(crate::in_project(crate::FIRST)).arg("--out").arg(out.path("")));
    assert!(message.contains("tasks.csv") && message.contains("free some space"), "{message}");
    assert!(out.contents() == before, "{:?}", out.names());
}

#[test]
fn no_file_that_a_conversion_reads_is_overwritten() {
    let scratch = Scratch::new();
    let (log, pools) = (scratch.path("log.zstd"), scratch.write("pools.xml", "<a><pool name='p'/></a>"));
    std::fs::copy(crate::in_project("scenarios/mixed-base.zstd"), &log).unwrap();
    let over_log = refused(stagesim("import").arg(scratch.path("")).arg("--out").arg(&log));
    let over_pools = refused(stagesim(&format!("expand {SMALL} --pools")).arg(&pools).arg("--out").arg(&pools));
    assert!(over_log.contains("is the input") && over_pools.contains("is the input"), "{over_log}{over_pools}");
}
