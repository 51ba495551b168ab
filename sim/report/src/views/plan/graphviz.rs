//! Plans for Graphviz to draw.

use stagesim_session::PlanResult;

use super::{answer, did_run, pipeline, remarks, size};
use crate::text;

/// In Graphviz's DOT language, with a cluster for each job.
pub fn graphviz(result: &PlanResult) -> String {
    let PlanResult { run, plans, .. } = result;
    // Graphviz reads HTML entities in any label, as well as backslash escapes.
    let label = |lines: &[String]| {
        let escape = |line: &String| text::plain(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        lines.iter().map(escape).collect::<Vec<_>>().join(r"\n")
    };
    let mut dot = format!("digraph stages {{\n  label=\"{}\"; labelloc=t;\n", label(&answer(result)));
    dot += "  rankdir=LR; fontname=\"sans-serif\";\n";
    dot += "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#e3f0f8\", fontname=\"sans-serif\"];\n";
    // Graphviz puts the last cluster on top.
    for plan in plans.iter().rev() {
        let (job, title) =
            (plan.job, format!("job {}: {}", run.shown_job_id(plan.job), text::name(run.shown_job_name(plan.job))));
        dot += &format!("  subgraph cluster_{job} {{\n    label=\"{}\"; color=\"#a6adb5\";\n", label(&[title]));
        for stage in &plan.stages {
            let lines =
                [vec![format!("stage {} ({})", run.shown_stage_id(stage.stage), size(stage))], pipeline(run, stage)]
                    .concat();
            let style = if did_run(stage) { "" } else { ", style=\"rounded,dashed\"" };
            let why: Vec<String> = remarks(run, stage).iter().map(|remark| text::clipped(remark, 300)).collect();
            let id = stage.stage;
            dot += &format!("    j{job}s{id} [label=\"{}\", tooltip=\"{}\"{style}];\n", label(&lines), label(&why));
            dot.extend(stage.parents.iter().map(|parent| format!("    j{job}s{parent} -> j{job}s{id};\n")));
        }
        dot += "  }\n";
    }
    dot + "}\n"
}
