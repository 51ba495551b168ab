//! The key table as Markdown, from which a test keeps the docs page current.

use super::keys::{Fallback, Key, Kind, NOT_MODELLED};

/// The keys whose meaning the page spells out, because knowing Spark is not enough to guess it.
const EXPLAINED: &[Key] = &[
    Key::ExecutorCores,
    Key::ExecutorInstances,
    Key::MaxCores,
    Key::Master,
    Key::ExecutorMemory,
    Key::ShufflePartitions,
    Key::DefaultParallelism,
    Key::Adaptive,
    Key::MaxPartitionBytes,
];

impl Key {
    /// The generated part of `docs/spark-keys.md`.
    pub fn manual() -> String {
        let explained: String =
            EXPLAINED.iter().map(|key| format!("- `{}`: {}\n", key.name(), key.info().meaning)).collect();
        [
            format!("## Modelled\n\n{}", defaults(Self::ALL)),
            format!("A few keys have a narrower meaning here. An override is a value from `--conf` or a properties file.\n\n{explained}"),
            format!("## On a shared cluster\n\nOnly `share` reads these.\n\n{}", defaults(Self::SHARING)),
            format!("## Former names\n\nIf a release reads both names, today's wins.\n\n{}", former_names()),
            format!("## Not modelled\n\nThese keys affect scheduling in Spark, but not here.\n\n{}", not_modelled()),
        ]
        .join("\n")
    }
}

fn defaults(keys: &[Key]) -> String {
    let rows = keys.iter().map(|key| {
        let info = key.info();
        let mut default = match info.default {
            Fallback::Is(text) => text.to_owned(),
            Fallback::SameAs(other) => other.name().into(),
            Fallback::Unset => "unset".into(),
        };
        for (version, older) in info.history.older_defaults.into_iter().flatten().rev() {
            default += &format!(", {older} before {version}");
        }
        let in_seconds = matches!(info.kind, Kind::Time { bare_unit, .. } if bare_unit > 1.0);
        let name = format!("{}{}", info.name, if in_seconds { "*" } else { "" });
        [name, info.history.since.map_or(String::new(), |version| version.to_string()), default]
    });
    columns(["Key", "Since", "Default"], rows)
}

fn former_names() -> String {
    let rows = Key::ALL.iter().chain(Key::SHARING).filter_map(|key| {
        let former = key.info().history.former?;
        let until = former.dropped.map_or(String::new(), |version| format!(", before {version}"));
        Some([former.name.into(), format!("{}{until}", former.since), key.name().into()])
    });
    columns(["Former name", "Since", "Today"], rows)
}

fn not_modelled() -> String {
    let items = NOT_MODELLED.chunk_by(|one, next| one.1 == next.1).map(|group| {
        let names = group.iter().map(|(name, _)| format!("`{name}{}`", if name.ends_with('.') { "*" } else { "" }));
        format!("- {}: {}.\n", names.collect::<Vec<_>>().join(", "), group[0].1)
    });
    items.collect()
}

/// A block of aligned text, which reads like a `spark-defaults.conf`.
fn columns(header: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows: Vec<_> = [header.map(String::from)].into_iter().chain(rows).collect();
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let lines: String = rows.iter().map(|[a, b, c]| format!("{a:first$}  {b:second$}  {c}\n")).collect();
    format!("```text\n{lines}```\n")
}
