//! A spec as a scenario in explicit form. Defaults are left out, and reading it back gives the same answers.

mod cluster;
mod layout;
mod question;
mod workload;

use layout::{Layout, Syntax};
use serde_json::{Value, json};
use stagesim_model::{OfferOrder, Problem, SparkVersion};
use stagesim_spec::Spec;

use crate::FORMAT_VERSION;
use crate::limits::FILE_BYTES;
use crate::scenario::{Fields, Record};

/// The spec as explicit JSON, with the draws of its own seed. It fails if the text would be too large to read back.
pub fn write_json(spec: &Spec) -> Result<String, Problem> {
    write(spec, Syntax::Json)
}

/// As [`write_json`], in TOML.
pub fn write_toml(spec: &Spec) -> Result<String, Problem> {
    let text = write(spec, Syntax::Toml)?;
    crate::document::check_toml_size(&text).map(|()| text).map_err(|error| error.problem)
}

fn write(spec: &Spec, syntax: Syntax) -> Result<String, Problem> {
    let (model, mut out) = (&spec.model, Layout::new(syntax));
    let release = unless(model.conf.version().to_string(), SparkVersion::SIMULATED.to_string());
    out.lines(&fields([
        ("version", json!(FORMAT_VERSION)),
        ("spark_version", release),
        ("seed", unless(model.seed, 0)),
    ]));
    out.lines(&question::top(&spec.question));
    let conf = model.conf.entries().chain(model.conf.sharing_entries());
    out.table("conf", &conf.map(|(key, value)| (key.into(), value.into())).collect());
    let order = (model.offer_order == OfferOrder::Fixed).then_some("fixed");
    out.table("model", &record([("offer_order", json!(order))], &model.costs));
    cluster::write(spec, &mut out)?;
    out.tables("pools", &mut model.pools.iter().map(cluster::pool));
    workload::write(model, &mut out);
    question::write(&spec.question, &mut out);
    out.nested("log", json!(spec.log));
    let text = out.finish();
    if text.len() > FILE_BYTES {
        let cause = format!("the scenario would be past the limit on file size, {} MiB", FILE_BYTES >> 20);
        return Err(Problem::new(cause, "give the input itself to `run`, `compare` and `tune`"));
    }
    Ok(text)
}

/// Those that are null are not written.
fn fields<const N: usize>(entries: [(&'static str, Value); N]) -> Fields {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// The keys that refer to other entries, then those that the key table maps to fields.
fn record<const N: usize>(references: [(&'static str, Value); N], record: &impl Record) -> Fields {
    fields(references).into_iter().chain(record.fields()).collect()
}

fn unless<T: PartialEq + Into<Value>>(value: T, default: T) -> Value {
    if value == default { Value::Null } else { value.into() }
}
