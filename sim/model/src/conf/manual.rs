//! The key table as Markdown, from which a test keeps the docs page current.

use super::keys::{Fallback, Key, Kind, NOT_MODELLED};

impl Key {
    pub fn modelled_table() -> String {
        Self::table("Key", Self::ALL)
    }

    pub fn sharing_table() -> String {
        Self::table("Key of a shared cluster", Self::SHARING)
    }

    fn table(heading: &str, keys: &[Self]) -> String {
        let rows = keys.iter().map(|key| {
            let info = key.info();
            let mut default = match info.default {
                Fallback::Is(text) => format!("`{text}`"),
                Fallback::SameAs(other) => format!("`{}`", other.name()),
                Fallback::Unset => "unset".into(),
            };
            for (version, older) in info.history.older_defaults.into_iter().flatten().rev() {
                default += &format!("; `{older}` before {version}");
            }
            let since = info.history.since.map_or(String::new(), |version| format!("{version} "));
            let in_seconds = matches!(info.kind, Kind::Time { bare_unit, .. } if bare_unit > 1.0);
            let unit = if in_seconds { " In whole seconds." } else { "" };
            format!("| `{}` | {since}| {default} | {}{unit} |\n", info.name, info.meaning)
        });
        rows.fold(format!("| {heading} | Since | Default | Meaning |\n|---|---|---|---|\n"), |table, row| table + &row)
    }

    pub fn former_names_table() -> String {
        let rows = Self::ALL.iter().chain(Self::SHARING).filter_map(|key| {
            let former = key.info().history.former?;
            let dropped = former.dropped.map_or(String::new(), |version| format!("{version} "));
            Some(format!("| `{}` | {} | {dropped}| `{}` |\n", former.name, former.since, key.name()))
        });
        rows.fold("| Former name | Since | Ignored since | Today |\n|---|---|---|---|\n".to_owned(), |table, row| {
            table + &row
        })
    }

    pub fn not_modelled_table() -> String {
        let rows = NOT_MODELLED.iter().map(|(name, reason)| {
            let star = if name.ends_with('.') { "*" } else { "" };
            format!("| `{name}{star}` | {reason} |\n")
        });
        rows.fold("| Key | Instead |\n|---|---|\n".to_owned(), |table, row| table + &row)
    }
}
