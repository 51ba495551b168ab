//! The scenarios that ship, and the reports that are kept of some.

use std::fs;

use insta::assert_snapshot;

use crate::{Scratch, in_project, json, names_in, stagesim, succeeded};

/// Small enough to keep, and of use without the page.
const KEPT: [&str; 9] = [
    "variants.csv",
    "compare.csv",
    "sweep.svg",
    "job-times.svg",
    "locality.svg",
    "cost-time.svg",
    "causes.svg",
    "applications.svg",
    "cores-by-queue.svg",
];

fn scenarios() -> Vec<String> {
    let names = names_in(&in_project("scenarios"));
    names.iter().filter_map(|name| Some(name.strip_suffix(".toml")?.to_owned())).collect()
}

#[test]
fn every_scenario_is_built_in() {
    let listed = json("example");
    let mut names: Vec<_> =
        listed["examples"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    names.sort_by_key(|name| format!("{name}.toml"));
    assert_eq!(names, scenarios());
    for name in names {
        let text = fs::read_to_string(in_project(&format!("scenarios/{name}.toml"))).unwrap();
        assert_eq!(succeeded(&mut stagesim(&format!("example {name}"))), text);
    }
}

#[test]
fn every_event_log_is_built_in() {
    let listed = json("example");
    let names = listed["logs"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let mut files = names_in(&in_project("scenarios"));
    files.retain(|file| file.ends_with(".zstd"));
    assert_eq!(names.clone().map(|name| format!("{name}.zstd")).collect::<Vec<_>>(), files);
    for name in names {
        let printed = stagesim(&format!("example {name}")).output().unwrap().stdout;
        assert!(printed == fs::read(in_project(&format!("scenarios/{name}.zstd"))).unwrap(), "{name}");
    }
}

#[test]
fn every_scenario_runs() {
    for name in scenarios() {
        let line = format!("run scenarios/{name}.toml");
        assert_snapshot!(format!("run_{name}"), succeeded(&mut stagesim(&line)), &line);
    }
}

#[test]
fn every_scenario_compares() {
    for name in scenarios() {
        let line = format!("compare scenarios/{name}.toml");
        let output = stagesim(&line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_snapshot!(format!("compare_{name}"), format!("{text}{}", output.status), &line);
    }
}

/// A folder of `reports/` is named after its scenario. To keep another report, make its folder and refresh.
#[test]
fn the_kept_reports_are_current() {
    let refreshes = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
    let kept: Vec<_> = names_in(&in_project("reports")).into_iter().filter(|name| !name.contains('.')).collect();
    assert!(!kept.is_empty());
    for name in kept {
        let (folder, files) = (in_project("reports").join(&name), fresh_report(&name));
        if refreshes {
            names_in(&folder).iter().for_each(|old| fs::remove_file(folder.join(old)).unwrap());
            files.iter().for_each(|(file, text)| fs::write(folder.join(file), text).unwrap());
        }
        assert_eq!(names_in(&folder).len(), files.len(), "reports/{name}");
        for (file, text) in files {
            let is_current = fs::read_to_string(folder.join(file)).is_ok_and(|kept| kept == text);
            assert!(is_current, "reports/{name}/{file} is out of date: INSTA_UPDATE=always cargo test --test cli");
        }
    }
}

fn fresh_report(name: &str) -> Vec<(&'static str, String)> {
    let (out, line) = (Scratch::new(), format!("compare scenarios/{name}.toml"));
    let printed = succeeded(&mut out.receiving(&line));
    let (answer, rest) = printed.split_once("\n\n").unwrap();
    let tables = rest.rsplit_once("\n\nWrote").unwrap().0;
    let examples = json("example");
    let example = examples["examples"].as_array().unwrap().iter().find(|example| example["name"] == name).unwrap();

    let mut files: Vec<_> =
        KEPT.into_iter().filter(|file| out.path(file).exists()).map(|file| (file, out.read(file))).collect();
    let plots = files.iter().filter_map(|(file, _)| Some(format!("\n![{}]({file})\n", file.strip_suffix(".svg")?)));
    let finding = format!(
        "# {}\n\n{}\n\n```text\n{tables}\n```\n{}\nMade by `stagesim {line} --out out`.\n",
        example["question"].as_str().unwrap(),
        answer.replace('\n', "\n\n"),
        plots.collect::<String>(),
    );
    files.push(("README.md", finding));
    files
}
