//! The report of `compare`.

pub(super) mod decision;
mod plots;
mod tables;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stagesim_model::{Metric, Problem};
use stagesim_study::{Checked, Comparison, Paste, VariantSummary, Verdict};

use super::Printable;
use super::gallery::{Gallery, Variant};
use super::outlook::{self, RangeJson};
use super::replay::ReplayWords;
use crate::document::{Block, Section, Table};
use crate::files::summary::{self, Estimate, Expectation, Ordered, Summary};
use crate::files::sweep;
use crate::output::COMPARE_TABLES;
use crate::{Origin, Output, Run, terminal, text};

const TERMINAL_VARIANTS: usize = 20;
const TERMINAL_USER_VARIANTS: usize = 4;

pub struct CompareReport<'a> {
    pub origin: &'a Origin,
    pub comparison: &'a Comparison,
    pub expectations: &'a [Checked],
}

/// What the page has of single variants.
pub(super) struct Carried {
    /// That of the variant of each run.
    pub numbers: Vec<usize>,
    pub runs: Vec<Run>,
    /// How many of the first runs the plots draw.
    pub drawn: usize,
    /// That of the best variant.
    pub paste: Option<Result<Paste, Problem>>,
}

/// A study's first lines. Doubt about the replay and the `range` follow the answer at once.
pub(super) fn opening(verdict: &Verdict, range: Option<String>, origin: &Origin, unmet: Option<String>) -> Vec<String> {
    let replay = origin.replay.as_ref();
    let doubt = replay.and_then(ReplayWords::doubt);
    let trust = replay.filter(|_| doubt.is_none()).map(ReplayWords::trust);
    let answer = [verdict.headline.clone()].into_iter().chain(doubt).chain(range).chain(verdict.details.clone());
    answer.chain(unmet).chain(trust).chain(replay.and_then(ReplayWords::application)).collect()
}

/// With a star if it needs a policy that Spark lacks.
fn label(variant: &VariantSummary) -> String {
    text::clipped(&variant.label, 70) + if variant.not_in_spark.is_empty() { "" } else { "*" }
}

fn star_note(comparison: &Comparison) -> Option<String> {
    let policies: BTreeSet<_> = comparison.variants.iter().flat_map(|variant| variant.not_in_spark.clone()).collect();
    super::not_in_spark(&Vec::from_iter(policies)).map(|note| format!("* {note}"))
}

/// The baseline and the best, `most` in all, in the order of the sweep.
fn leaders(comparison: &Comparison, most: usize) -> Vec<usize> {
    let others = comparison.ranking.iter().copied().filter(|index| *index != comparison.baseline);
    let baseline = comparison.ranking.contains(&comparison.baseline).then_some(comparison.baseline);
    let mut leaders: Vec<usize> = baseline.into_iter().chain(others).take(most).collect();
    leaders.sort_unstable();
    leaders
}

fn by_user(comparison: &Comparison, most: usize) -> Table {
    let shown = leaders(comparison, most).into_iter().map(|index| (index, label(&comparison.variants[index])));
    super::queries::by_user(comparison, &Vec::from_iter(shown))
}

#[derive(Serialize)]
struct Json<'a> {
    by: String,
    seeds: u32,
    best: Option<usize>,
    baseline: usize,
    variants: Vec<VariantJson<'a>>,
    expectations: Vec<Expectation<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<RangeJson>,
}

#[derive(Serialize)]
struct VariantJson<'a> {
    label: &'a str,
    settings: BTreeMap<&'a str, &'a str>,
    rank: Option<u32>,
    ties_with_best: bool,
    score: Option<Estimate>,
    change: Option<Estimate>,
    metrics: Ordered<Estimate>,
    pools: BTreeMap<&'a str, Ordered<Estimate>>,
    not_in_spark: &'a [String],
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_risk: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    users: BTreeMap<String, Estimate>,
}

impl<'a> CompareReport<'a> {
    /// The variants that the plots draw: those `asked` for, or else the baseline or the runner-up and then the best.
    pub(super) fn drawn(&self, asked: &[usize]) -> Vec<usize> {
        let comparison = self.comparison;
        let mut drawn = match asked {
            [] => leaders(comparison, 2),
            [one] => vec![comparison.baseline, *one],
            _ => asked.into(),
        };
        drawn.sort_by_key(|index| asked.is_empty() && comparison.ranking.first() == Some(index));
        drawn.dedup();
        drawn
    }

    pub(super) fn label(&self, variant: usize) -> String {
        label(&self.comparison.variants[variant])
    }

    /// Returns the names of the files.
    pub(super) fn write(&self, mut output: Output, carried: Carried) -> Result<Vec<String>, Problem> {
        let (comparison, replay) = (self.comparison, self.origin.replay.as_ref());
        output.folder.write(COMPARE_TABLES[1], |sink| sweep::variants(comparison, sink))?;
        if output.is_illustrated() {
            let decision = carried.paste.and_then(|paste| decision::of(comparison, paste, self.range()));
            let sections = [Section::new("", decision.map(Block::Decision))].into_iter().chain(self.caveats());
            let opening = super::document("compare", self.origin, self.answer(), sections.collect());
            let most = super::tables::PAGE_ROWS;
            let tables = vec![
                Section::new("Variants", [Block::Table(tables::numbered_variants(comparison, most))]),
                Section::new("Variants by pool", [Block::Table(tables::by_pool(comparison, &Metric::ALL, most))]),
                Section::new("Variants by user", [Block::Table(by_user(comparison, most))]),
            ];
            let listed =
                tables::shown(comparison, most).into_iter().filter(|it| comparison.variants[*it].problem.is_none());
            let variants =
                BTreeSet::from_iter(listed.chain(carried.numbers.iter().copied())).into_iter().map(|number| {
                    let run = carried.numbers.iter().position(|other| *other == number).map(|at| &carried.runs[at]);
                    Variant { key: number.to_string(), label: self.label(number), run }
                });
            let runs = &carried.runs[..carried.drawn];
            let gallery = Gallery { opening, plots: plots::all(comparison, runs), tables, runs, replay };
            gallery.write_among(&mut output, variants.collect(), None)?;
        }
        output.commit(&self.summary())
    }

    fn range(&self) -> Option<String> {
        let (best, outlook) = self.comparison.best().zip(self.comparison.outlook.as_ref())?;
        Some(outlook::words(&format!("With {}", self.label(best)), outlook))
    }

    fn answer(&self) -> Vec<String> {
        opening(&self.comparison.verdict, self.range(), self.origin, super::unmet(self.expectations))
    }

    fn caveats(&self) -> Vec<Section<'a>> {
        let log = self.origin.replay.iter().flat_map(|replay| replay.sections(None));
        [super::expectations(self.expectations)].into_iter().chain(log).collect()
    }

    fn summary(&self) -> Summary<'a, Json<'a>> {
        let comparison = self.comparison;
        let estimates = |summary: &stagesim_study::Summary| {
            Ordered(Metric::ALL.iter().filter_map(|it| Some((it.column(), summary.estimate(*it)?.into()))).collect())
        };
        let variants = comparison.variants.iter().zip(sweep::ranks(comparison)).map(|(variant, rank)| {
            let settings = comparison.axes.iter().zip(&variant.position);
            VariantJson {
                label: &variant.label,
                settings: settings.map(|(axis, at)| (axis.key.as_str(), axis.values[*at].as_str())).collect(),
                rank,
                ties_with_best: variant.ties_with_best,
                score: variant.score.map(Into::into),
                change: variant.change.map(Into::into),
                metrics: estimates(&variant.overall),
                pools: variant.pools.iter().map(|(name, summary)| (name.as_str(), estimates(summary))).collect(),
                not_in_spark: &variant.not_in_spark,
                error: variant.problem.as_ref().map(Problem::to_string),
                memory_risk: variant.memory_risk.as_ref().map(Problem::to_string),
                users: (comparison.user_measures.iter().zip(&variant.users))
                    .filter_map(|(measure, value)| Some((summary::measure(measure), (*value)?.into())))
                    .collect(),
            }
        });
        let own = Json {
            by: summary::measure(&comparison.by),
            seeds: comparison.seeds,
            best: comparison.best(),
            baseline: comparison.baseline,
            variants: variants.collect(),
            expectations: summary::expectations(self.expectations),
            range: comparison.outlook.as_ref().map(Into::into),
        };
        Summary::new("compare", self.answer(), own, self.origin.replay.as_ref())
    }
}

impl Printable for CompareReport<'_> {
    fn text(&self) -> String {
        use Metric::{
            CoreHours, FailedJobs, Locality, Makespan, MeanJob, MedianJob, MissedDeadlines, P95Job, Slowdown,
        };
        let overall = [Makespan, MeanJob, P95Job, Locality, CoreHours, Metric::Cost, FailedJobs, MissedDeadlines];
        let variants = tables::variants(self.comparison, &overall, TERMINAL_VARIANTS);
        let pools = tables::by_pool(self.comparison, &[MeanJob, MedianJob, P95Job, Slowdown], TERMINAL_VARIANTS);
        let mut sections = vec![Section::new("", [Block::Table(variants)]), Section::new("", [Block::Table(pools)])];
        sections.push(Section::new("", [Block::Table(by_user(self.comparison, TERMINAL_USER_VARIANTS))]));
        sections.extend(self.caveats());
        terminal::render(&super::document("compare", self.origin, self.answer(), sections))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}
