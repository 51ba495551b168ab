//! The key table as a JSON Schema, for editors. `schemars` describes the types that have serde's derives.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use stagesim_model::Key;

use super::keys;
use crate::document::{Section, Shape};

/// The JSON Schema (draft 7) of a scenario. It describes the TOML form too.
pub fn json_schema() -> String {
    schema_of(&keys::SCENARIO, "stagesim scenario", Key::ALL)
}

/// The same for a shared scenario.
pub fn shared_json_schema() -> String {
    schema_of(&super::shared::keys::SHARED, "stagesim shared scenario", &[Key::ALL, Key::SHARING].concat())
}

fn schema_of(root: &Section, title: &str, spark_keys: &[Key]) -> String {
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut schema = object(root, &mut generator);
    let known = spark_keys.iter().map(|key| (key.name().into(), json!({ "description": key.info().meaning })));
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!(title);
    schema["definitions"] = generator.take_definitions(true).into();
    schema["definitions"]["settings"] = json!({ "type": "object", "properties": known.collect::<Map<_, _>>() });
    format!("{schema:#}\n")
}

fn object(section: &Section, generator: &mut SchemaGenerator) -> Value {
    // In draft 7 a reference hides whatever stands beside it, hence `allOf`.
    let properties = (section.fields.iter()).map(|field| {
        (field.key, json!({ "description": field.meaning, "allOf": [describe(&field.shape, generator)] }))
    });
    let properties: Value = properties.collect();
    let required: Vec<_> = section.fields.iter().filter(|field| field.required).map(|field| field.key).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": section.open })
}

fn describe(shape: &Shape, generator: &mut SchemaGenerator) -> Value {
    let mut any_of = |shapes: &[Shape]| json!({ "anyOf": shapes.iter().map(|shape| describe(shape, generator)).collect::<Vec<_>>() });
    match *shape {
        Shape::Text => json!({ "type": ["string", "integer"] }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Count | Shape::Whole(..) => json!({ "type": ["integer", "string"], "minimum": 0 }),
        Shape::Number(..) | Shape::Share | Shape::Time | Shape::Size | Shape::Unit { .. } | Shape::Amount => {
            json!({ "type": ["number", "string"], "minimum": 0 })
        }
        Shape::Word(words) => json!({ "enum": words }),
        Shape::List(item) => json!({ "type": "array", "items": describe(item, generator) }),
        Shape::Several(item) => any_of(&[Shape::List(item), *item]),
        Shape::Drawn(item) => any_of(&[Shape::Several(item), Shape::Table(&keys::DISTRIBUTION)]),
        Shape::Either(shapes) => any_of(shapes),
        Shape::Levels(_) => describe(&Shape::Table(&keys::LEVELS), generator),
        Shape::Settings => json!({ "$ref": "#/definitions/settings" }),
        Shape::Derived(schema) => schema(generator).into(),
        Shape::Table(section) => {
            let definition = object(section, generator);
            generator.definitions_mut().insert(section.id.into(), definition);
            json!({ "$ref": format!("#/definitions/{}", section.id) })
        }
    }
}
