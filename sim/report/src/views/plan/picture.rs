//! Draws plans: a box for each stage, with its RDDs inside, and an arrow for each shuffle.

use stagesim_model::{Parent, RddId};
use stagesim_study::{JobPlan, StagePlan, StageStatus};

use super::outline::{Outline, Part};
use super::{did_run, remarks, size};
use crate::Run;
use crate::diagram::layers::{Graph, Layout};
use crate::diagram::{Anchor, Diagram, Font, Paint, Point, Shape, Stroke, fitted};
use crate::text::{self, counted};
use crate::views::tables;

const WIDTH: i32 = 960;
const MARGIN: i32 = 20;
const PADDING: i32 = 12;
const LINE: i32 = 16;
const LEAST_STAGE_WIDTH: i32 = 216;
const RDD_HEIGHT: i32 = 40;
const RDD_WIDTHS: (i32, i32) = (120, 240);

const TITLE: Font = Font { size: 16, is_bold: true, paint: Paint::Ink };
const HEADING: Font = Font { size: 13, ..TITLE };
const NAME: Font = Font { size: 12, is_bold: false, paint: Paint::Ink };
const REMARK: Font = Font { size: 11, paint: Paint::Muted, ..NAME };

const THIN: Stroke = Stroke { paint: Paint::Edge, width: 1, is_dashed: false };
const NARROW: Stroke = Stroke { paint: Paint::Muted, ..THIN };
const SHUFFLE: Stroke = Stroke { paint: Paint::Orange, width: 3, ..THIN };
const CACHED: Stroke = Stroke { paint: Paint::Green, width: 2, ..THIN };

fn stage_box(status: StageStatus, size: Point, hint: String) -> Shape {
    let (fill, stroke) = match status {
        StageStatus::Ran => (Paint::Tint, NARROW),
        StageStatus::Shared => (Paint::BlueTint, Stroke { paint: Paint::Blue, width: 3, ..THIN }),
        StageStatus::Skipped | StageStatus::NotReached => (Paint::Paper, Stroke { is_dashed: true, ..NARROW }),
    };
    Shape::Box { size, fill, stroke, hint }
}

/// What each kind of box and arrow means, in rows no wider than `width`.
pub(super) fn legend(width: i32) -> Diagram {
    let (swatch, hint) = ((26, 18), String::new);
    let rdd = |stroke| ((0, 0), Shape::Box { size: swatch, fill: Paint::Paper, stroke, hint: hint() });
    let stage = |status| vec![((0, 0), stage_box(status, swatch, hint()))];
    let arrow = |stroke| vec![((13, 0), Shape::Arrow(vec![(0, 0), (0, 19)], stroke))];
    let entries = [
        ("stage", stage(StageStatus::Ran)),
        ("shared with another job", stage(StageStatus::Shared)),
        ("skipped or not run", stage(StageStatus::Skipped)),
        ("RDD", vec![rdd(THIN)]),
        ("cached RDD", vec![rdd(CACHED), ((13, 9), Shape::Dot(Paint::Green))]),
        ("shuffle", arrow(SHUFFLE)),
        ("narrow dependency", arrow(NARROW)),
    ];
    let entries = entries.into_iter().map(|(name, mut shapes)| {
        shapes.push(((33, 9), Shape::Text(name.into(), NAME, Anchor::Start)));
        Diagram { size: (33 + NAME.width(name), 20), shapes, ..Diagram::default() }
    });
    let mut legend = framed(in_rows(entries, width, (18, 8)), 2);
    legend.description = "Legend".into();
    legend
}

fn in_rows(parts: impl Iterator<Item = Diagram>, width: i32, gap: Point) -> Diagram {
    let (mut all, mut x, mut y) = (Diagram::default(), 0, 0);
    for part in parts {
        if x > 0 && x + part.size.0 > width {
            (x, y) = (0, all.size.1 + gap.1);
        }
        let next = x + part.size.0 + gap.0;
        all.place((x, y), part);
        x = next;
    }
    all
}

fn framed(inner: Diagram, margin: i32) -> Diagram {
    let mut all = Diagram { size: (inner.size.0 + 2 * margin, inner.size.1 + 2 * margin), ..Diagram::default() };
    all.place((margin, margin), inner);
    all
}

/// At most `most` lines, of which the last may be clipped.
fn wrapped(words: &str, font: Font, width: i32, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text::clipped(words, 400).split(' ') {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            Some(line) if is_last || font.width(&format!("{line} {word}")) <= width => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| fitted(line, font, width)).collect()
}

/// As many of the plans as fit one picture, under a title and the legend.
pub(super) fn sheet(run: &Run, plans: &[JobPlan], title: &str, asked_for: usize) -> Diagram {
    const MOST_JOBS: usize = 40;
    const MOST_HEIGHT: i32 = 4000;
    let mut jobs: Vec<Diagram> = Vec::new();
    // The height if each job of some width had a row of its own.
    let mut height = 0;
    for plan in plans.iter().take(MOST_JOBS) {
        let (drawn, mut titled) = (job(run, plan), Diagram::default());
        height += drawn.size.1 * (2 * drawn.size.0).min(WIDTH) / WIDTH;
        if height > MOST_HEIGHT && !jobs.is_empty() {
            break;
        }
        let name = format!("Job {}: {}", run.shown_job_id(plan.job), run.shown_job_name(plan.job));
        titled.put((2, 8), Shape::Text(fitted(&name, HEADING, drawn.size.0), HEADING, Anchor::Start));
        titled.place((0, 22), drawn);
        jobs.push(titled);
    }
    let width = jobs.iter().map(|job| job.size.0).fold(WIDTH - 2 * MARGIN, i32::max);
    let mut lines = Vec::from_iter(wrapped(title, TITLE, width, 3).into_iter().map(|line| (line, TITLE)));
    if jobs.len() < asked_for {
        let note = format!("These are the first {} of {}; --job draws any one.", jobs.len(), counted(asked_for, "job"));
        lines.push((note, Font { paint: Paint::Muted, ..NAME }));
    }
    let mut all = Diagram { size: (width, 22 * lines.len() as i32), ..Diagram::default() };
    for ((line, font), row) in lines.into_iter().zip(0..) {
        all.put((2, 8 + 22 * row), Shape::Text(line, font, Anchor::Start));
    }
    all.place((0, all.size.1 + 4), legend(width));
    all.place((0, all.size.1 + 22), in_rows(jobs.into_iter(), width, (48, 30)));
    Diagram { description: title.into(), ..framed(all, MARGIN) }
}

pub(super) fn job(run: &Run, plan: &JobPlan) -> Diagram {
    let Outline { parts, shuffles } = Outline::of(run, plan);
    let edges = Vec::from_iter(shuffles.iter().map(|shuffle| (shuffle.from, shuffle.to)));
    let lay_out = |sizes: &[Point]| Graph { sizes, edges: &edges, entries: 0, gap: (22, 48) }.lay_out();

    // A stage takes its shuffles in the order in which they arrive, from left to right.
    let rough = lay_out(&vec![(LEAST_STAGE_WIDTH, 1); parts.len()]).routes;
    let mut entry_xs = vec![0; shuffles.len()];
    let boxes = Vec::from_iter(parts.iter().enumerate().map(|(to, part)| {
        let mut arriving = Vec::from_iter((0..shuffles.len()).filter(|edge| shuffles[*edge].to == to));
        arriving.sort_by_key(|edge| rough[*edge].iter().rev().nth(1).map(|point| point.0));
        let (drawn, xs) = stage(run, part, &Vec::from_iter(arriving.iter().map(|edge| shuffles[*edge].reader)));
        arriving.into_iter().zip(xs).for_each(|(edge, x)| entry_xs[edge] = x);
        drawn
    }));

    let Layout { size, corners, routes } = lay_out(&Vec::from_iter(boxes.iter().map(|drawn| drawn.size)));
    let mut all = Diagram { size, ..Diagram::default() };
    for ((mut route, shuffle), x) in routes.into_iter().zip(&shuffles).zip(entry_xs) {
        route.last_mut().expect("a route has two ends").0 = corners[shuffle.to].0 + x;
        all.put((0, 0), Shape::Arrow(route, SHUFFLE));
    }
    corners.into_iter().zip(boxes).for_each(|(corner, drawn)| all.place(corner, drawn));
    if parts.is_empty() {
        all.size = (LEAST_STAGE_WIDTH, LINE);
        all.put((0, LINE / 2), Shape::Text("No stages.".into(), REMARK, Anchor::Start));
    }
    Diagram { description: plan.headline.clone(), ..framed(all, 2) }
}

/// With the x at which each shuffle enters. `readers` has the RDD that reads each.
fn stage(run: &Run, part: &Part, readers: &[usize]) -> (Diagram, Vec<i32>) {
    let [stage] = part.stages else { return stage_group(run, part.stages, readers.len()) };
    let (inside, entries) = pipeline(run, stage, part, readers);
    let (name, tasks) = (format!("Stage {}", run.shown_stage_id(stage.stage)), size(stage));
    let width = inside.size.0.max(HEADING.width(&name) + NAME.width(&tasks) + PADDING) + 2 * PADDING;
    let width = width.max(LEAST_STAGE_WIDTH);

    let mut all = Diagram::default();
    all.put((PADDING, 17), Shape::Text(name, HEADING, Anchor::Start));
    all.put((width - PADDING, 17), Shape::Text(tasks, NAME, Anchor::End));
    let mut y = 28;
    for line in stage.reason.iter().flat_map(|reason| wrapped(reason, REMARK, width - 2 * PADDING, 3)) {
        all.put((PADDING, y + LINE / 2), Shape::Text(line, REMARK, Anchor::Start));
        y += LINE - 2;
    }
    let left = (width - inside.size.0) / 2;
    all.place((left, y + 6), inside);

    let own = &run.trace.stages[stage.stage];
    let ending = match own.shuffle {
        Some(shuffle) => {
            format!("shuffles into {}", counted(run.model.workload.shuffles[shuffle].partitions, "partition"))
        }
        None => "gives the result".into(),
    };
    for line in [own.barrier.then(|| "a barrier stage".into()), Some(ending)].into_iter().flatten() {
        all.put((width / 2, all.size.1 + 13), Shape::Text(line, REMARK, Anchor::Middle));
        all.size.1 += LINE;
    }
    all.size = (width, all.size.1 + 10);
    let hint = text::clipped(&remarks(run, stage).join("; "), 400);
    all.shapes.insert(0, ((0, 0), stage_box(stage.status, all.size, hint)));
    (all, entries.into_iter().map(|x| left + x).collect())
}

fn stage_group(run: &Run, stages: &[StagePlan], entries: usize) -> (Diagram, Vec<i32>) {
    let (ran, size) = (stages.iter().filter(|stage| did_run(stage)).count(), (LEAST_STAGE_WIDTH, 68));
    let tasks = counted(stages.iter().map(|stage| u64::from(stage.tasks_run)).sum::<u64>(), "task");
    let [first, last] = [0, stages.len() - 1].map(|at| run.shown_stage_id(stages[at].stage));
    let lines = [
        (format!("{} not drawn", counted(stages.len(), "stage")), HEADING),
        (format!("from stage {first} to stage {last}"), REMARK),
        (
            if ran > 0 { format!("{} run, with {tasks}", text::thousands(ran as u64)) } else { "none runs".into() },
            REMARK,
        ),
    ];
    let mut all = Diagram { size, ..Diagram::default() };
    all.put((0, 0), stage_box(if ran > 0 { StageStatus::Ran } else { StageStatus::Skipped }, size, String::new()));
    for ((line, font), row) in lines.into_iter().zip(0..) {
        all.put((size.0 / 2, 17 + 17 * row), Shape::Text(line, font, Anchor::Middle));
    }
    (all, (1..=entries as i32).map(|nth| size.0 * nth / (entries as i32 + 1)).collect())
}

/// A stage's RDDs, with the x at which each shuffle enters.
fn pipeline(run: &Run, stage: &StagePlan, part: &Part, readers: &[usize]) -> (Diagram, Vec<i32>) {
    let (boxes, entries) = (Vec::from_iter(part.rdds.iter().map(|group| rdd(run, stage, group))), readers.len());
    let sizes = Vec::from_iter(std::iter::repeat_n((12, 0), entries).chain(boxes.iter().map(|drawn| drawn.size)));
    let shuffled = readers.iter().enumerate().map(|(entry, reader)| (entry, entries + reader));
    let edges = Vec::from_iter(shuffled.chain(part.narrow.iter().map(|(from, to)| (entries + from, entries + to))));
    let Layout { size, corners, mut routes } = Graph { sizes: &sizes, edges: &edges, entries, gap: (10, 30) }.lay_out();

    // The arrows into one RDD end side by side.
    for (node, (corner, size)) in corners.iter().zip(&sizes).enumerate() {
        let mut arriving = Vec::from_iter((0..edges.len()).filter(|edge| edges[*edge].1 == node));
        arriving.sort_by_key(|edge| routes[*edge].iter().rev().nth(1).map(|point| point.0));
        let (count, pitch) = (arriving.len() as i32, (size.0 / (arriving.len() as i32 + 1)).min(22));
        for (edge, nth) in arriving.into_iter().zip(0..) {
            routes[edge].last_mut().expect("a route has two ends").0 =
                corner.0 + size.0 / 2 + (2 * nth + 1 - count) * pitch / 2;
        }
    }
    let xs = routes[..entries].iter().map(|route| route[0].0).collect();
    let mut all = Diagram { size, ..Diagram::default() };
    for (edge, route) in routes.into_iter().enumerate() {
        all.put((0, 0), Shape::Arrow(route, if edge < entries { SHUFFLE } else { NARROW }));
    }
    corners[entries..].iter().zip(boxes).for_each(|(corner, drawn)| all.place(*corner, drawn));
    (all, xs)
}

/// One RDD, or a group.
fn rdd(run: &Run, stage: &StagePlan, group: &[RddId]) -> Diagram {
    let rdds = &run.model.workload.rdds;
    let cached = group.iter().filter(|id| rdds[**id].cache).count();
    let (name, remark) = match *group {
        [id] => {
            let name = tables::rdd_name(run, stage.stage, id);
            // A log's RDDs are all named after their stage's call site, which the stage's last one shows.
            let is_inner = run.log_stage_id(stage.stage).is_some() && name.starts_with("input of stage ");
            let name = name.split_once(": ").filter(|_| is_inner).map_or(name, |(role, _)| role);
            let is_union = rdds[id].parents.iter().any(|parent| matches!(parent, Parent::Union { .. }));
            let kinds = [(cached > 0, "cached, "), (is_union, "union, ")].map(|(is, kind)| if is { kind } else { "" });
            (name.into(), kinds.concat() + &counted(rdds[id].partitions, "partition"))
        }
        _ => {
            let some = if cached > 0 { format!(", {} cached", text::thousands(cached as u64)) } else { String::new() };
            (counted(group.len(), "RDD"), format!("not drawn{some}"))
        }
    };
    let indent = if cached > 0 { 12 } else { 0 };
    let widest = NAME.width(&text::name(&name)).max(REMARK.width(&remark)) + 16 + indent;
    let size = (widest.clamp(RDD_WIDTHS.0, RDD_WIDTHS.1), RDD_HEIGHT);
    let font = if did_run(stage) { NAME } else { Font { paint: Paint::Muted, ..NAME } };
    let mut all = Diagram { size, ..Diagram::default() };
    let stroke = if cached > 0 { CACHED } else { THIN };
    all.put((0, 0), Shape::Box { size, fill: Paint::Paper, stroke, hint: text::clipped(&name, 400) });
    all.shapes.extend((cached > 0).then_some(((11, RDD_HEIGHT / 2), Shape::Dot(Paint::Green))));
    for (line, font, y) in [(name, font, 13), (remark, REMARK, 28)] {
        all.put(
            ((size.0 + indent) / 2, y),
            Shape::Text(fitted(&line, font, size.0 - 16 - indent), font, Anchor::Middle),
        );
    }
    all
}
