//! The files of `plan`: its table, its picture and its page.

use stagesim_model::Problem;
use stagesim_session::PlanResult;
use stagesim_study::JobPlan;

use super::{answer, picture, pipeline, size};
use crate::document::{Block, Cell, Section, Table};
use crate::files::summary::Summary;
use crate::output::{PLAN, PLAN_PICTURES};
use crate::{Format, Output, Run, files, text};

const PAGE_JOBS: usize = 100;
const PAGE_STAGES: usize = 200;
/// Fits a phone.
const LEGEND_WIDTH: i32 = 350;

/// Returns their names.
pub fn write_plan(result: &PlanResult, mut output: Output) -> Result<Vec<String>, Problem> {
    let PlanResult { origin, run, plans, left_out } = result;
    output.folder.write(PLAN, |sink| files::plan::write(result, sink))?;
    if let Format::All(format) = output.format {
        let mut answer = answer(result);
        let sheet = picture::sheet(run, plans, &answer[0], plans.len() + left_out);
        output.folder.write(PLAN_PICTURES[format as usize], |sink| sheet.write(format, sink))?;

        answer.extend(
            (plans.len() > PAGE_JOBS).then(|| format!("This page has the first {PAGE_JOBS} jobs; --job picks one.")),
        );
        let legend = Section::new("Legend", [Block::Diagram(picture::legend(LEGEND_WIDTH))]);
        let jobs = plans.iter().take(PAGE_JOBS).map(|plan| section(run, plan, plans.len() > 1));
        output.illustrate(
            &[],
            &crate::views::document("plan", origin, answer, [legend].into_iter().chain(jobs).collect()),
        )?;
    }
    output.commit(&Summary::new("plan", answer(result), result, None))
}

fn section<'a>(run: &Run, plan: &JobPlan, is_one_of_many: bool) -> Section<'a> {
    let last = &plan.stages[plan.stages.len().saturating_sub(PAGE_STAGES)..];
    let rows = last.iter().map(|stage| {
        let words = [&stage.reason.clone().unwrap_or_default(), &stage.boundary, &stage.locations];
        let own = [Cell::id(run.shown_stage_id(stage.stage)), Cell::words(size(stage))];
        let words = words.map(|words| Cell::words(text::clipped(words, 120)));
        own.into_iter().chain(words).chain([Cell::words(pipeline(run, stage).join(", "))]).collect()
    });
    let table = Table::new(["Stage", "Runs", "Why", "Ends", "Prefers", "RDDs"], rows).without_blank_columns();
    let table = table.part_of(plan.stages.len(), "the last stages", PLAN);
    let headline = is_one_of_many.then(|| Block::Text(plan.headline.clone()));
    let blocks = headline.into_iter().chain([Block::Diagram(picture::job(run, plan)), Block::Table(table)]);
    Section::new(format!("Job {}", run.shown_job_id(plan.job)), blocks)
}
