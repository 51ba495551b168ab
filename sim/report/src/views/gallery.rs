//! What every page shows of its runs: plots, the timeline, stage graphs, causes and tables.

use stagesim_model::{Metric, Problem};
use stagesim_study::{Planner, explain_run};

use super::{causes, plan, tables};
use crate::document::{Block, Document, Section};
use crate::plot::{Plot, Subject, cores, timeline};
use crate::schedule::Schedule;
use crate::{Output, Replay, Run};

/// A report's own parts, which the gallery is arranged around.
pub(super) struct Gallery<'a> {
    /// The answer, and the sections that go straight under it.
    pub opening: Document<'a>,
    pub plots: Vec<Plot>,
    /// Follow the plots.
    pub tables: Vec<Section<'a>>,
    /// The last is the one that the report is about, and the one whose stages and tables are shown.
    pub runs: &'a [Run],
    pub replay: Option<&'a Replay>,
}

impl Gallery<'_> {
    pub(super) fn write(self, output: &mut Output) -> Result<(), Problem> {
        let Self { opening, mut plots, tables, runs, replay } = self;
        let recorded = replay.map(|replay| &replay.recording).filter(|recording| !recording.tasks.is_empty());
        let recorded = recorded.zip(runs.first()).map(|(recording, run)| Schedule::recorded(recording, run));
        let simulated = runs.iter().map(Schedule::simulated);
        let schedules: Vec<Schedule> = recorded.into_iter().chain(simulated).collect();
        if !runs.is_empty() {
            plots.extend([cores::by_pool(&schedules), timeline::executors(&schedules), causes::plot(runs)]);
        }
        // The causes have a section of their own, and so has the timeline, in a form that zooms.
        let on_top = plots.iter().filter(|plot| !matches!(plot.subject, Subject::Causes | Subject::Timeline));

        let mut page: Document = opening;
        let damage = replay.iter().flat_map(|replay| &replay.warnings).map(Problem::to_string);
        page.sections.push(Section::new("Warnings", [Block::List(damage.collect())]));
        page.sections.push(Section::new("Plots", on_top.map(Block::Plot)));
        page.sections.extend(tables);
        if let Some(run) = runs.last() {
            let which = (runs.len() > 1).then(|| format!("Under {}, at seed {}.", run.label, run.model.seed));
            let title = |words: &str| which.as_ref().map_or(words.into(), |which| format!("{which} {words}"));
            let explanation = explain_run(&run.model, &run.trace, &run.causes);
            let planner = Planner::new(&run.model, &run.trace);
            let graphs = explanation.jobs.iter().take(3).flat_map(|job| {
                let plan = planner.plan(job.job);
                [Block::Text(format!("{} {}", plan.headline, job.headline)), plan::graph(run, &plan, &job.path)]
            });
            let key = "The slowest jobs. A blue stage shows its time on the critical path; a dashed one did not run.";
            let causes = [Block::Text(title(&explanation.headline)), Block::Table(causes::table(&explanation.causes))];
            let plot = plots.iter().filter(|plot| plot.subject == Subject::Causes).map(Block::Plot);
            page.sections.extend([
                Section::new("Timeline", [Block::Timeline(&schedules)]),
                super::offers::section(runs),
                Section::new("Stage graph", [Block::Text(title(key))].into_iter().chain(graphs)),
                Section::new("Causes", plot.chain(causes)),
            ]);
            let tables = [
                ("Pools", tables::pools(run, &Metric::ALL, tables::PAGE_ROWS)),
                ("Query times", super::queries::times(run, tables::PAGE_ROWS)),
                ("Queries", super::queries::longest(run, tables::PAGE_ROWS)),
                ("Jobs", tables::jobs(run)),
                ("Stages", tables::stages(run)),
                ("Executors", tables::executors(run)),
            ];
            let section = |(name, table)| {
                Section::new(name, which.clone().map(Block::Text).into_iter().chain([Block::Table(table)]))
            };
            page.sections.extend(tables.map(section));
        }
        output.illustrate(&plots, &page)
    }
}
