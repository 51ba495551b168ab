//! What a file is that was given in place of a scenario or an event log. It is asked only once reading has failed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;
use stagesim_model::Problem;

/// How many of a file's first bytes are looked at.
const HEAD_BYTES: usize = 1 << 20;
const HEAD_LINES: usize = 100;

const FIND_LOG: &str = "with spark.eventLog.enabled=true, Spark writes a run's event log to spark.eventLog.dir, and a \
    History Server has it at /api/v1/applications/APP_ID/logs";
const FIND_EITHER: &str = "give an event log from spark.eventLog.dir, or a scenario in TOML or JSON such as \
    `stagesim example fifo-vs-fair` prints";

const ZIP: &[u8] = b"PK\x03\x04";
const MAGIC_NUMBERS: &[(&[u8], &str)] = &[
    (b"PAR1", "a Parquet file"),
    (b"ORC", "an ORC file"),
    (b"Obj\x01", "an Avro file"),
    (b"%PDF", "a PDF document"),
    (b"\x89PNG", "an image"),
    (b"\xff\xd8\xff", "an image"),
    (b"\x7fELF", "a program"),
    (b"\xca\xfe\xba\xbe", "a Java class"),
    (b"JAVA PROFILE", "a Java heap dump"),
    (b"SQLite format", "a SQLite database"),
];
/// Keys that show a file to be meant as a scenario, however broken.
const SCENARIO_KEYS: &[&str] =
    &["jobs", "job", "rdds", "stages", "cluster", "executors", "hosts", "conf", "pools", "variants", "vary", "faults"];
/// Keys of the History Server's lists of applications, jobs, stages, tasks, executors and queries, and of its environment.
const REST_KEYS: &[&str] = &["sparkUser", "jobId", "stageId", "taskId", "hostPort", "successJobIds", "sparkProperties"];

/// Says what the file is, unless it seems to be meant as a scenario or as an archive of event logs.
pub(crate) fn foreign_file(path: &Path) -> Option<Problem> {
    foreign_bytes(&path.display().to_string(), &head(path)?)
}

/// Says what a zip file is that held no event log, if it is a jar or the like.
pub fn foreign_archive(path: &Path) -> Option<Problem> {
    foreign_bytes(&path.display().to_string(), &head(path).filter(|head| head.starts_with(ZIP))?)
}

/// A pipe cannot be read again, and has none.
pub(crate) fn head(path: &Path) -> Option<Vec<u8>> {
    let (file, mut head) = (path.is_file().then(|| File::open(path))?, Vec::new());
    file.and_then(|file| file.take(HEAD_BYTES as u64).read_to_end(&mut head)).ok().and(Some(head))
}

pub(crate) fn foreign_bytes(name: &str, head: &[u8]) -> Option<Problem> {
    let head = &head[..head.len().min(HEAD_BYTES)];
    let (text, ..) = UTF_8.decode(head);
    let (what, fix) = match MAGIC_NUMBERS.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some((_, what)) => (*what, FIND_EITHER),
        None if head.starts_with(ZIP) => zip_kind(&text)?,
        None if text.contains('\0') => ("binary data", "if it is meant as text, save it as UTF-8"),
        None => text_kind(&text)?,
    };
    Some(Problem::new(format!("`{name}` is {what}, not a scenario or an event log"), fix))
}

/// By the names of its first entries. Any other archive may hold event logs.
fn zip_kind(head: &str) -> Option<(&'static str, &'static str)> {
    let kinds = [("META-INF/", "a jar", FIND_LOG), ("[Content_Types].xml", "an Office document", FIND_EITHER)];
    kinds.into_iter().find(|(entry, ..)| head.contains(entry)).map(|(_, what, fix)| (what, fix))
}

fn text_kind(text: &str) -> Option<(&'static str, &'static str)> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let any_line = |test: &dyn Fn(&str) -> bool| lines().take(HEAD_LINES).any(test);
    let starts = |starts: &[&str]| any_line(&|line| starts.iter().any(|start| line.starts_with(start)));
    let has = |keys: &[&str], forms: &[&str]| {
        keys.iter().any(|key| forms.iter().any(|form| text.contains(&form.replace("KEY", key))))
    };
    let Some(first) = lines().next() else {
        return Some(("empty", "`stagesim example fifo-vs-fair` prints a scenario to start from"));
    };
    let has_toml_key = |keys: &[&str]| {
        let mut keys_given = lines().filter_map(|line| Some(line.split_once('=')?.0.trim_end()));
        keys_given.any(|key| keys.contains(&key))
    };
    let is_json =
        first.starts_with(['{', '[']) && first.trim_matches(['[', ' ']).chars().next().is_none_or(|c| c == '{');
    let columns = |line: &str, separator| line.matches(separator).count();
    Some(match () {
        _ if starts(&["version = 1", "[[jobs", "[cluster]", "[conf]"]) => return None,
        _ if is_json && has(&["version"], &["\"KEY\": 1,", "\"KEY\":1,"]) && text.contains("\"rdds\"") => return None,
        _ if first.starts_with('<') && text.to_ascii_lowercase().contains("<html") => ("a web page", FIND_LOG),
        _ if first.starts_with('<') => ("XML", "a fairscheduler.xml goes after --pools"),
        _ if is_json && has(REST_KEYS, &["\"KEY\""]) => ("JSON from Spark's REST API", FIND_LOG),
        _ if is_json && has(&["nbformat", "cell_type"], &["\"KEY\""]) => ("a notebook", FIND_LOG),
        _ if any_line(&is_logged_line) => ("a driver's or executor's text log", FIND_LOG),
        _ if any_line(&|line| line.starts_with("import ") && line.contains("org.apache")) => {
            ("Scala or Java source", FIND_LOG)
        }
        _ if starts(&["import ", "from pyspark", "def "]) => ("a Python script", FIND_LOG),
        _ if text.starts_with("#!") || starts(&["spark-submit"]) => ("a script", FIND_LOG),
        _ if has(SCENARIO_KEYS, &["[KEY]", "\"KEY\":", "\"KEY\" :", "'KEY':", "“KEY”"]) => return None,
        _ if has_toml_key(SCENARIO_KEYS) || has(&["version"], &["KEY = 2", "KEY=1"]) => return None,
        _ if is_json => ("JSON without a scenario's keys", FIND_EITHER),
        _ if first.starts_with("spark.") => {
            ("a list of Spark's keys", "a spark-defaults.conf goes after --properties-file")
        }
        _ if first.starts_with("== ") && first.contains(" Plan ==") => ("a query plan", FIND_LOG),
        _ if ["SELECT ", "WITH ", "INSERT ", "CREATE "].iter().any(|word| first.to_uppercase().starts_with(word)) => {
            ("SQL", FIND_LOG)
        }
        _ if any_line(&|line| line.contains("Terminated") || line.contains("task_name")) => (
            "a table in another form than Alibaba's batch_task.csv",
            "that has nine columns between commas, and nothing above its header or first row",
        ),
        _ if [',', ';', '\t'].into_iter().any(|separator| {
            let is_row = |line| columns(line, separator) >= columns(first, separator).max(1);
            !first.contains(", ") && lines().nth(1).is_some() && lines().take(3).all(is_row)
        }) =>
        {
            ("a table such as CSV", FIND_EITHER)
        }
        _ if first == "---" || lines().take(2).all(is_yaml_entry) => ("YAML", FIND_EITHER),
        _ => ("text without a scenario's keys", FIND_EITHER),
    })
}

/// A line of log4j: a level beside a time of day, or Spark 4's structured form.
fn is_logged_line(line: &str) -> bool {
    let words = || line.split([' ', '[', ']', '|']).filter(|word| !word.is_empty()).take(6);
    let has_level = words().any(|word| ["INFO", "WARN", "ERROR", "DEBUG"].contains(&word));
    (has_level && words().any(|word| word.matches(':').count() >= 2)) || line.starts_with("{\"ts\":")
}

fn is_yaml_entry(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word == "-" || word.ends_with(':'))
}
