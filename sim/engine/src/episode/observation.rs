//! An episode's state as arrays of a fixed size.

use super::Episode;
use crate::{Claimant, StageView};

pub const STAGE_COLUMNS: [&str; 15] = [
    "job",
    "stage",
    "pool",
    "tasks",
    "unfinished_tasks",
    "waiting_tasks",
    "task_cores",
    "running_cores",
    "core_limit",
    "task_ms",
    "work_ms",
    "waited_ms",
    "job_running_cores",
    "job_work_ms",
    "job_age_ms",
];

pub const CLUSTER_COLUMNS: [&str; 7] =
    ["now_ms", "live_cores", "free_cores", "active_jobs", "stages", "stages_left_out", "edges_left_out"];

/// No value is larger, so that the declared space is bounded.
pub const MOST_VALUE: f32 = 1e30;

/// Only the rows that are in use. Whoever hands it on pads it to the size of the space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The unfinished stages of submitted jobs, by id.
    pub stages: Vec<[f32; STAGE_COLUMNS.len()]>,
    /// For each row, whether it can be chosen.
    pub action_mask: Vec<bool>,
    /// The rows of a parent and its child.
    pub edges: Vec<[i32; 2]>,
    pub cluster: [f32; CLUSTER_COLUMNS.len()],
}

impl Episode {
    /// Stages that can be chosen get rows first, and then the oldest of the others.
    pub(super) fn settle_rows(&mut self) {
        let application = self.simulation.application();
        let (pools, rows) = (application.pools(), &mut self.rows);
        let mut room = self.options.max_stages - application.choices().len();
        let mut choices = application.choices().iter().map(|set| (pools.stage_of(*set), Some(*set))).peekable();
        rows.clear();
        for stage in pools.unfinished_stages() {
            rows.extend(std::iter::from_fn(|| choices.next_if(|(chosen, _)| *chosen <= stage)));
            if room == 0 {
                break;
            }
            if rows.last().is_none_or(|(last, _)| *last != stage) {
                rows.push((stage, None));
                room -= 1;
            }
        }
        rows.extend(choices);
    }

    /// Overwrites `into`, whose buffers it reuses.
    pub fn observe(&self, into: &mut Observation) {
        self.simulation.application().pools().unwatched(|| self.fill(into));
    }

    fn fill(&self, Observation { stages, action_mask, edges, cluster }: &mut Observation) {
        let (pools, now) = (self.simulation.application().pools(), self.now());
        stages.clear();
        action_mask.clear();
        edges.clear();
        // A job's stages mostly have adjacent rows.
        let (mut last_job, mut job_work) = (None, 0.0);
        let (mut unfinished_shown, mut edges_left_out) = (0, 0);
        for (row, (id, set)) in self.rows.iter().enumerate() {
            let (stage, parents, limit) = pools.show(*id);
            let job = stage.job();
            if last_job.replace(job.id()) != Some(job.id()) {
                job_work = self.work_ms(&job);
            }
            let values = [
                job.id().into(),
                stage.id().into(),
                self.pool_of_job[job.id() as usize].into(),
                stage.tasks().into(),
                stage.unfinished_tasks().into(),
                stage.waiting_tasks().into(),
                stage.task_cpus(),
                stage.running_cpus(),
                limit.map_or(0.0, |limit| limit.amount()),
                self.task_ms(&stage),
                self.task_ms(&stage) * f64::from(stage.unfinished_tasks()),
                stage.waited_ms() as f64,
                job.running_cpus(),
                job_work,
                (now - job.submitted_ms()) as f64,
            ];
            stages.push(values.map(bounded));
            action_mask.push(set.is_some());
            unfinished_shown += usize::from(stage.unfinished_tasks() > 0);
            for parent in parents {
                // A parent is older than its child, and mostly just before it.
                let earlier = &self.rows[row.saturating_sub((id.0 - parent.0) as usize)..row];
                let Ok(position) = earlier.binary_search_by_key(parent, |(stage, _)| *stage) else { continue };
                if edges.len() < self.options.max_edges {
                    edges.push([(row - earlier.len() + position) as i32, row as i32]);
                } else {
                    edges_left_out += 1;
                }
            }
        }
        let (view, stages_left_out) = (pools.cluster(), pools.unfinished_stages().len() - unfinished_shown);
        let values = [
            now as f64,
            view.live_cores() as f64,
            view.free_cores(),
            view.active_jobs().into(),
            stages.len() as f64,
            stages_left_out as f64,
            edges_left_out.into(),
        ];
        *cluster = values.map(bounded);
    }

    fn task_ms(&self, stage: &StageView) -> f64 {
        if self.options.oracle { stage.true_task_ms() } else { stage.estimated_task_ms() }
    }

    fn work_ms(&self, job: &Claimant) -> f64 {
        job.stages().map(|stage| self.task_ms(&stage) * f64::from(stage.unfinished_tasks())).sum()
    }
}

fn bounded(value: f64) -> f32 {
    (value as f32).min(MOST_VALUE)
}
