//! Rules that put a log's jobs in pools, as their clients would by setting `spark.scheduler.pool`.

use std::fmt;
use std::sync::Arc;

use crate::{JobLabels, Problem, Recording};

const FORM: &str = "write POOL:FIELD=PATTERN, such as bi:user=dashboard or 'etl:description=INSERT *'";
const FIELDS: [&str; 5] = ["user", "group", "tag", "description", "property.KEY"];

/// The first rule that matches a job takes it. A job that none matches stays in its pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolRule {
    pub pool: String,
    pub field: RuleField,
    /// The text before, between and after the pattern's stars.
    pieces: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RuleField {
    User,
    Group,
    Tag,
    Description,
    Property(String),
}

impl PoolRule {
    pub const MOST: usize = 1_000;

    /// One that matches this value. A control character cannot be written in a rule, so a star stands for it.
    pub fn exactly(pool: String, field: RuleField, value: &str) -> Self {
        Self { pool, field, pieces: value.trim().split(char::is_control).map(String::from).collect() }
    }

    /// Whether a rule's pool can have it in its name, which clients must be able to paste into SQL and code.
    pub fn suits_a_name(c: char) -> bool {
        c.is_alphanumeric() || ['_', '-', '.'].contains(&c)
    }

    /// Reads rules between semicolons. `none` is no rule at all.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, Problem> {
        let mut is_escaped = false;
        let is_end = |c: char| {
            !std::mem::replace(&mut is_escaped, false) && {
                is_escaped = c == '\\';
                c == ';'
            }
        };
        let texts = text.split(is_end).map(str::trim).filter(|rule| !rule.is_empty() && *rule != "none");
        let rules = texts.map(Self::parse).collect::<Result<Vec<_>, _>>()?;
        Self::check_count(rules.len()).map(|()| rules)
    }

    pub fn check_count(rules: usize) -> Result<(), Problem> {
        if rules <= Self::MOST {
            return Ok(());
        }
        Err(Problem::new(format!("the rules are past the limit of {}", Self::MOST), "match several values with *"))
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let parts = text.split_once('=').and_then(|(start, pattern)| Some((start.split_once(':')?, pattern)));
        let Some(((pool, field), pattern)) = parts else {
            return Err(Problem::new(format!("`{text}` is no pool rule"), FORM));
        };
        let pool = pool.trim();
        if pool.is_empty() || !pool.chars().all(Self::suits_a_name) {
            let cause = format!("`{pool}` cannot be the pool of a rule");
            return Err(Problem::new(cause, format!("name it with letters, digits, _, - and ., and {FORM}")));
        }
        let field = match field.trim() {
            "user" => RuleField::User,
            "group" | "property.spark.jobGroup.id" => RuleField::Group,
            "tag" | "property.spark.job.tags" => RuleField::Tag,
            "description" => RuleField::Description,
            other => match other.strip_prefix("property.").filter(|key| !key.is_empty()) {
                Some(key) => RuleField::Property(key.into()),
                None => return Err(Problem::unknown("rule field", other, FIELDS)),
            },
        };
        let (mut pieces, mut piece, mut chars) = (Vec::new(), String::new(), pattern.trim().chars());
        while let Some(c) = chars.next() {
            match c {
                '*' => pieces.push(std::mem::take(&mut piece)),
                '\\' => piece.push(chars.next().unwrap_or(c)),
                _ => piece.push(c),
            }
        }
        pieces.push(piece);
        Ok(Self { pool: pool.into(), field, pieces })
    }

    /// As [`PoolRule::parse_list`] reads them.
    pub fn spell_list(rules: &[Self]) -> String {
        if rules.is_empty() { "none".into() } else { Vec::from_iter(rules.iter().map(Self::to_string)).join("; ") }
    }

    /// The part after the pool: `user=dashboard`.
    pub fn condition(&self) -> String {
        let field = match &self.field {
            RuleField::User => "user".into(),
            RuleField::Group => "group".into(),
            RuleField::Tag => "tag".into(),
            RuleField::Description => "description".into(),
            RuleField::Property(key) => format!("property.{key}"),
        };
        let escaped = |piece: &String| piece.replace('\\', r"\\").replace('*', r"\*").replace(';', r"\;");
        format!("{field}={}", Vec::from_iter(self.pieces.iter().map(escaped)).join("*"))
    }

    fn fits(&self, value: &str) -> bool {
        // SQL does not mind case.
        if self.field == RuleField::Description {
            let pieces = Vec::from_iter(self.pieces.iter().map(|piece| piece.to_lowercase()));
            return fits(&pieces, &value.trim().to_lowercase());
        }
        fits(&self.pieces, value.trim())
    }

    pub fn matches(&self, recording: &Recording, labels: &JobLabels) -> bool {
        self.field.values(recording, labels).any(|value| self.fits(value))
    }

    /// Whether any job has what the rule looks at, whatever its value.
    pub fn has_evidence(&self, recording: &Recording) -> bool {
        recording.jobs.iter().any(|job| self.field.values(recording, &job.labels).next().is_some())
    }
}

fn fits(pieces: &[String], value: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return pieces[0] == value };
    let inner = value.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    inner
        .and_then(|inner| middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece.as_str())?.1)))
        .is_some()
}

impl RuleField {
    fn values<'a>(&self, recording: &'a Recording, labels: &'a JobLabels) -> impl Iterator<Item = &'a Arc<str>> {
        let (one, more) = match self {
            Self::User => (labels.user.as_ref(), &[][..]),
            Self::Group => (labels.group.as_ref(), &[][..]),
            Self::Tag => (None, &labels.tags[..]),
            Self::Description => {
                let of_query = recording.root_query(labels).and_then(|at| recording.queries[at].any_description());
                (labels.property(JobLabels::DESCRIPTION), of_query.map_or(&[][..], std::slice::from_ref))
            }
            Self::Property(key) => (labels.property(key), &[][..]),
        };
        one.into_iter().chain(more)
    }
}

impl fmt::Display for PoolRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.pool, self.condition())
    }
}

impl Recording {
    /// For each job, the position of the rule that takes it.
    ///
    /// A query's jobs go together: its broadcasts inherit the pool of its thread, though not always its group.
    pub fn assign(&self, rules: &[PoolRule]) -> Vec<Option<usize>> {
        let own = self.jobs.iter().map(|job| rules.iter().position(|rule| rule.matches(self, &job.labels)));
        let own: Vec<Option<usize>> = own.collect();
        let mut of_query = vec![None; self.queries.len()];
        for (job, rule) in self.jobs.iter().zip(&own) {
            if let Some(query) = self.root_query(&job.labels) {
                of_query[query] = rule.iter().copied().chain(of_query[query]).min();
            }
        }
        let jobs = self.jobs.iter().zip(own);
        jobs.map(|(job, own)| self.root_query(&job.labels).map_or(own, |query| of_query[query])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_the_whole_value_and_a_star_any_part() {
        let fits = |rule: &str, value| PoolRule::parse(rule).unwrap().fits(value);
        assert!(fits("a:user=ada", "ada") && !fits("a:user=ada", "adam") && !fits("a:user=ada", "Ada"));
        assert!(fits("a:group=etl-*-x*", "etl-7-xy") && !fits("a:group=ab*ba", "aba") && fits("a:tag=*", ""));
        assert!(fits("a:description=insert *", "INSERT INTO t\nSELECT 1") && !fits(r"a:tag=\*", "x"));
    }

    #[test]
    fn any_value_survives_being_spelled_as_a_rule() {
        for value in [r"a;b\", "x*y=z:w", "two\nlines", "none"] {
            let rules = vec![PoolRule::exactly("p".into(), RuleField::User, value); 2];
            assert_eq!(PoolRule::parse_list(&PoolRule::spell_list(&rules)).as_ref(), Ok(&rules));
            assert!(rules[0].fits(value));
        }
    }

    #[test]
    fn a_bad_rule_names_its_fault() {
        let refusal = |text| PoolRule::parse_list(text).unwrap_err().to_string();
        assert!(refusal("user=ada").contains("POOL:FIELD=PATTERN"));
        assert!(refusal("bi:usr=ada").contains("did you mean `user`?"));
        assert!(refusal("b\"i:user=ada").contains("cannot be the pool"));
        assert!(refusal(&"a:user=b;".repeat(PoolRule::MOST + 1)).contains("limit"));
    }
}
