//! Cuts a task's end down to what is used: its accumulators and metrics are most of a log's text.
//!
//! Searching past them is several times faster than parsing past them. A key with its quotes cannot occur inside a JSON
//! string, where quotes are escaped.

use memchr::memmem::Finder;

/// The metrics that are used, in Spark's order: what goes before each, and its key.
const METRICS: [(&str, &str); 4] = [
    (r#","Task Metrics":{"#, r#""Executor Run Time":"#),
    (r#","Shuffle Read Metrics":{"#, r#""Total Records Read":"#),
    (r#"},"Shuffle Write Metrics":{"#, r#""Shuffle Bytes Written":"#),
    (r#"},"Input Metrics":{"#, r#""Records Read":"#),
];

pub(super) struct Abridger {
    accumulables: Finder<'static>,
    event: Finder<'static>,
    metrics: Finder<'static>,
    keys: [Finder<'static>; METRICS.len()],
}

impl Default for Abridger {
    fn default() -> Self {
        Self {
            accumulables: Finder::new(r#","Accumulables":["#),
            event: Finder::new(r#"{"Event":"#),
            metrics: Finder::new(METRICS[0].0),
            keys: METRICS.map(|(_, key)| Finder::new(key)),
        }
    }
}

impl Abridger {
    /// `None` unless the line is one whole event, laid out as Spark does it, with the accumulators last in `Task Info`.
    pub(super) fn task_end(&self, line: &[u8]) -> Option<Vec<u8>> {
        const LAST_FIELDS: [&[u8]; 2] = [br#""Killed":false"#, br#""Failed":false"#];
        let (start, rest) = line.split_at(self.accumulables.find(line)?);
        let is_as_spark_writes = start.starts_with(br#"{"Event":"SparkListenerTaskEnd","Stage ID":"#)
            && LAST_FIELDS.iter().any(|field| start.ends_with(field))
            && self.event.find(rest).is_none();
        let metrics = &rest[self.metrics.find(rest).filter(|_| is_as_spark_writes)?..];
        Some(self.with_used_metrics(start, metrics).unwrap_or_else(|| [start, b"}", metrics].concat()))
    }

    /// `None` if one is missing, as in an old Spark's log.
    fn with_used_metrics(&self, start: &[u8], mut metrics: &[u8]) -> Option<Vec<u8>> {
        let mut text = Vec::with_capacity(2 * start.len());
        text.extend_from_slice(start);
        text.push(b'}');
        for ((before, key), finder) in METRICS.iter().zip(&self.keys) {
            metrics = &metrics[finder.find(metrics)?..];
            let end = key.len() + memchr::memchr2(b',', b'}', &metrics[key.len()..])?;
            text.extend_from_slice(before.as_bytes());
            text.extend_from_slice(metrics.split_off(..end)?);
        }
        text.extend_from_slice(b"}}}");
        metrics.ends_with(b"]}}").then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = r#"{"Event":"SparkListenerTaskEnd","Stage ID":1,"Task Info":{"Killed":false"#;
    const BULK: &str =
        r#","Accumulables":[{"Name":",\"Task Metrics\":{"}]},"Task Executor Metrics":{"JVMHeapMemory":0}"#;
    const FEW: &str = r#","Task Metrics":{"Executor Run Time":5}}"#;
    const ALL: &str = concat!(
        r#","Task Metrics":{"Executor Deserialize Time":1,"Executor Run Time":2,"Result Size":3,"#,
        r#""Shuffle Read Metrics":{"Local Bytes Read":4,"Total Records Read":5,"Push Based Shuffle":{"Other":6}},"#,
        r#""Shuffle Write Metrics":{"Shuffle Bytes Written":7,"Shuffle Write Time":8},"#,
        r#""Input Metrics":{"Bytes Read":9,"Records Read":10},"Updated Blocks":[]}}"#,
    );

    fn abridged(line: String) -> Option<String> {
        Abridger::default().task_end(line.as_bytes()).map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn only_what_is_used_stays() {
        let used = concat!(
            r#"},"Task Metrics":{"Executor Run Time":2,"Shuffle Read Metrics":{"Total Records Read":5},"#,
            r#""Shuffle Write Metrics":{"Shuffle Bytes Written":7},"Input Metrics":{"Records Read":10}}}"#,
        );
        assert_eq!(abridged(format!("{START}{BULK}{ALL}")), Some(format!("{START}{used}")));
    }

    #[test]
    fn metrics_that_are_fewer_or_cut_short_stay_as_they_are() {
        for metrics in [FEW, &ALL[..ALL.len() - 1]] {
            assert_eq!(abridged(format!("{START}{BULK}{metrics}")), Some(format!("{START}}}{metrics}")));
        }
    }

    #[test]
    fn another_order_of_keys_and_two_events_on_one_line_are_left_alone() {
        assert_eq!(abridged(format!(r#"{START},"Index":0,"Accumulables":[],"Host":"h"}}{FEW}"#)), None);
        assert_eq!(abridged(format!("{START}{BULK}{START}{BULK}{ALL}")), None);
    }
}
