//! Packs a schedule small enough for a page to hold a million attempts. `unpack.js` reads it.
//!
//! The form is base64 of deflate of: a line of JSON, then columns of whole numbers. A column is stored as all of its
//! lowest bytes, then all of its second bytes and so on, which deflates far better than whole numbers do.
//! Attempts are sorted by lane, so that most start just as the one before ends.

use std::collections::BTreeMap;
use std::io::{self, Write};

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use stagesim_engine::{Outcome, TaskId};
use stagesim_model::{JobIndex, Locality};

use crate::schedule::Schedule;
use crate::text;

const OUTCOMES: [Outcome; 5] =
    [Outcome::Success, Outcome::Killed, Outcome::Failed, Outcome::FetchFailed, Outcome::Lost];

#[derive(Serialize)]
struct Header<'a> {
    label: String,
    /// How many attempts the run has. The columns may hold fewer.
    attempts: usize,
    pools: Vec<String>,
    outcomes: [&'static str; 5],
    levels: [&'static str; 5],
    /// The name and the lanes of each.
    tracks: Vec<(String, u32)>,
    executors: Vec<Executor>,
    /// By position in the workload: the name, and a position in `pools`.
    jobs: BTreeMap<u32, (String, u32)>,
    groups: &'a [Group],
    /// The name of each column, and the bytes of each of its numbers.
    columns: Vec<(&'static str, u32)>,
    rows: usize,
}

#[derive(Serialize)]
struct Executor {
    name: String,
    host: String,
    track: usize,
    joined: u64,
    left: Option<u64>,
}

/// What many attempts share: the job and, in a simulation, the stage and its attempt.
type Group = (u32, Option<(u32, u32)>);

/// Every attempt if they fit in `budget` bytes, and otherwise those of the first lanes.
pub(super) fn pack(run: &Schedule, budget: usize) -> io::Result<String> {
    let lanes = run.bars.iter().map(|bar| run.tracks[run.track_of(bar)].first_lane + bar.lane);
    let mut order: Vec<(u32, u32)> = lanes.zip(0..).collect();
    order.sort_unstable();
    // Hardly any run takes under four bytes for an attempt, so packing more would be wasted.
    order.truncate(budget / 4);
    loop {
        let packed = pack_these(run, &order)?;
        if packed.len() <= budget || order.is_empty() {
            return Ok(packed);
        }
        order.truncate(order.len() * (budget / 100 * 95) / packed.len());
    }
}

/// `order` holds the lane and the position of each attempt.
fn pack_these(run: &Schedule, order: &[(u32, u32)]) -> io::Result<String> {
    let bars = || order.iter().map(|&(_, index)| &run.bars[index as usize]);
    let (groups, group_of) = groups(run, order);
    let mut end_before = 0;
    let gaps = bars().map(|bar| zigzag(bar.launch as i64 - std::mem::replace(&mut end_before, bar.finish as i64)));
    let flags = bars().map(|bar| {
        let outcome = OUTCOMES.iter().position(|outcome| *outcome == bar.outcome).unwrap_or(0) as u64;
        outcome | (bar.locality as u64) << 3 | u64::from(bar.speculative) << 6
    });
    let mut columns: Vec<(&str, Vec<u64>)> = vec![
        ("lane", differences(order.iter().map(|&(lane, _)| lane))),
        ("gap", gaps.collect()),
        ("duration", bars().map(|bar| bar.finish - bar.launch).collect()),
        ("group", differences(group_of.into_iter())),
        ("flags", flags.collect()),
    ];
    if let Some(trace) = run.trace {
        columns.push(("id", differences(order.iter().map(|&(_, index)| index))));
        columns
            .push(("partition", order.iter().map(|&(_, index)| trace.tasks[TaskId(index)].partition.into()).collect()));
    }

    let widths = columns.iter().map(|(name, values)| {
        (*name, values.iter().max().and_then(|most| most.checked_ilog(256)).map_or(0, |top| top + 1))
    });
    let last_track = bars().next_back().filter(|_| order.len() < run.bars.len()).map(|bar| run.track_of(bar));
    let tracks = &run.tracks[..last_track.map_or(run.tracks.len(), |last| last + 1)];
    let executors = run.executors.iter().filter(|executor| executor.track < tracks.len()).map(|executor| Executor {
        name: text::name(executor.name),
        host: text::name(executor.host),
        track: executor.track,
        joined: executor.joined,
        left: executor.left,
    });
    let job = |&(index, _): &Group| {
        (index, (text::clipped(&run.workload.jobs[JobIndex(index)].name, 80), run.pool_of[JobIndex(index)]))
    };
    let header = Header {
        label: text::clipped(&run.label, 100),
        attempts: run.bars.len(),
        pools: run.pools.iter().map(|pool| text::name(pool)).collect(),
        outcomes: OUTCOMES.map(Outcome::name),
        levels: Locality::ALL.map(Locality::name),
        tracks: tracks.iter().map(|track| (text::name(track.name), track.lanes)).collect(),
        executors: executors.collect(),
        jobs: groups.iter().map(job).collect(),
        groups: &groups,
        columns: widths.collect(),
        rows: order.len(),
    };

    let mut packed = ZlibEncoder::new(Vec::new(), Compression::new(2));
    packed.write_all(&serde_json::to_vec(&header)?)?;
    packed.write_all(b"\n")?;
    for ((_, values), (_, width)) in columns.iter().zip(&header.columns) {
        for byte in 0..*width {
            packed.write_all(&values.iter().map(|value| (value >> (8 * byte)) as u8).collect::<Vec<_>>())?;
        }
    }
    Ok(base64::engine::general_purpose::STANDARD.encode(packed.finish()?))
}

/// The groups in use, in the order of the workload's jobs, and the position of each attempt's group among them.
fn groups(run: &Schedule, order: &[(u32, u32)]) -> (Vec<Group>, Vec<u32>) {
    // A group is a task set, or in a recording a job.
    let all: Vec<Group> = match run.trace {
        Some(trace) => trace
            .task_sets
            .iter()
            .map(|set| (trace.jobs[set.job].spec.0, Some((run.stage_ids[set.stage], set.attempt))))
            .collect(),
        None => run.workload.jobs.ids().map(|job| (job.0, None)).collect(),
    };
    let among_all = |&(_, index): &(u32, u32)| match run.trace {
        Some(trace) => trace.tasks[TaskId(index)].task_set.0 as usize,
        None => run.bars[index as usize].job.0 as usize,
    };
    let each: Vec<usize> = order.iter().map(among_all).collect();
    let mut is_used = vec![false; all.len()];
    each.iter().for_each(|group| is_used[*group] = true);
    let mut groups: Vec<Group> =
        all.iter().zip(is_used).filter(|(_, is_used)| *is_used).map(|(group, _)| *group).collect();
    groups.sort_unstable();
    groups.dedup();
    let positions: Vec<u32> = all.iter().map(|group| groups.partition_point(|other| other < group) as u32).collect();
    (groups, each.into_iter().map(|group| positions[group]).collect())
}

fn differences(values: impl Iterator<Item = u32>) -> Vec<u64> {
    let mut before = 0;
    values.map(|value| zigzag(i64::from(value) - std::mem::replace(&mut before, value.into()))).collect()
}

/// 0, -1, 1, -2 become 0, 1, 2, 3.
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}
