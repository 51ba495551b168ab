//! Checks a scenario's expectations.

use std::collections::BTreeSet;

use stagesim_model::{Change, Expectation, Measure, Metric, Model, Problem, Question, Scope};

use crate::{Metrics, Setup, Slowdowns, words};

#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    pub met: bool,
    pub value: Option<f64>,
    pub sentence: String,
}

/// Checks each expectation at the setup's seed, in their order. `run` is the setup's own run, if it has been made:
/// only named variants, and slowdowns that it lacks, are simulated then.
pub fn check_expectations(
    setup: &Setup,
    question: &Question,
    run: Option<(&Model, &Metrics)>,
) -> Result<Vec<Checked>, Problem> {
    question.expectations.iter().try_for_each(|expected| check_priced(&setup.spec.model, expected.metric))?;
    let mut checked = Vec::new();
    let variants: BTreeSet<_> = question.expectations.iter().map(|expected| expected.variant.as_deref()).collect();
    for variant in variants {
        let own = || (0..).zip(&question.expectations).filter(|(_, expected)| expected.variant.as_deref() == variant);
        let slowdowns = Slowdowns::for_metrics(own().map(|(_, expected)| expected.metric));
        let complete =
            |metrics: &Metrics| slowdowns == Slowdowns::Never || metrics.overall.value(Metric::Slowdown).is_some();
        let fresh;
        let (model, metrics) = match run.filter(|(_, metrics)| variant.is_none() && complete(metrics)) {
            Some(run) => run,
            None => {
                let base = setup.spec.drawn(setup.seed)?;
                let named = |problem: Problem| variant.iter().fold(problem, |problem, name| problem.about(name));
                fresh = setup.measure(&base, changes_of(question, variant)?, slowdowns).map_err(named)?;
                (&fresh.0, &fresh.1)
            }
        };
        checked
            .extend(own().map(|(index, expected)| (index, check(expected, metrics.value(model, &expected.measure())))));
    }
    checked.sort_by_key(|(index, _): &(usize, _)| *index);
    Ok(checked.into_iter().map(|(_, checked)| checked).collect())
}

fn changes_of<'a>(question: &'a Question, variant: Option<&str>) -> Result<&'a [Change], Problem> {
    let Some(name) = variant else { return Ok(&[]) };
    let found = question.variants.iter().find(|variant| variant.name == name);
    let known = || question.variants.iter().map(|variant| variant.name.as_str());
    found.map(|variant| variant.changes.as_slice()).ok_or_else(|| Problem::unknown("variant", name, known()))
}

fn check(expected: &Expectation, value: Option<f64>) -> Checked {
    let Expectation { metric, bound, .. } = *expected;
    let met = value.is_some_and(|value| bound.holds(value));
    let (measure, wanted) = (expected.measure(), bound.show(metric));
    let finding = match value {
        Some(value) => {
            let shown = words::pair(metric, value, bound.limit()).0;
            let verb = metric.verb();
            format!("{measure} {verb} {shown}, {} {wanted}", if met { "which is" } else { "but should be" })
        }
        None => format!("{measure} should be {wanted}, but no job ran to give it a value"),
    };
    let under = expected.variant.as_ref().map_or(String::new(), |name| format!("under {name}, "));
    Checked { met, value, sentence: words::sentence(&(under + &finding)) }
}

fn check_priced(model: &Model, metric: Metric) -> Result<(), Problem> {
    if metric == Metric::Cost && model.billing.is_none() {
        return Err(Problem::new(
            "`cost` needs your prices, since none are built in",
            "give --core-price or --instance-types",
        ));
    }
    Ok(())
}

/// Refuses a measure of something that the model lacks: a pool, a job, a user, queries or prices.
pub fn check_scopes(model: &Model, measures: impl IntoIterator<Item = Measure>) -> Result<(), Problem> {
    let has_queries = || model.recording.iter().flat_map(|log| &log.jobs).any(|job| job.labels.query.is_some());
    measures.into_iter().try_for_each(|Measure { metric, scope }| {
        if Metric::OF_QUERIES.contains(&metric) && !has_queries() {
            let cause = format!("`{}` has no value, since no job belongs to a SQL execution", metric.name());
            return Err(Problem::new(cause, "use `median` or `p95`, which are over jobs"));
        }
        check_priced(model, metric)?;
        check_scope(model, &scope)
    })
}

fn check_scope(model: &Model, scope: &Scope) -> Result<(), Problem> {
    let jobs = || model.workload.jobs.iter();
    let (kind, name, known): (_, _, BTreeSet<&str>) = match scope {
        Scope::All => return Ok(()),
        Scope::Job(name) if jobs().any(|job| job.goes_by(name)) => return Ok(()),
        Scope::Job(name) => ("job", name, jobs().map(|job| job.template()).collect()),
        Scope::User(name) => {
            let jobs = model.recording.iter().flat_map(|log| &log.jobs);
            let users: BTreeSet<&str> = jobs.filter_map(|job| job.labels.user.as_deref()).collect();
            if users.is_empty() {
                let fix = "only the logs of Thrift and Connect servers name users";
                return Err(Problem::new(format!("unknown user `{name}`"), fix));
            }
            ("user", name, users)
        }
        Scope::Pool(name) => {
            let parents = model.pools.iter().filter_map(|pool| pool.parent.as_deref());
            let pools: BTreeSet<&str> = jobs().map(|job| job.pool()).chain(parents).collect();
            if !pools.contains(name.as_str()) && check_scope(model, &Scope::User(name.clone())).is_ok() {
                let fix = format!("that is a user, so write `user.{name}` in place of `pool.{name}`");
                return Err(Problem::new(format!("unknown pool `{name}`"), fix));
            }
            ("pool", name, pools)
        }
    };
    if known.contains(name.as_str()) { Ok(()) } else { Err(Problem::unknown(kind, name, known)) }
}
