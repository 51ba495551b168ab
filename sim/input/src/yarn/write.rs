//! Writes queue settings into a `capacity-scheduler.xml`. The rest of the file, such as its access lists, stays as it is.

use roxmltree::{Document, ParsingOptions};
use stagesim_model::shared::{Queue, QueueSize, Yarn};
use stagesim_model::text::markup;
use stagesim_model::{Problem, units};
use stagesim_spec::shared::QueueSetting;

use super::{CAPACITY, YarnFiles};
use crate::xml;

/// A name and a value.
type Property = (String, String);

impl YarnFiles {
    /// Queues under the root, from `prod=70,adhoc=30`. They count cores as well as memory, and have Hadoop's other defaults.
    pub fn of_capacities(list: &str) -> Result<Self, Problem> {
        let (mut names, mut sum, mut properties) = (Vec::new(), 0.0, Vec::new());
        for item in list.split(',').map(str::trim) {
            let is_name =
                |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            let Some((name, percent)) = item.split_once('=').filter(|(name, _)| is_name(name) && !names.contains(name))
            else {
                let fix = "name each queue once, as in prod=70,adhoc=30; nested queues need --capacity-scheduler";
                return Err(Problem::new(format!("`{item}` is no new queue with a capacity"), fix));
            };
            let percent = units::number_in(percent.trim_end_matches('%'), 0.0, 100.0)?;
            properties.push((format!("{CAPACITY}root.{name}.capacity"), percent.to_string()));
            names.push(name);
            sum += percent;
        }
        if (sum - 100.0_f64).abs() > 0.01 {
            return Err(Problem::new(
                format!("the capacities add up to {}%", (sum * 100.0).round() / 100.0),
                "make them add up to 100",
            ));
        }
        let calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
        let first = [
            (format!("{CAPACITY}resource-calculator"), calculator.into()),
            (format!("{CAPACITY}root.queues"), names.join(",")),
        ];
        let text = format!(
            "<?xml version=\"1.0\"?>\n<configuration>\n{}</configuration>\n",
            elements(first.into_iter().chain(properties))
        );
        Self::from_bytes("--capacities", text.as_bytes())
            .map_err(|faults| Problem::new(faults.messages().join("; "), "rename the queue"))
    }
}

/// The `<property>` elements that turn the queues of `from` into those of `to`.
pub fn changed_properties(from: &Yarn, to: &Yarn) -> String {
    elements(differences(from, to).unwrap_or_default())
}

/// `file` with the settings of `to`. `None` unless reading it back gives them, as when `to` has queues that it lacks.
pub fn edited_scheduler_file(file: &str, to: &Yarn) -> Option<String> {
    let missing = |text: &str| differences(&YarnFiles::from_bytes("", text.as_bytes()).ok()?.yarn, to);
    let edited = with_properties(file.trim_start(), missing(file)?)?;
    missing(&edited)?.is_empty().then_some(edited)
}

/// Of the keys that a [`QueueSetting`] can change.
fn differences(from: &Yarn, to: &Yarn) -> Option<Vec<Property>> {
    let mut properties = Vec::new();
    for (id, queue) in to.queues.entries().skip(1) {
        let path = to.path(id);
        let earlier = settings(&from.queues[from.find(&path)?]);
        let changed = settings(queue).into_iter().filter(|setting| !earlier.contains(setting));
        properties.extend(changed.map(|setting| (format!("{CAPACITY}{path}.{}", setting.key()), setting.value())));
    }
    Some(properties)
}

fn settings(queue: &Queue) -> Vec<QueueSetting> {
    let capacity = match queue.capacity {
        QueueSize::Percent(percent) => Some(QueueSetting::Capacity(percent)),
        QueueSize::Weight(weight) => Some(QueueSetting::Weight(weight)),
        QueueSize::Absolute(_) => None,
    };
    let maximum = if let QueueSize::Percent(percent) = queue.maximum {
        Some(QueueSetting::MaximumCapacity(percent))
    } else {
        None
    };
    let others = [
        QueueSetting::UserLimitFactor(queue.user_limit_factor),
        QueueSetting::MinimumUserLimitPercent(queue.minimum_user_limit_percent),
        QueueSetting::ApplicationMasterShare(queue.application_master_share),
        QueueSetting::Ordering(queue.ordering),
    ];
    capacity.into_iter().chain(maximum).chain(others).collect()
}

fn elements(properties: impl IntoIterator<Item = Property>) -> String {
    let element = |(name, value): Property| {
        format!(
            "  <property>\n    <name>{}</name>\n    <value>{}</value>\n  </property>\n",
            markup(&name),
            markup(&value)
        )
    };
    properties.into_iter().map(element).collect()
}

/// A value is replaced where it stands. A new property goes to the end, where it beats any earlier one.
fn with_properties(text: &str, properties: Vec<Property>) -> Option<String> {
    let document = Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..<_>::default() }).ok()?;
    let root = document.root_element();
    let end = text[..root.range().end].rfind("</")?;
    let (mut edits, mut added) = (Vec::new(), Vec::new());
    for (name, value) in properties {
        let child = |node: roxmltree::Node<'_, '_>, tag| {
            node.children().rfind(|child| child.has_tag_name(tag)).map(|child| (xml::text_of(child), child.range()))
        };
        let property = root.children().rfind(|node| child(*node, "name").is_some_and(|(own, _)| own.trim() == name));
        match property.and_then(|property| child(property, "value")) {
            Some((_, range)) => edits.push((range, format!("<value>{}</value>", markup(&value)))),
            None => added.push((name, value)),
        }
    }
    edits.push((end..end, elements(added)));
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut edited = text.to_owned();
    edits.into_iter().for_each(|(range, new)| edited.replace_range(range, &new));
    Some(edited)
}

#[cfg(test)]
mod tests {
    use stagesim_model::shared::QueueId;

    use super::*;

    #[test]
    fn only_the_changed_values_of_a_file_are_touched() {
        let YarnFiles { mut yarn, scheduler_file, .. } = YarnFiles::of_capacities("prod=70,adhoc=30").unwrap();
        let acl = "<!-- ours -->\n<property><name>yarn.scheduler.capacity.root.prod.acl_submit_applications</name><value>etl</value></property>";
        let file = scheduler_file.unwrap().replace("<configuration>", &format!("<configuration>{acl}"));
        yarn.queues[QueueId(1)].capacity = QueueSize::Percent(62.5);
        yarn.queues[QueueId(2)].capacity = QueueSize::Percent(37.5);
        yarn.queues[QueueId(2)].user_limit_factor = Some(2.0);

        let added = elements([(format!("{CAPACITY}root.adhoc.user-limit-factor"), "2".into())]);
        let expected =
            file.replace(">70<", ">62.5<").replace(">30<", ">37.5<").replace("</conf", &format!("{added}</conf"));
        assert_eq!(edited_scheduler_file(&file, &yarn), Some(expected));
        assert_eq!(edited_scheduler_file(&file, &Yarn::default()), None);
    }
}
