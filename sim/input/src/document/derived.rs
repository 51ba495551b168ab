//! Any type with serde's derives, read from a value. It takes no code for each field, and mistakes have their lines.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use stagesim_model::Problem;

use super::{Node, Value};
use crate::diagnostics::Severity;

/// TOML has no null, so this stands for an item that a list lacks.
pub(crate) const TOML_NULL: &str = "nan";

impl Value<'_> {
    /// Notes every unknown key and bad value up to the first mistake that the type cannot get past, such as a missing key.
    pub(crate) fn derived<T: DeserializeOwned>(self) -> Option<T> {
        let errors = self.document.error_count();
        self.claim(T::deserialize(self)).ok().filter(|_| self.document.error_count() == errors)
    }

    /// Notes a mistake here, unless a value further in has done so.
    fn claim<T>(self, result: Result<T, Mistake>) -> Result<T, Mistake> {
        result.map_err(|Mistake(problem)| Mistake(problem.and_then(|problem| self.accept(Err(*problem)))))
    }

    /// The entries whose keys are among `fields`. With no fields, all of them.
    fn visit_entries<'de, V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        let entries = self.entries().ok_or(Mistake(None))?.filter_map(|(key, value)| {
            let name = key.spelling().unwrap_or_default();
            if fields.is_empty() || fields.contains(&&*name) {
                return Some((key, value));
            }
            key.note(Severity::Error, || Problem::unknown("key", &name, fields.iter().copied()));
            None
        });
        self.claim(visitor.visit_map(MapDeserializer::new(entries)))
    }
}

/// Empty once it has been noted.
#[derive(Debug)]
pub(crate) struct Mistake(Option<Box<Problem>>);

impl de::Error for Mistake {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self(Some(Problem::new(cause.to_string(), "`stagesim schema` says what belongs here").into()))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|problem| problem.fmt(formatter))
    }
}

impl std::error::Error for Mistake {}

impl IntoDeserializer<'_, Mistake> for Value<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A bad value is noted, and then read as the default so that the reading goes on.
macro_rules! scalars {
    ($($($method:ident)+ => $visit:ident($read:expr);)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
            let read = $read(self);
            let is_noted = read.is_none();
            self.claim(visitor.$visit(read.unwrap_or_default()).map_err(|Mistake(new)| Mistake(new.filter(|_| !is_noted))))
        }
    )+)*};
}

impl<'de> Deserializer<'de> for Value<'_> {
    type Error = Mistake;

    scalars! {
        deserialize_bool => visit_bool(Value::flag);
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => visit_u64(Value::large_whole);
        deserialize_f32 deserialize_f64 => visit_f64(|value: Self| value.number(f64::MIN, f64::MAX));
        deserialize_char deserialize_str deserialize_string deserialize_identifier => visit_string(Value::string);
    }

    serde::forward_to_deserialize_any!(i8 i16 i32 i64 bytes byte_buf unit unit_struct tuple tuple_struct map ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let text = self.spelling().unwrap_or_default();
        match self.node() {
            Node::Null => self.claim(visitor.visit_unit()),
            Node::Flag(_) => self.deserialize_bool(visitor),
            Node::List { .. } => self.deserialize_seq(visitor),
            Node::Table { .. } => self.visit_entries(&[], visitor),
            _ if !self.is_number() => self.deserialize_string(visitor),
            _ if let Ok(number) = text.parse() => self.claim(visitor.visit_u64(number)),
            _ if let Ok(number) = text.parse() => self.claim(visitor.visit_i64(number)),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let is_null = match self.node() {
            Node::Stored { is_number: true, .. } => self.spelling().is_some_and(|text| text == TOML_NULL),
            _ => self.is_null(),
        };
        if is_null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.claim(SeqDeserializer::new(self.list().ok_or(Mistake(None))?).deserialize_any(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        self.visit_entries(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        self.claim(match self.spelling() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => {
                let entries = MapDeserializer::new(self.entries().ok_or(Mistake(None))?);
                visitor.visit_enum(MapAccessDeserializer::new(entries))
            }
        })
    }
}
