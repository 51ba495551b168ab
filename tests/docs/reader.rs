//! Does what a page tells its reader to do.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::markdown::{Block, Page};
use crate::{calls_stagesim, files_in, project, transcript};

/// The names that pages give a reader's own files, and the files that stand in for them.
const OWN_FILES: [(&str, &str); 7] = [
    ("eventlog.zstd", "scenarios/mixed-base.zstd"),
    ("thrift.zstd", "scenarios/thrift.zstd"),
    ("first.toml", "scenarios/fifo-vs-fair.toml"),
    ("fairscheduler.xml", "scenarios/pools.xml"),
    ("etl.zstd", "tests/event_logs/overlaps/etl.zstd"),
    ("report.zstd", "tests/event_logs/overlaps/report.zstd"),
    ("spark-logs/thrift.zstd", "tests/cases/thrift.zstd"),
];

/// Programs that build, install or measure the project, or need Spark. So do the project's own scripts.
const OTHER_PROGRAMS: [&str; 5] = ["cargo", "pip", "npm", "node", "spark-submit"];

/// What a fragment of a scenario gets unless it has one of these keys.
const FILLERS: [(&[&str], &str); 3] = [
    (&["version"], "version = 1"),
    (&["cluster", "hosts", "executors"], "cluster = { hosts = 8, cores = 4, racks = 2 }"),
    (
        &["jobs", "workload", "applications"],
        r#"jobs = [{ name = "query", pool = "queries", stages = [{ partitions = 4, cost = "1s" }] }]"#,
    ),
];

/// A folder to work in, and a shell that has `stagesim` on its path.
struct Desk(TempDir);

impl Desk {
    fn empty() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let binary = env::var_os("STAGESIM_BINARY").map_or(env!("CARGO_BIN_EXE_stagesim").into(), PathBuf::from);
        for folder in ["bin", "work"] {
            fs::create_dir(desk.0.path().join(folder)).unwrap();
        }
        symlink(binary.canonicalize().expect("STAGESIM_BINARY is a file"), desk.0.path().join("bin/stagesim")).unwrap();
        desk
    }

    fn with_own_files() -> Self {
        let desk = Self::empty();
        for (from, to) in [("scenarios", "scenarios"), ("tests/history", "spark-logs")] {
            for file in ["toml", "xml", "zstd"].iter().flat_map(|extension| files_in(&project(from), extension)) {
                desk.save(Path::new(to).join(file.file_name().unwrap()), fs::read(&file).unwrap());
            }
        }
        OWN_FILES.iter().for_each(|(name, file)| desk.save(name, fs::read(project(file)).unwrap()));
        desk.save("batch_task.csv", "M1,4,j_1,1,Terminated,200000,200010,100,0.5\n");
        desk
    }

    fn save(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.0.path().join("work").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The exit code, and both streams as a terminal would mix them.
    fn run(&self, script: &str) -> (Option<i32>, String) {
        let path = format!("{}:{}", self.0.path().join("bin").display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{script}")]).env("PATH", path).stdin(Stdio::null());
        let done = shell.current_dir(self.0.path().join("work")).output().unwrap();
        (done.status.code(), String::from_utf8_lossy(&done.stdout).into_owned())
    }

    fn run_script(&self, script: &str) -> Result<(), String> {
        let is_for_readers = |line: &&str| {
            let program = line.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
            let is_own_script = program.contains('/') && project(program).is_file();
            calls_stagesim(line) || !(OTHER_PROGRAMS.contains(&program) || is_own_script)
        };
        match self.run(&script.replace("\\\n", "").lines().filter(is_for_readers).collect::<Vec<_>>().join("\n")) {
            (Some(0), _) => Ok(()),
            (_, printed) => Err(format!("these commands fail:\n{printed}")),
        }
    }

    fn run_scenario(&self, text: &str) -> Result<(), String> {
        let tables = text.lines().filter_map(|line| line.strip_prefix('[')).map(|line| line.trim_start_matches('['));
        let top = text.lines().take_while(|line| !line.starts_with('['));
        let keys: Vec<_> = top.chain(tables).filter_map(|line| line.split([' ', '=', '.', ']']).next()).collect();
        let lacking = FILLERS.iter().filter(|(any, _)| !any.iter().any(|key| keys.contains(key)));
        self.save("shown.toml", lacking.map(|(_, filler)| format!("{filler}\n")).collect::<String>() + text);
        match self.run("stagesim run shown.toml") {
            // An expectation need not hold for the fillers.
            (Some(0 | 1), _) => Ok(()),
            (_, printed) => Err(format!("this scenario does not run:\n{printed}")),
        }
    }

    /// The transcript as it should be.
    fn run_transcript(&self, shown: &str) -> Result<String, String> {
        let mut current = String::new();
        for exchange in format!("\n{}", shown.trim_end()).split("\n$ ").skip(1) {
            let exchange = format!("{exchange}\n");
            let ends = exchange.match_indices('\n').find(|(at, _)| !exchange[..*at].ends_with('\\'));
            let (command, shown) = exchange.split_at(ends.map_or(exchange.len(), |(at, _)| at + 1));
            let (code, printed) = self.run(command);
            if code != Some(if shown.starts_with("error") { 2 } else { 0 }) {
                return Err(format!("`{}` exits with {code:?}:\n{printed}", command.trim_end()));
            }
            let is_current = transcript::shows(shown, &printed);
            let output = if is_current { shown.to_owned() } else { transcript::refreshed(shown, &printed) };
            current += &format!("$ {command}{output}");
        }
        Ok(current)
    }
}

/// The name in "Save this as `wait.toml`:", if the paragraph before the block has one for its language.
fn file_name<'a>(page: &'a Page, block: &Block) -> Option<&'a str> {
    let paragraph = page.text[..block.start].rsplit("\n\n").nth(1)?;
    let parts: Vec<_> = paragraph.split('`').collect();
    let mut names = parts.windows(2).filter(|pair| pair[0].trim_end().ends_with("as")).map(|pair| pair[1]);
    names.rfind(|name| name.rsplit_once('.').is_some_and(|(_, extension)| extension == block.language))
}

/// Runs the page's blocks in order, and returns what went wrong.
pub(crate) fn follow(page: &Page) -> Vec<String> {
    // The README's reader has only just installed the command.
    let desk = if page.path == project("README.md") { Desk::empty() } else { Desk::with_own_files() };
    let updates = env::var("STAGESIM_UPDATE_DOCS").is_ok_and(|value| value == "1");
    let (mut faults, mut edits) = (Vec::new(), Vec::new());
    for block in page.blocks() {
        if let Some(name) = file_name(page, &block) {
            desk.save(name, block.body);
        }
        let outcome = match block.language {
            "sh" => desk.run_script(block.body),
            "toml" => desk.run_scenario(block.body),
            "console" => desk.run_transcript(block.body).and_then(|current| {
                if current != block.body && !updates {
                    return Err(format!(
                        "out of date. STAGESIM_UPDATE_DOCS=1 cargo test --test docs writes:\n{current}"
                    ));
                }
                edits.push((block.start..block.start + block.body.len(), current));
                Ok(())
            }),
            _ => Ok(()),
        };
        faults.extend(outcome.err().map(|fault| format!("{}: {fault}", page.place(block.start))));
    }
    let mut text = page.text.clone();
    edits.into_iter().rev().for_each(|(range, current)| text.replace_range(range, &current));
    if text != page.text {
        fs::write(&page.path, text).unwrap();
    }
    faults
}
