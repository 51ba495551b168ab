//! The properties that are taken from a log, and settings laid over them.

use stagesim_model::{ALLOCATION_FILE, Change, Conf, FAIR, FIFO, Key, PolicyInfo};

pub(crate) const MASTER: &str = "spark.master";

/// Whether inference reads this property of the application.
pub(crate) fn is_needed_property(name: &str) -> bool {
    Key::named(name).is_some() || [MASTER, ALLOCATION_FILE].contains(&name)
}

/// Whether the value could be used.
pub(crate) fn set(conf: &mut Conf, key: Key, value: impl ToString) -> bool {
    let policies =
        [FIFO, FAIR].map(|name| PolicyInfo { name: name.into(), parameters: Vec::new(), ignores_pools: name == FIFO });
    conf.set(key.name(), &value.to_string(), &policies).is_ok()
}

/// The settings as the changes leave them. A bad value is passed over here, and reported when the change is made.
pub(crate) fn conf_with(conf: &Conf, changes: &[Change]) -> Conf {
    let mut conf = conf.clone();
    for (key, value) in settings(changes) {
        set(&mut conf, key, value);
    }
    conf
}

pub(crate) fn settings(changes: &[Change]) -> impl Iterator<Item = (Key, &str)> {
    changes.iter().filter_map(|change| match change {
        Change::Conf { key, value } => Some((Key::named(key)?, value.as_str())),
        _ => None,
    })
}
