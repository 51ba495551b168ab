//! The keys of `run`.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use stagesim_model::Metric;
use stagesim_study::modes_not_in_spark;

use super::{Expectation, Number, Ordered, Settings};
use crate::{Replay, Run, RunResult};

#[derive(Serialize)]
struct Json<'a> {
    seed: u64,
    #[serde(flatten)]
    overall: Ordered<Number>,
    busy_ms: u64,
    causes_ms: Ordered<u64>,
    pools: BTreeMap<&'a str, Ordered<Number>>,
    conf: Settings,
    not_in_spark: Vec<String>,
    expectations: Vec<Expectation<'a>>,
    #[serde(flatten)]
    log: Option<&'a Replay>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<RangeJson>,
    #[serde(flatten)]
    application: Ordered<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queries: Option<super::queries::Queries>,
}

#[derive(Serialize)]
struct RangeJson {
    busy_ms: [u64; 2],
    makespan_ms: [u64; 2],
    widest: &'static str,
}

impl Serialize for RunResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Run { model, metrics, .. } = &self.run;
        let cell = |metric: Metric| Some((metric.column(), Number(metrics.overall.value(metric)?)));
        let own = Json {
            seed: model.seed,
            overall: super::figures(&metrics.overall),
            busy_ms: self.run.times().busy,
            causes_ms: super::causes(&self.run.counted_causes().into_iter().sum()),
            pools: metrics.pools.iter().map(|(name, figures)| (name.as_str(), super::figures(figures))).collect(),
            conf: model.conf.entries().collect(),
            not_in_spark: modes_not_in_spark(model),
            expectations: super::expectations(&self.expectations),
            log: self.origin.replay.as_ref(),
            range: self.range.map(|range| RangeJson {
                busy_ms: range.busy,
                makespan_ms: range.makespan,
                widest: range.widest.name(),
            }),
            application: Ordered(Metric::OF_APPLICATION.into_iter().filter_map(cell).collect()),
            queries: super::queries::queries(&self.run),
        };
        own.serialize(serializer)
    }
}
