//! The JSON Schema and the manual stay in step with the reader.

use serde_json::{Value, json};
use stagesim_input::json_schema;

use crate::{EVERYTHING, try_read};

fn schema() -> Value {
    serde_json::from_str(&json_schema()).unwrap()
}

/// Spark's keys clash as plain TOML.
fn everything() -> Value {
    toml::from_str(&EVERYTHING.replace("spark.speculation = true", "")).unwrap()
}

/// Validation by the few keywords that the schema uses.
fn fits(value: &Value, rule: &Value, root: &Value) -> bool {
    let each = |list: &'_ Value| list.as_array().cloned().unwrap_or_else(|| vec![list.clone()]);
    rule.as_object().unwrap().iter().all(|(keyword, argument)| match (keyword.as_str(), value) {
        ("$ref", _) => fits(value, root.pointer(&argument.as_str().unwrap()[1..]).unwrap(), root),
        ("allOf", _) => each(argument).iter().all(|rule| fits(value, rule, root)),
        ("anyOf", _) => each(argument).iter().any(|rule| fits(value, rule, root)),
        ("enum", _) => each(argument).contains(value),
        ("type", _) => each(argument).iter().any(|kind| match kind.as_str().unwrap() {
            "string" => value.is_string(),
            "integer" => value.is_u64(),
            "number" => value.is_number(),
            "boolean" => value.is_boolean(),
            "array" => value.is_array(),
            _ => value.is_object(),
        }),
        ("items", Value::Array(items)) => items.iter().all(|item| fits(item, argument, root)),
        ("required", Value::Object(map)) => each(argument).iter().all(|key| map.contains_key(key.as_str().unwrap())),
        ("properties", Value::Object(map)) => map.iter().all(|(key, value)| {
            argument.get(key).map_or(rule["additionalProperties"] != false, |rule| fits(value, rule, root))
        }),
        _ => true,
    })
}

#[test]
fn the_schema_accepts_what_the_reader_does_and_refuses_a_slip() {
    let (schema, mut scenario) = (schema(), everything());
    let explicit = serde_json::from_str(&stagesim_input::write_json(crate::read(EVERYTHING).spec()).unwrap()).unwrap();
    assert!(fits(&scenario, &schema, &schema) && fits(&explicit, &schema, &schema));
    scenario["jobs"][3]["stages"][0]["cost"]["sigam"] = json!(1);
    assert!(!fits(&scenario, &schema, &schema));
}

#[test]
fn no_value_is_passed_over() {
    fn leaves(value: &Value, path: String) -> Vec<String> {
        match value {
            Value::Object(map) => map.iter().flat_map(|(key, value)| leaves(value, format!("{path}/{key}"))).collect(),
            Value::Array(items) => {
                items.iter().zip(0..).flat_map(|(item, at)| leaves(item, format!("{path}/{at}"))).collect()
            }
            _ => vec![path],
        }
    }
    let valid = everything();
    try_read(valid.to_string()).unwrap();
    for path in leaves(&valid, String::new()) {
        let mut scenario = valid.clone();
        *scenario.pointer_mut(&path).unwrap() = json!([[[]]]);
        assert!(try_read(scenario.to_string()).is_err(), "{path}");
    }
}

#[test]
fn the_shared_schema_accepts_what_its_reader_does_and_refuses_a_slip() {
    let schema: Value = serde_json::from_str(&stagesim_input::shared_json_schema()).unwrap();
    let mut scenario: Value = toml::from_str(crate::shared::EVERYTHING).unwrap();
    assert!(fits(&scenario, &schema, &schema));
    scenario["queues"][0]["capacty"] = json!(1);
    assert!(!fits(&scenario, &schema, &schema));
}

fn examples(page: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/../../docs/{page}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("toml")).map(String::from).collect()
}

#[test]
fn the_manual_s_scenarios_get_no_warning() {
    examples("scenarios").iter().for_each(|example| assert!(crate::read(example).warnings().is_empty()));
    for example in examples("cluster-managers") {
        assert!(crate::shared::try_read(&example).unwrap().warnings.is_empty());
    }
}
