//! A job's plan as a graph for the page.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_engine::StageId;
use stagesim_model::Ms;
use stagesim_model::units::show_duration;
use stagesim_study::{JobPlan, PathStage};

use super::{did_run, pipeline, remarks, size};
use crate::Run;
use crate::document::Block;
use crate::graph::{Graph, Node};
use crate::views::tables;

/// `path` is the job's critical path.
pub(in crate::views) fn graph<'a>(run: &Run, plan: &JobPlan, path: &[PathStage]) -> Block<'a> {
    const MOST_STAGES: usize = 120;
    const MOST_SKIPPED: usize = 12;
    let has_room = plan.stages.iter().filter(|stage| !did_run(stage)).count() <= MOST_SKIPPED;
    let read: BTreeSet<StageId> =
        plan.stages.iter().filter(|it| did_run(it)).flat_map(|it| it.parents.clone()).collect();
    // Of a long history of skipped stages, only those whose output is read.
    let stages: Vec<_> = plan.stages.iter().filter(|it| has_room || did_run(it) || read.contains(&it.stage)).collect();
    if stages.len() > MOST_STAGES {
        return Block::Text("That is too many stages to draw here; `stagesim plan` lists them.".into());
    }
    let mut critical: BTreeMap<StageId, Ms> = BTreeMap::new();
    for (set, step) in path.iter().filter_map(|step| Some((step.task_set?, step))) {
        *critical.entry(run.trace.task_sets[set].stage).or_default() += step.to - step.from;
    }
    let nodes = stages.iter().map(|stage| {
        let time = critical.get(&stage.stage).map(|ms| format!(": {}", show_duration(*ms)));
        Node {
            title: format!("Stage {}{}", run.shown_stage_id(stage.stage), time.unwrap_or_default()),
            lines: [tables::stage_name(run, stage.stage).into(), size(stage)],
            details: [vec![pipeline(run, stage).join(", ")], remarks(run, stage)].concat().join("; "),
            parents: stage.parents.iter().filter_map(|id| stages.iter().position(|other| other.stage == *id)).collect(),
            ran: did_run(stage),
            critical: critical.contains_key(&stage.stage),
        }
    });
    Block::Graph(Graph { nodes: nodes.collect() })
}
