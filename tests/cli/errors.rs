//! Bad input exits with 2, and a message that names the cause and the fix.

use insta::assert_snapshot;

use crate::{SMALL, Scratch, refused, stagesim};

#[test]
fn bad_flags() {
    let lines = [
        "run no-such-file.toml",
        "run INPUT --conf spark.locality.wait",
        "run INPUT --conf spark.locality.wait=1,500",
        "run INPUT --conf spark.scheduler.mode=FIAR",
        "run INPUT --conf spark.task.cpus=3",
        "run INPUT --executors 0",
        "run INPUT --cores -2",
        "run INPUT --pools no-such-file.xml",
        "run INPUT --perfetto",
        "compare INPUT",
        "compare INPUT --vary executors",
        "compare INPUT --vary executors=1,many",
        "compare INPUT --vary spark.locality.wiat=0,1s",
        "compare INPUT --vary cores=1,2 --by pool.bl.p95",
        "compare INPUT --vary cores=1,2 --seeds 0",
        "explain INPUT --job shrot",
        "explain INPUT --task 99",
        "tune INPUT --goal speed",
        "tune INPUT --deadline soon",
        "tune INPUT --require p95",
        "import INPUT",
        "expand INPUT --out INPUT",
        "example fifo-vs-fiar",
    ];
    let messages =
        lines.map(|line| format!("$ stagesim {line}\n{}", refused(&mut stagesim(&line.replace("INPUT", SMALL)))));
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn all_mistakes_of_a_scenario_come_at_once_with_their_lines() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(crate::in_project(SMALL)).unwrap();
    scratch
        .write("slips.toml", &text.replace("cost = 200", "cots = 200").replace("rdd = \"counts\"", "rdd = \"count\""));
    assert_snapshot!(refused(stagesim("run slips.toml").current_dir(scratch.path(""))));
}

#[test]
fn a_jar_is_said_to_be_one() {
    let scratch = Scratch::new();
    let said = refused(stagesim("run").arg(scratch.write("app", "PK\x03\x04\x14\0META-INF/MANIFEST.MF")));
    assert!(said.contains("is a jar, not a scenario or an event log") && said.matches("error").count() == 1, "{said}");
}
