//! Settings laid over a log's own.

use stagesim_model::{Change, Conf, FAIR, FIFO, Key, PolicyInfo};

/// Whether the value could be used. A key that the release lacks stays as it is.
pub fn set(conf: &mut Conf, key: Key, value: impl ToString) -> bool {
    set_named(conf, conf.name_of(key).unwrap_or(key.name()), &value.to_string())
}

pub fn set_named(conf: &mut Conf, name: &str, value: &str) -> bool {
    let policies =
        [FIFO, FAIR].map(|name| PolicyInfo { name: name.into(), parameters: Vec::new(), ignores_pools: name == FIFO });
    conf.set(name, value, &policies).is_ok()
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
