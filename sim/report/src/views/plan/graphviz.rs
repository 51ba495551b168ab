//! Plans for Graphviz to draw.

use super::{PlanReport, did_run, pipeline, remarks, size};
use crate::text;

impl PlanReport<'_> {
    /// In Graphviz's DOT language, with a cluster for each job.
    pub fn graphviz(&self) -> String {
        // Graphviz reads HTML entities in any label, as well as backslash escapes.
        let label = |lines: &[String]| {
            let escape =
                |line: &String| text::plain(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
            lines.iter().map(escape).collect::<Vec<_>>().join(r"\n")
        };
        let mut dot = format!("digraph stages {{\n  label=\"{}\"; labelloc=t;\n", label(&self.answer()));
        dot += "  rankdir=LR; fontname=\"sans-serif\";\n";
        dot += "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#e3f0f8\", fontname=\"sans-serif\"];\n";
        // Graphviz puts the last cluster on top.
        for plan in self.plans.iter().rev() {
            let (job, title) = (plan.job, format!("job {}: {}", plan.job, text::name(&self.run.job(plan.job).name)));
            dot += &format!("  subgraph cluster_{job} {{\n    label=\"{}\"; color=\"#a6adb5\";\n", label(&[title]));
            for stage in &plan.stages {
                let lines =
                    [vec![format!("stage {} ({})", stage.stage, size(stage))], pipeline(self.run, stage)].concat();
                let style = if did_run(stage) { "" } else { ", style=\"rounded,dashed\"" };
                let why: Vec<String> = remarks(stage).iter().map(|remark| text::clipped(remark, 300)).collect();
                let id = stage.stage;
                dot += &format!("    j{job}s{id} [label=\"{}\", tooltip=\"{}\"{style}];\n", label(&lines), label(&why));
                dot.extend(stage.parents.iter().map(|parent| format!("    j{job}s{parent} -> j{job}s{id};\n")));
            }
            dot += "  }\n";
        }
        dot + "}\n"
    }
}
