//! What a scenario asks. Pools that came from a file are written out, so that the result stands alone.

use serde_json::{Value, json};
use stagesim_model::{Bound, Change, Expectation, Measure, Pool, Question};

use super::layout::Layout;
use super::{cluster, fields};
use crate::scenario::Fields;

pub(super) fn top(question: &Question) -> Fields {
    let by = question.by.as_ref().map(|Measure { metric, scope }| match scope.owner() {
        Some((kind, name)) => format!("{kind}.{name}.{}", metric.name()),
        None => metric.name().into(),
    });
    fields([("question", json!(question.text)), ("rank_by", json!(by)), ("seeds", json!(question.seeds))])
}

pub(super) fn write(question: &Question, out: &mut Layout) {
    let mut variants = question.variants.iter().map(|variant| {
        let mut fields = fields([("name", json!(variant.name))]);
        for change in &variant.changes {
            // Two spellings of a key make one change.
            fields.retain(|(key, _)| *key != change.key());
            fields.push((change.key().into(), setting(change)));
        }
        fields
    });
    out.tables("variants", &mut variants);
    let axes = question.grid.iter().map(|axis| (axis[0].key().into(), axis.iter().map(setting).collect()));
    out.table("vary", &axes.collect());
    out.tables("expect", &mut question.expectations.iter().map(expectation));
}

fn setting(change: &Change) -> Value {
    let entry = |pool: &Pool| Value::from_iter(cluster::pool(pool));
    match change {
        Change::Pools { label, pools } => {
            json!({ "file": label, "entries": Value::from_iter(pools.iter().map(entry)) })
        }
        Change::Executors(count) | Change::Cores(count) => json!(count),
        _ => change.value().into(),
    }
}

fn expectation(Expectation { metric, scope, variant, bound }: &Expectation) -> Fields {
    let (kind, name) = scope.owner().unzip();
    let comparison = match bound {
        Bound::Under(_) => "under",
        Bound::AtMost(_) => "at_most",
        Bound::AtLeast(_) => "at_least",
        Bound::Over(_) => "over",
    };
    fields([
        ("metric", json!(metric.name())),
        (kind.unwrap_or_default(), json!(name)),
        ("variant", json!(variant)),
        (comparison, json!(bound.limit())),
    ])
}
