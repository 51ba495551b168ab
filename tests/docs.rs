//! The manual stays true: its commands run and print what it shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The bodies of the page's code blocks in this language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(project(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect()
}

/// A folder with `scenarios/`, and logs and a pools file under the names that the guide gives a reader's own.
fn reader_s_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("scenarios")).unwrap();
    for file in fs::read_dir(project("scenarios")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join("scenarios").join(file.file_name())).unwrap();
    }
    fs::copy(project("scenarios/mixed-base.zstd"), folder.path().join("eventlog.zstd")).unwrap();
    fs::copy(project("scenarios/thrift.zstd"), folder.path().join("thrift.zstd")).unwrap();
    fs::copy(project("scenarios/pools.xml"), folder.path().join("fairscheduler.xml")).unwrap();
    for log in ["etl.zstd", "report.zstd"] {
        fs::copy(project("tests/event_logs/overlaps").join(log), folder.path().join(log)).unwrap();
    }
    fs::create_dir(folder.path().join("spark-logs")).unwrap();
    for file in fs::read_dir(project("tests/history")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join("spark-logs").join(file.file_name())).unwrap();
    }
    fs::copy(project("tests/cases/thrift.zstd"), folder.path().join("spark-logs/thrift.zstd")).unwrap();
    folder
}

fn output_of(command: &str, folder: &Path) -> String {
    let command = command.replace("cargo run --release --", "stagesim");
    let script = format!("stagesim() {{ \"$STAGESIM\" \"$@\"; }}\n{command}");
    let mut shell = Command::new("sh");
    let done = shell
        .args(["-c", &script])
        .env("STAGESIM", env!("CARGO_BIN_EXE_stagesim"))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(done.status.success(), "`{command}` failed: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// A transcript may end in a line of `...`, and then shows only the start of the output.
fn run_commands_of(page: &str) {
    run_commands_in(&reader_s_folder(), page);
}

fn run_commands_in(folder: &tempfile::TempDir, page: &str) {
    let transcripts = blocks(page, "console");
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let printed = output_of(command, folder.path());
            match shown.strip_suffix("...\n") {
                Some(start) => assert!(printed.starts_with(start), "`{command}` in {page} prints:\n{printed}"),
                None => assert!(printed.trim_end() == shown.trim_end(), "`{command}` in {page} prints:\n{printed}"),
            }
        }
    }
    // The others build, install and test the project itself, which `.ci/run` does.
    for command in blocks(page, "sh").iter().flat_map(|block| block.lines()) {
        if command.starts_with("stagesim") || command.starts_with("cargo run") {
            output_of(command, folder.path());
        }
    }
}

#[test]
#[cfg(unix)]
fn the_readme_s_commands_print_what_it_shows() {
    run_commands_of("README.md");
}

#[test]
#[cfg(unix)]
fn the_guide_s_commands_print_what_it_shows() {
    run_commands_of("docs/guide.md");
}

#[test]
#[cfg(unix)]
fn the_commands_on_the_page_of_queries_run() {
    let folder = reader_s_folder();
    let printed = blocks("docs/queries.md", "sh")
        .iter()
        .map(|block| output_of(&format!("set -e\n{block}"), folder.path()))
        .collect::<String>();
    assert!(printed.contains("puts 6 jobs in pool etl"), "{printed}");
}

#[test]
#[cfg(unix)]
fn the_example_of_offer_rounds_prints_what_it_shows() {
    let folder = reader_s_folder();
    fs::write(folder.path().join("wait.toml"), &blocks("docs/offers.md", "toml")[0]).unwrap();
    run_commands_in(&folder, "docs/offers.md");
}

#[test]
#[cfg(unix)]
fn the_commands_on_the_page_of_sharing_run() {
    let folder = reader_s_folder();
    let printed =
        blocks("docs/share.md", "sh").into_iter().map(|it| output_of(&format!("set -e\n{it}"), folder.path()));
    assert!(printed.collect::<String>().contains("that is the fewest with which"));
}

#[test]
fn the_ci_page_shows_the_pinned_scenario_and_its_test() {
    let read = |file| fs::read_to_string(project(file)).unwrap();
    assert_eq!(blocks("docs/ci.md", "toml"), [read("tests/nightly.toml")]);
    assert_eq!(blocks("docs/ci.md", "rust"), [read("tests/scheduling.rs")]);
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    for page in docs.chain([project("README.md"), project("reports/README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{} links to {target}", page.display());
        }
    }
}

#[test]
#[cfg(unix)]
fn the_commands_on_money_and_surveys_run() {
    let folder = reader_s_folder();
    fs::write(folder.path().join("types.csv"), &blocks("docs/money.md", "csv")[0]).unwrap();
    for block in [blocks("docs/money.md", "sh"), blocks("docs/survey.md", "sh")].concat() {
        output_of(&format!("set -e\n{block}"), folder.path());
    }
}
