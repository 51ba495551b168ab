//! A search's answer in plain words.

use stagesim_engine::Catalogue;
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Change, Expectation, Key, Measure, Metric, Model, Scope};

use super::conditions::Choice;
use super::effort::Effort;
use super::space::Space;
use super::trial::{Aim, SAVING, TOLERANCE, Trial};
use super::{Confirmation, Point, resources};
use crate::words::{clipped, list, margin, pair, percent, sentence};
use crate::{Setup, Verdict, settings};

/// Executors that idle outside the jobs are worth a word from this share of the cost on.
const IDLE_SHARE: f64 = 0.33;

/// What the uncertainty of a log has to say about the choice.
pub(super) struct Doubts {
    /// Against the best settings, and against the present ones.
    pub(super) objection: Option<String>,
    pub(super) present: Option<String>,
    /// Settings that looked better, and what is against them.
    pub(super) passed_over: Option<(Vec<Change>, String)>,
    pub(super) has_unproven_cores: bool,
}

/// What the search did and found.
pub(super) struct Searched<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) aim: &'a Aim,
    pub(super) space: &'a Space<'a>,
    /// The input as it stands, and with the best settings.
    pub(super) model: &'a Model,
    pub(super) tuned: &'a Model,
    /// On the search's own seeds.
    pub(super) current: &'a Trial<'a>,
    pub(super) best: &'a Trial<'a>,
    pub(super) curve: &'a [(u32, Point)],
    pub(super) fresh: &'a Confirmation<'a>,
    pub(super) doubts: &'a Doubts,
    /// The log's replay on the fresh seeds, if `fresh` starts from a cluster made anew instead.
    pub(super) replayed: Option<&'a Trial<'a>>,
    pub(super) candidates: usize,
    pub(super) exhaustive: bool,
    pub(super) cut_short: bool,
    pub(super) random: bool,
    pub(super) effort: Effort,
}

impl Searched<'_> {
    /// Whether the best settings are fit to paste.
    pub(super) fn is_met(&self) -> bool {
        let on_average = |constraint: &Expectation| {
            self.fresh.after.sample(&constraint.measure()).mean().is_some_and(|mean| constraint.bound.holds(mean))
        };
        self.best.score(self.current).is_feasible()
            && self.doubts.objection.is_none()
            && self.aim.constraints.iter().all(on_average)
            && self.setup.spec.refusals(self.tuned).is_empty()
    }

    pub(super) fn verdict(&self, not_in_spark: &[String]) -> Verdict {
        let mut details = Vec::new();
        let answer = match (&self.aim.goal, self.setup.spec.refusals(self.tuned).first()) {
            (_, Some(refusal)) => format!("There is nothing to recommend, because {refusal}."),
            _ if !self.is_met() => {
                details.extend(self.limit());
                self.nothing_fits()
            }
            (None, _) if self.best.changes.is_empty() => self.keep_the_size(),
            (None, _) => self.saving(),
            (Some(goal), _) => {
                details.extend(self.aim.constraints.iter().map(|constraint| self.held(constraint)));
                self.improvement(goal)
            }
        };
        if self.is_met() && !self.best.changes.is_empty() {
            details.splice(0..0, self.price());
            let Self { setup, space, model, tuned, current, best, replayed, .. } = *self;
            let choice = Choice { setup, space, model, tuned, current, best, before: &self.fresh.before, replayed };
            details.extend(choice.conditions());
        }
        if !not_in_spark.is_empty() {
            details.push(format!("Spark does not have {}, so it cannot give this result.", list(not_in_spark)));
        }
        details.extend(self.doubts.passed_over.iter().filter(|_| self.is_met()).map(|(changes, reason)| {
            format!("Another choice looked better, but {reason}. That was {}.", self.named(changes))
        }));
        details.extend(self.doubts.has_unproven_cores.then(|| resources::host_note(self.model)));
        details.extend(self.idle_outside_jobs());
        details.extend(self.slow_host().into_iter().chain(self.ignored_pools()));
        details.extend(self.fresh.rejected.first().map(|changes| {
            format!(
                "The search first chose {}, but that missed a bound when checked on new seeds.",
                self.named(changes)
            )
        }));
        details.push(self.method());
        let failure =
            self.current.failure.as_ref().map(|first| match self.current.mean(Metric::FailedJobs).ceil() as u64 {
                ..=1 => format!("With the current settings, {first}."),
                failed => format!("With the current settings, {failed} jobs fail. First, {first}."),
            });
        let failure = failure.or_else(|| {
            let mut jobs = self.model.recording.as_ref()?.jobs.iter();
            let (id, reason) = jobs.find_map(|job| Some((job.id, job.failure.as_deref()?)))?;
            Some(format!("Job {id} failed in the log, but not in the replay: Spark said \"{}\".", clipped(reason, 300)))
        });
        let hurried = "The search was stopped early, so better settings may exist, and another try may choose others.";
        details.splice(0..0, self.cut_short.then(|| hurried.into()));
        details.splice(0..0, failure.is_some().then(|| answer.clone()));
        Verdict { headline: failure.unwrap_or(answer), details }
    }

    fn spelled(&self, changes: &[Change]) -> String {
        settings::in_spark_terms(self.setup, self.model, changes)
    }

    fn named(&self, changes: &[Change]) -> String {
        if changes.is_empty() { "the current settings".into() } else { self.spelled(changes) }
    }

    /// "from 60 s to 62 s (+3.1% ±0.4%)".
    fn movement(&self, measure: &Measure) -> String {
        let (before, after) = (self.fresh.before.sample(measure), self.fresh.after.sample(measure));
        let (from, to) = pair(measure.metric, before.mean().unwrap_or(0.0), after.mean().unwrap_or(0.0));
        let size = after.change_from(before).filter(|change| change.mean != 0.0).map(|change| {
            let margin = margin(change).map_or(String::new(), |margin| format!(" {margin}"));
            format!(" ({}{}{margin})", if change.mean < 0.0 { "-" } else { "+" }, percent(change.mean))
        });
        format!("from {from} to {to}{}", size.unwrap_or_default())
    }

    fn saving(&self) -> String {
        let (size, changes) = (&self.space.size, &self.best.changes);
        let is_fixed = !self.model.releases_executors() && !self.tuned.releases_executors();
        let what = match size.of(changes).filter(|count| is_fixed && changes.len() == 1 && *count < size.now) {
            Some(count) if size.words(count) == self.spelled(changes) => {
                format!("Use {} instead of {}.", size.words(count), size.now)
            }
            Some(count) => format!("Use {} instead of {}: set {}.", size.words(count), size.now, self.spelled(changes)),
            None => format!("Set {}.", self.spelled(changes)),
        };
        let [cost, time] = [self.aim.cost, Metric::AppTime].map(Measure::overall);
        let time = match (self.fresh.before.mean(time.metric), self.fresh.after.mean(time.metric)) {
            (before, after) if before == after => format!("stays {}", time.metric.show(after)),
            _ => format!("goes {}", self.movement(&time)),
        };
        let goes = if cost.metric == Metric::Cost { "cost goes" } else { "core-hours go" };
        format!("{what} The application's {goes} {}, and its run time {time}.", self.movement(&cost))
    }

    fn keep_the_size(&self) -> String {
        let size = &self.space.size;
        let fewer = self.curve.iter().rfind(|(count, _)| *count < size.now);
        let longer = |point: &Point| point.time_ms / self.current.mean(Metric::Makespan).max(1.0) - 1.0;
        let reason = match fewer {
            None if size.now == 1 => format!("the application already has only {}", size.words(1)),
            Some((count, Point { failure: Some(failure), .. } | Point { memory_risk: Some(failure), .. })) => {
                format!("with {count}, {failure}")
            }
            Some((count, point)) if longer(point) > TOLERANCE && !self.model.releases_executors() => {
                format!("with {count} the jobs take {} longer", percent(longer(point)))
            }
            _ => format!(
                "nothing that was tried reliably saves {} of the {} without making the jobs over {} slower",
                percent(SAVING),
                if self.aim.cost == Metric::Cost { "cost" } else { "core-hours" },
                percent(TOLERANCE)
            ),
        };
        let what = if self.model.releases_executors() || size.now == 1 {
            "current settings".into()
        } else {
            size.words(size.now)
        };
        format!("Keep the {what}: {reason}.")
    }

    fn improvement(&self, goal: &Measure) -> String {
        let within = if self.aim.constraints.is_empty() { "" } else { " within your bounds" };
        if self.best.changes.is_empty() {
            let value = goal.metric.show(self.fresh.before.sample(goal).mean().unwrap_or(0.0));
            return format!(
                "Keep the current settings: nothing that was tried clearly improves on {goal} of {value}{within}."
            );
        }
        let (changes, movement) = (self.spelled(&self.best.changes), self.movement(goal));
        match self.fresh.before.score(&self.fresh.before).is_feasible() && self.doubts.present.is_none() {
            true => format!("Set {changes}. That changes {goal} {movement}{within}."),
            false => format!(
                "Set {changes}. That meets your bounds, which the current settings miss. It changes {goal} {movement}."
            ),
        }
    }

    /// "Pool bi's p95 is 8 s, and under 10 s on all 10 seeds."
    fn held(&self, constraint: &Expectation) -> String {
        let (measure, bound, after) = (constraint.measure(), constraint.bound, &self.fresh.after);
        let value = pair(measure.metric, after.sample(&measure).mean().unwrap_or(0.0), bound.limit()).0;
        let (kept, wanted) =
            (after.values_of(constraint).filter(|value| bound.holds(*value)).count(), bound.show(measure.metric));
        sentence(&match after.values_of(constraint).count() {
            1 => format!("{measure} {} {value}, which is {wanted}", measure.metric.verb()),
            seeds if kept == seeds => format!("{measure} averages {value}, and is {wanted} on all {seeds} seeds"),
            seeds => format!("{measure} averages {value}, but is {wanted} on only {kept} of {seeds} seeds"),
        })
    }

    /// What gets clearly worse, of that which the answer does not tell of.
    fn price(&self) -> Option<String> {
        let has_one_job = self.model.workload.jobs.len() == 1;
        let is_worse = |measure: &Measure| {
            let change = self.fresh.after.sample(measure).change_from(self.fresh.before.sample(measure));
            change.is_some_and(|change| change.mean > TOLERANCE && change.is_clear())
        };
        // One figure for each user is enough.
        let has_worse_p95 = |scope: &Scope| {
            self.aim.measures.iter().any(|it| it.metric == Metric::P95Query && it.scope == *scope && is_worse(it))
        };
        let is_untold = |measure: &&Measure| match (measure.metric, &measure.scope) {
            _ if **measure == self.aim.objective() => false,
            (Metric::MedianQuery, scope) => !has_worse_p95(scope),
            (Metric::AppTime, _) => self.aim.goal.is_some(),
            (Metric::MeanJob, Scope::All) => !has_one_job,
            (metric, _) => metric == self.aim.cost || matches!(metric, Metric::MeanJob | Metric::P95Query),
        };
        let worse = self.aim.measures.iter().filter(is_untold).filter(|measure| is_worse(measure));
        let rises = list(worse.map(|measure| format!("{measure} {}", self.movement(measure))));
        (!rises.is_empty()).then(|| format!("But it raises {rises}. To limit that, add a bound with --require."))
    }

    /// What no size of cluster can mend.
    fn idle_outside_jobs(&self) -> Option<String> {
        let mean = |metric| self.fresh.after.mean(metric);
        let share = 1.0 - mean(Metric::CoreHours) / mean(Metric::AppCoreHours);
        let application = &self.model.recording.as_ref().filter(|_| share > IDLE_SHARE)?.application;
        let parts = [(application.before_jobs, "before the first job"), (application.after_jobs, "after the last job")];
        let parts =
            parts.into_iter().filter(|(ms, _)| *ms >= 1_000).map(|(ms, when)| format!("{} {when}", show_duration(ms)));
        Some(format!(
            "{} of the core-hours go to executors that sit idle {}. To save those, keep the SparkSession open only \
             while there are jobs to run.",
            percent(share),
            Some(list(parts))
                .filter(|it| !it.is_empty())
                .map_or("before or after the jobs".into(), |it| format!("for {it}"))
        ))
    }

    fn ignored_pools(&self) -> Option<String> {
        let varies_pools = self.space.is_given && self.space.axes.iter().any(|axis| axis.key.starts_with("pool"));
        let hint = settings::pools_are_ignored(self.model, self.setup.policies.infos())?;
        (varies_pools && self.space.axis(Key::Mode.name()).is_none()).then(|| sentence(&hint))
    }

    fn slow_host(&self) -> Option<String> {
        let slow = self.model.cluster.executors.iter().filter(|executor| executor.slowdown > 1.0);
        let slowest =
            slow.max_by(|a, b| a.slowdown.total_cmp(&b.slowdown)).filter(|_| self.model.recording.is_some())?;
        Some(format!(
            "Host {} ran tasks {:.1} times slower than the rest. Asking for fewer executors does not drop it, so \
             every candidate keeps it; `explain` tells what a healthy host would gain.",
            self.model.cluster.hosts[slowest.host].name, slowest.slowdown
        ))
    }

    fn nothing_fits(&self) -> String {
        let trial = if self.best.score(self.current).is_feasible() { &self.fresh.after } else { self.best };
        let broken = self.aim.constraints.iter().filter_map(|constraint| {
            let (measure, bound) = (constraint.measure(), constraint.bound);
            let misses = trial.values_of(constraint).filter(|value| !bound.holds(*value));
            let worst = misses.max_by(|a, b| (a - bound.limit()).abs().total_cmp(&(b - bound.limit()).abs()))?;
            let seed = if trial.values_of(constraint).any(|value| value != worst) { " on its worst seed" } else { "" };
            let (verb, value) = (measure.metric.verb(), pair(measure.metric, worst, bound.limit()).0);
            Some(format!("{measure} {verb} {value}{seed}, and should be {}", bound.show(measure.metric)))
        });
        let reason = match (&self.best.failure, list(broken)) {
            (Some(failure), _) if self.best.fails_more_than(self.current) => failure.clone(),
            (_, broken) if broken.is_empty() => {
                let doubt = self.best.memory_risk.as_ref().or(self.doubts.objection.as_ref());
                doubt.map_or("a bound's metric has no value", String::as_str).into()
            }
            (_, broken) => broken,
        };
        format!("Nothing that was tried meets your bounds. At best, with {}, {reason}.", self.named(&self.best.changes))
    }

    /// What stands in the way of the constraints, if it is plain to see.
    fn limit(&self) -> Option<String> {
        let size = &self.space.size;
        let outside = self.best.mean(Metric::AppTime) - self.best.mean(Metric::Makespan);
        let has_deadline = self.aim.constraints.iter().any(|constraint| constraint.metric == Metric::AppTime);
        let limits = [
            (has_deadline && outside > self.best.mean(Metric::AppTime) * TOLERANCE).then(|| {
                format!(
                    "The application spends {} before its first job and after its last, whatever the settings.",
                    Metric::AppTime.show(outside)
                )
            }),
            size.of(&self.best.changes).filter(|_| self.space.is_at_the_edge(&self.best.changes)).map(|most| {
                format!(
                    "The search went up to {}. To try more, add --vary {}={most}..{}:x2.",
                    size.words(most),
                    size.group(),
                    most * 16
                )
            }),
            (size.is_capped && !self.space.is_given).then(|| {
                let had = size.words(size.now);
                match self.model.releases_executors() {
                    true => format!(
                        "The application was allowed more than the {had} that it used, so no higher limit was tried."
                    ),
                    false => format!(
                        "The application asked for more than the {had} that it got, so no higher number was tried. If \
                         the cluster has room for more, add --vary {}=1..{}.",
                        size.group(),
                        size.now * 4
                    ),
                }
            }),
            self.aim
                .constraints
                .iter()
                .any(|it| it.metric.is_duration() && it.bound.limit() < 1_000.0)
                .then(|| "A time with no unit is in milliseconds; for seconds, write a unit, as in 90s.".into()),
        ];
        Some(Vec::from_iter(limits.into_iter().flatten()).join(" ")).filter(|text| !text.is_empty())
    }

    fn method(&self) -> String {
        let tried = counted(self.candidates, "candidate");
        let search = format!(
            "The search tried {tried}, {}",
            if self.exhaustive { "which is every combination" } else { "not every combination" }
        );
        let (screening, seeds) = (counted(self.effort.screening_seeds, "seed"), self.effort.seeds);
        let best = (seeds > self.effort.screening_seeds).then(|| format!(", and the best of them on {seeds}"));
        match self.random {
            true => format!(
                "{search}, on {screening}{}. The figures here come from {} other seeds.",
                best.unwrap_or_default(),
                self.fresh.seeds
            ),
            false => format!("{search}. Nothing in the input is random, so one seed was enough."),
        }
    }
}
