//! Each job's stages and what they read, for the script to draw as a graph.

use std::collections::BTreeMap;

use stagesim_engine::{JobId, StageId};
use stagesim_model::IdVec;
use stagesim_study::{Planner, StageOutline};

use super::name;
use crate::records::Records;
use crate::views::{plan, tables};
use crate::{Run, text};

/// A plan walks the job's whole lineage, which in an iterative program grows with each job. So only the longest jobs
/// get its words, until their plans have this many stages.
const MOST_PLANNED: usize = 10_000;

pub(super) struct Outlines<'a> {
    run: &'a Run,
    stages: IdVec<JobId, Vec<StageOutline>>,
    headlines: BTreeMap<JobId, String>,
    remarks: BTreeMap<(JobId, StageId), String>,
}

impl<'a> Outlines<'a> {
    pub(super) fn new(run: &'a Run, jobs: &[JobId], longest: &[JobId]) -> Self {
        let planner = Planner::new(&run.model, &run.trace);
        let stages: IdVec<JobId, _> = jobs.iter().map(|job| planner.outline(*job)).collect();
        let (mut headlines, mut remarks, mut planned) = (BTreeMap::new(), BTreeMap::new(), 0);
        let mut longest = longest.to_vec();
        longest.sort_by_key(|job| std::cmp::Reverse(run.metrics.jobs[*job].duration()));
        for job in longest {
            let plan = planner.plan(job);
            for stage in plan.stages.iter().filter(|stage| stages[job].iter().any(|it| it.stage == stage.stage)) {
                let lines =
                    [vec![format!("runs:    {}", plan::pipeline(run, stage).join(", "))], plan::remarks(run, stage)];
                let lines = Vec::from_iter(lines.concat().iter().map(|line| text::clipped(line, 240)));
                remarks.insert((job, stage.stage), lines.join("\n"));
            }
            headlines.insert(job, text::clipped(&plan.headline, 600));
            planned += plan.stages.len();
            if planned > MOST_PLANNED {
                break;
            }
        }
        Self { run, stages, headlines, remarks }
    }

    pub(super) fn headline(&self, job: JobId) -> &str {
        self.headlines.get(&job).map_or("", String::as_str)
    }

    pub(super) fn size(&self, job: JobId) -> usize {
        self.stages[job].len()
    }

    pub(super) fn add_to(&self, records: &mut Records) {
        let run = self.run;
        let nodes = Vec::from_iter(self.stages.entries().flat_map(|(job, all)| all.iter().map(move |it| (job, it))));
        records
            .table("nodes", &nodes)
            .number("id", |(_, node)| run.shown_stage_id(node.stage))
            .words("name", |(_, node)| name(tables::stage_name(run, node.stage)))
            .words("size", |(_, node)| plan::size_words(node.status, node.tasks_run))
            .number("ran", |(_, node)| node.status.did_run())
            .words("remarks", |(job, node)| self.remarks.get(&(*job, node.stage)).map_or("", String::as_str))
            .number("parents", |(_, node)| node.parents.len())
            .number("hidden", |(_, node)| run.trace.stages[node.stage].parents.len() - node.parents.len());
        let parents = Vec::from_iter(nodes.iter().flat_map(|(_, node)| &node.parents));
        records.table("parents", &parents).number("node", |position| **position);
    }
}
