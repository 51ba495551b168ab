//! How fast, and in how much memory, a long log is read and its workload inferred.
//!
//! `read_speed LOG.zstd GIGABYTES [FILE]` repeats the log's jobs under new ids and times until the text has that size,
//! and reads it. The text goes to a temporary file, or stays in `FILE`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

const RUNS: u32 = 3;
/// How far ids and times move with each repetition.
const ID_STEP: u64 = 10_000;
const DAY_MS: u64 = 86_400_000;
const IDS: [&str; 6] = ["Job ID", "Stage ID", "Stage IDs", "RDD ID", "Parent IDs", "Task ID"];
const TIMES: [&str; 4] = ["Submission Time", "Completion Time", "Launch Time", "Finish Time"];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [log, gigabytes, kept @ ..] = &args[..] else {
        return Err("usage: read_speed LOG.zstd GIGABYTES [FILE]".into());
    };
    let folder = tempfile::tempdir()?;
    let path = kept.first().map_or_else(|| folder.path().join("log"), PathBuf::from);
    let text = String::from_utf8(zstd::decode_all(File::open(log)?)?)?;
    let megabytes = lengthen(&text, (gigabytes.parse::<f64>()? * 1e9) as u64, &path)? as f64 / 1e6;

    // Or the disk would still be taking the file while it is read.
    File::open(&path)?.sync_all()?;

    let mut seconds = f64::MAX;
    for run in 0..RUNS {
        let started = Instant::now();
        let log = stagesim_eventlog::read(&path, &mut |_| Ok(()))?;
        seconds = seconds.min(started.elapsed().as_secs_f64());
        if run == 0 {
            println!(
                "{megabytes:.0} MB, {} jobs, {} tasks",
                log.spec.log.as_ref().ok_or("no log")?.recording.jobs.len(),
                log.spec.log.as_ref().ok_or("no log")?.recording.tasks.len()
            );
        }
    }
    println!("{:.0} MB per second", megabytes / seconds);
    if let Some(peak) = peak_megabytes() {
        println!("{peak:.0} MB of memory at most");
    }
    Ok(())
}

/// Returns the bytes written.
fn lengthen(text: &str, bytes: u64, path: &Path) -> io::Result<u64> {
    let first_job =
        text.find(r#"{"Event":"SparkListenerJobStart""#).ok_or_else(|| io::Error::other("the log has no job"))?;
    let (opening, jobs) = text.split_at(first_job);
    let pieces = pieces(jobs);
    let mut out = BufWriter::new(File::create(path)?);
    out.write_all(opening.as_bytes())?;
    for repetition in 0..bytes.div_ceil(jobs.len() as u64) {
        for (text, number) in &pieces {
            out.write_all(text.as_bytes())?;
            if let Some((value, step)) = number {
                write!(out, "{}", value + step * repetition)?;
            }
        }
    }
    Ok(out.into_inner()?.metadata()?.len())
}

/// The text, cut at each number that moves: what comes before it, its value and its step.
fn pieces(text: &str) -> Vec<(&str, Option<(u64, u64)>)> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (colon, _) in text.match_indices("\":") {
        let key = text[..colon].rsplit('"').next().unwrap_or("");
        let Some(step) = IDS.contains(&key).then_some(ID_STEP).or(TIMES.contains(&key).then_some(DAY_MS)) else {
            continue;
        };
        let mut at = colon + 2;
        loop {
            at += usize::from(text[at..].starts_with(['[', ',']));
            let digits = text[at..].bytes().take_while(u8::is_ascii_digit).count();
            let Ok(value) = text[at..at + digits].parse() else { break };
            pieces.push((&text[start..at], Some((value, step))));
            at += digits;
            start = at;
        }
    }
    pieces.push((&text[start..], None));
    pieces
}

/// Known on Linux only.
fn peak_megabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 = status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024.0 / 1e6)
}
