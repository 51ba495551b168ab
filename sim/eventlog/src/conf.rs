//! The properties that are taken from a log.

use stagesim_model::{ALLOCATION_FILE, Key};
pub(crate) use stagesim_spec::log::conf::set;

pub(crate) const MASTER: &str = "spark.master";

/// Whether inference reads this property of the application.
pub(crate) fn is_needed_property(name: &str) -> bool {
    Key::named(name).or(Key::named_for_sharing(name)).is_some()
        || [MASTER, ALLOCATION_FILE].contains(&name)
        || crate::usage::is_needed_property(name)
}
