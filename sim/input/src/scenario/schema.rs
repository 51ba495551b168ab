//! The key table as a JSON Schema, for editors.

use serde_json::{Map, Value, json};
use stagesim_model::Key;

use super::keys;
use crate::document::{Section, Shape};

/// The JSON Schema (draft 7) of a scenario. It describes the TOML form too.
pub fn json_schema() -> String {
    let mut definitions = Map::new();
    let mut schema = object(&keys::SCENARIO, &mut definitions);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("stagesim scenario");
    schema["definitions"] = Value::Object(definitions);
    format!("{schema:#}\n")
}

fn object(section: &Section, definitions: &mut Map<String, Value>) -> Value {
    let mut properties = Map::new();
    for field in section.fields {
        let mut property = json!({ "description": field.meaning });
        // In draft 7 a reference hides whatever stands beside it.
        property["allOf"] = json!([describe(&field.shape, definitions)]);
        properties.insert(field.key.into(), property);
    }
    let required: Vec<_> = section.fields.iter().filter(|field| field.required).map(|field| field.key).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": section.open })
}

fn describe(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        Shape::Text => json!({ "type": ["string", "integer"] }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Count => json!({ "type": ["integer", "string"], "minimum": 0 }),
        Shape::Number | Shape::Amount => json!({ "type": ["number", "string"], "minimum": 0 }),
        Shape::Word(words) => json!({ "enum": words }),
        Shape::List(item) => json!({ "type": "array", "items": describe(item, definitions) }),
        Shape::Several(item) => {
            json!({ "anyOf": [describe(&Shape::List(item), definitions), describe(item, definitions)] })
        }
        Shape::Either(shapes) => {
            json!({ "anyOf": shapes.iter().map(|shape| describe(shape, definitions)).collect::<Vec<_>>() })
        }
        Shape::Settings => reference("settings", definitions, |_| {
            let known = Key::ALL.iter().map(|key| (key.name().into(), json!({ "description": key.info().meaning })));
            json!({ "type": "object", "properties": known.collect::<Map<_, _>>() })
        }),
        Shape::Table(section) => reference(section.id, definitions, |definitions| object(section, definitions)),
    }
}

fn reference(
    id: &str,
    definitions: &mut Map<String, Value>,
    define: impl FnOnce(&mut Map<String, Value>) -> Value,
) -> Value {
    if !definitions.contains_key(id) {
        let definition = define(definitions);
        definitions.insert(id.into(), definition);
    }
    json!({ "$ref": format!("#/definitions/{id}") })
}
