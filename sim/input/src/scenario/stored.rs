//! How the model's fields are read and written, by their type and by their shape in the key table.

use std::borrow::Cow;

use serde_json::{Value as Json, json};
use stagesim_model::{ByLevel, Cpus, PerPartition};

use super::amounts::check_length;
use super::keys;
use crate::document::{Shape, Table, Value};

/// The keys of a table with their values, in the order of writing.
pub(crate) type Fields = Vec<(Cow<'static, str>, Json)>;

/// A part of the model that has a section in the key table.
pub(crate) trait Record {
    /// With the fields that the key table maps, and the rest blank. Its lists must have `partitions` entries.
    fn from_table(table: &Table<'_>, partitions: u32) -> Self;
    /// The fields that the key table maps, without those that are blank.
    fn fields(&self) -> Fields;
}

pub(crate) trait Stored: Sized {
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self>;
    fn write(&self, shape: &Shape) -> Json;
}

impl Table<'_> {
    /// The value of a key that is no field of the model, read as the key table says.
    pub(super) fn stored<T: Stored>(&self, key: &str) -> Option<T> {
        T::read(self.get(key)?, self.shape(key), 0)
    }
}

/// Reads and writes these types by their serde derives.
macro_rules! derived {
    ($($stored:ty),*) => {$(
        impl Stored for $stored {
            fn read(value: Value<'_>, _: &Shape, _: u32) -> Option<Self> {
                value.derived()
            }

            fn write(&self, _: &Shape) -> Json {
                json!(self)
            }
        }
    )*};
}

derived!(bool, String, stagesim_model::StorageLevel);

impl Stored for u64 {
    fn read(value: Value<'_>, shape: &Shape, _: u32) -> Option<Self> {
        match shape {
            Shape::Time => value.duration(),
            Shape::Size => value.bytes(),
            Shape::Unit { kind, parse, .. } => value.parsed(kind, parse),
            _ => value.large_whole(),
        }
    }

    fn write(&self, shape: &Shape) -> Json {
        if let Shape::Unit { suffix, .. } = shape { format!("{self}{suffix}").into() } else { (*self).into() }
    }
}

impl Stored for u32 {
    fn read(value: Value<'_>, shape: &Shape, _: u32) -> Option<Self> {
        if let Shape::Whole(least, most) = *shape { value.whole(least, most) } else { value.whole(0, u32::MAX) }
    }

    fn write(&self, _: &Shape) -> Json {
        (*self).into()
    }
}

impl Stored for f64 {
    fn read(value: Value<'_>, shape: &Shape, _: u32) -> Option<Self> {
        if let Shape::Number(least, most) = *shape { value.number(least, most) } else { value.share() }
    }

    fn write(&self, _: &Shape) -> Json {
        (*self).into()
    }
}

impl Stored for Cpus {
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self> {
        f64::read(value, shape, partitions).map(Self::new)
    }

    fn write(&self, _: &Shape) -> Json {
        if self.0.is_multiple_of(Self::ONE.0) { self.rounded_up().into() } else { self.amount().into() }
    }
}

impl<T: Stored> Stored for Option<T> {
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self> {
        T::read(value, shape, partitions).map(Some)
    }

    fn write(&self, shape: &Shape) -> Json {
        self.as_ref().map_or(Json::Null, |value| value.write(shape))
    }
}

impl<T: Stored + Default> Stored for PerPartition<T> {
    /// A distribution is left to the RDD's reader.
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self> {
        let read = |item| T::read(item, shape.item(), 0);
        if value.is_table() && matches!(shape, Shape::Drawn(_)) {
            None
        } else if value.is_list() {
            let amounts: Box<[T]> = value.one_or_many().map(|item| read(item).unwrap_or_default()).collect();
            check_length(value, amounts.len(), partitions).map(|()| Self::Each(amounts.into()))
        } else {
            read(value).map(Self::Same)
        }
    }

    fn write(&self, shape: &Shape) -> Json {
        match self {
            Self::Same(amount) => amount.write(shape.item()),
            Self::Each(amounts) => amounts.iter().map(|amount| amount.write(shape.item())).collect(),
        }
    }
}

impl<T: Stored + Default + PartialEq> Stored for ByLevel<T> {
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self> {
        let table = value.table(&keys::LEVELS)?;
        let at = |key| table.read(key, |value| T::read(value, shape.item(), partitions)).unwrap_or_default();
        let [process_local, node_local, rack_local, any] = ["process_local", "node_local", "rack_local", "any"].map(at);
        Some(Self { process_local, node_local, rack_local, any })
    }

    fn write(&self, shape: &Shape) -> Json {
        let levels = [&self.process_local, &self.node_local, &self.rack_local, &self.any];
        let given = keys::LEVELS.fields.iter().zip(levels).filter(|(_, value)| **value != T::default());
        given.map(|(field, value)| (field.key, value.write(shape.item()))).collect()
    }
}

impl<T: Stored> Stored for Box<T> {
    fn read(value: Value<'_>, shape: &Shape, partitions: u32) -> Option<Self> {
        T::read(value, shape, partitions).map(Box::new)
    }

    fn write(&self, shape: &Shape) -> Json {
        (**self).write(shape)
    }
}
