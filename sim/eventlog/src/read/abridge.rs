//! Cuts the accumulators out of a task's end: they are most of a log's text, and none is used.
//!
//! Without it, `run` takes 35 to 50% more user time on an uncompressed log.

use memchr::memmem::Finder;

pub(super) struct Abridger {
    accumulables: Finder<'static>,
    event: Finder<'static>,
    metrics: Finder<'static>,
}

impl Default for Abridger {
    fn default() -> Self {
        // A key with its quotes cannot occur inside a JSON string, where quotes are escaped.
        let [accumulables, event, metrics] =
            [r#","Accumulables":["#, r#"{"Event":"#, r#","Task Metrics":{"#].map(Finder::new);
        Self { accumulables, event, metrics }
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
        Some([start, b"}", &rest[self.metrics.find(rest).filter(|_| is_as_spark_writes)?..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = r#"{"Event":"SparkListenerTaskEnd","Stage ID":1,"Task Info":{"Killed":false"#;
    const BULK: &str =
        r#","Accumulables":[{"Name":",\"Task Metrics\":{"}]},"Task Executor Metrics":{"JVMHeapMemory":0}"#;
    const METRICS: &str = r#","Task Metrics":{"Executor Run Time":5}}"#;

    #[test]
    fn only_one_event_in_sparks_own_order_is_cut() {
        let cut = |line: String| Abridger::default().task_end(line.as_bytes());
        assert_eq!(cut(format!("{START}{BULK}{METRICS}")), Some(format!("{START}}}{METRICS}").into()));
        assert_eq!(cut(format!(r#"{START},"Index":0,"Accumulables":[],"Host":"h"}}{METRICS}"#)), None);
        assert_eq!(cut(format!("{START}{BULK}{START}{BULK}{METRICS}")), None);
    }
}
