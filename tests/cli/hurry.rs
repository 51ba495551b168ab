//! A search that is ended early still answers.

use crate::{SMALL, json, refused, stagesim};

const NIGHT: &str = "scenarios/nightly-batch.toml";

#[test]
fn only_a_limit_that_passes_cuts_a_search_short() {
    let shares = "share scenarios/adhoc-queue.toml --tune queues --require max_wait<1s --seeds 1";
    for search in [&format!("tune {SMALL} --vary cores=1..8"), &format!("tune {NIGHT} --seeds 1"), shares] {
        assert_eq!(json(&format!("{search} --time-limit 0"))["cut_short"], true, "{search}");
    }
    let search = format!("tune {SMALL} --vary cores=1..8");
    let whole = json(&format!("{search} --time-limit 1d"));
    assert_eq!((&whole["cut_short"], &whole), (&false.into(), &json(&search)));
}

#[test]
fn a_hurried_search_does_not_claim_the_fewest_hosts() {
    let hurried = json(&format!("tune {NIGHT} --conf hosts=60 --seeds 1 --time-limit 0"));
    assert_eq!(hurried["answer"], "Keep 60 hosts: that is the fewest found so far with which every deadline is met.");
    assert!(hurried["details"].to_string().contains("cut short"));
}

#[test]
fn a_time_limit_needs_a_unit() {
    assert!(refused(&mut stagesim(&format!("tune {SMALL} --time-limit 30"))).contains("`30` has no unit"));
}

#[cfg(unix)]
mod ctrl_c {
    use std::io::{self, BufRead, BufReader, Read, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, Stdio};

    use crate::{SMALL, Scratch, succeeded};

    fn press(child: &Child) {
        succeeded(Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())));
    }

    /// A `tune` that has taken one Ctrl-C, and its standard output. That is full, so it cannot end until it is read.
    fn interrupted(out: &Scratch) -> (Child, UnixStream) {
        let (printed, mut full) = UnixStream::pair().unwrap();
        full.set_nonblocking(true).unwrap();
        while full.write(b" ").is_ok() {}
        full.set_nonblocking(false).unwrap();
        // The warning about this key is the first thing that it says once the search has begun.
        let line = format!("tune {SMALL} --vary cores=1..8 --conf spark.dynamicAllocation.maxExecutors=3 --json");
        let mut child = out.receiving(&line).stdout(OwnedFd::from(full)).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(io::Result::unwrap);
        assert!(said.next().unwrap().starts_with("warning"));
        press(&child);
        assert!(said.any(|line| line.starts_with("Finishing with the best settings found so far")));
        (child, printed)
    }

    #[test]
    fn the_first_still_gives_an_answer_and_a_report() {
        let (out, mut text) = (Scratch::new(), String::new());
        let (mut child, mut printed) = interrupted(&out);
        printed.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(serde_json::from_str::<serde_json::Value>(&text).unwrap()["answer"].is_string());
        assert!(out.path("spark-defaults.conf").exists());
    }

    #[test]
    fn the_second_ends_the_command() {
        let out = Scratch::new();
        let (mut child, _printed) = interrupted(&out);
        press(&child);
        assert_eq!(child.wait().unwrap().signal(), Some(2));
    }
}
