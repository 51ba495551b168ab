//! Scenario in, answer out. The small cases are worked by hand, and say how in a comment.

mod advice;
mod causes;
mod compare;
mod metrics;
mod plan;
mod tune;

use stagesim_engine::{Catalogue, Policies, Trace};
use stagesim_input::Scenario;
use stagesim_model::{Change, Model};

use crate::{Explanation, Focus, Metrics, Setup, Slowdowns, alternatives, explain};

const FIXED: &str = "model.offer_order = 'fixed'\n";

/// A scenario and its run.
struct Fixture {
    scenario: Scenario,
    policies: Policies,
    model: Model,
    trace: Trace,
}

impl Fixture {
    /// Offers come in file order, so that nothing is random unless the text asks for it.
    fn new(text: &str) -> Self {
        Self::shuffled(&format!("{FIXED}{text}"))
    }

    fn shuffled(text: &str) -> Self {
        let policies = Policies::default();
        let scenario = Scenario::from_bytes("test.toml", format!("version = 1\n{text}").as_bytes(), policies.infos());
        let scenario = scenario.unwrap_or_else(|mistakes| panic!("{mistakes:?}"));
        let mut fixture = Self { scenario, policies, model: Model::default(), trace: Trace::default() };
        fixture.model = fixture.setup().model().unwrap();
        fixture.trace = fixture.setup().simulate(&fixture.model).unwrap();
        fixture
    }

    fn setup(&self) -> Setup<'_> {
        Setup {
            spec: self.scenario.spec(),
            policies: &self.policies,
            changes: &[],
            seed: 0,
            threads: Some(1),
            cancel: None,
        }
    }

    fn metrics(&self) -> Metrics {
        Metrics::new(&self.model, &self.trace, &self.policies, Slowdowns::Always)
    }

    fn explain(&self, job: Option<&str>, task: Option<u32>) -> Explanation {
        explain(&self.setup(), &self.model, &self.trace, &Focus { job: job.map(String::from), task, query: None })
            .unwrap()
    }
}

/// Reads each `KEY=A,B`.
fn grid(lists: &[&str]) -> Vec<Vec<Change>> {
    lists
        .iter()
        .map(|list| list.split_once('=').unwrap())
        .map(|(key, values)| alternatives(key, values).unwrap())
        .collect()
}

/// Under FIFO, `long` runs from 0 to 20 s and `short` from 20 to 21 s. Under FAIR, `short` gets a core at 5 s.
const LONG_AND_SHORT: &str = "
    cluster = { executors = 1, cores = 2 }
    jobs = [
      { name = 'long', pool = 'etl', stages = [{ partitions = 8, cost = '5s' }] },
      { name = 'short', pool = 'bi', at = '1s', stages = [{ partitions = 1, cost = '1s' }] },
    ]";

/// The second task declines the idle host for 3 s, then runs there for 10 s and 2 s of reading.
const HOT_HOST: &str = "
    model.locality_penalty = { any = '2s' }
    hosts = [{ name = 'hot' }, { name = 'idle' }]
    executors = [{ id = '1', host = 'hot', cores = 1 }, { id = '2', host = 'idle', cores = 1 }]
    jobs = [{ name = 'scan', stages = [{ partitions = 2, cost = '10s', locations = [['hot'], ['hot']] }] }]";

/// Both jobs need the map stage, which takes two waves of 4 s.
const SHARED_STAGE: &str = "
    cluster = { executors = 1, cores = 2 }
    shuffles = [{ name = 'sorted', rdd = 'map', partitions = 1 }]
    rdds = [
      { name = 'map', partitions = 4, cost = '4s' },
      { name = 'left', partitions = 1, cost = '1s', reads = ['sorted'] },
      { name = 'right', partitions = 1, cost = '2s', reads = ['sorted'] },
    ]
    jobs = [
      { name = 'first', rdd = 'left' },
      { name = 'second', rdd = 'right', at = '1s' },
      { name = 'third', rdd = 'right', at = '20s' },
    ]";

/// Random costs and arrivals: a batch job, and queries that it gets in the way of.
const MIXED: &str = "
    cluster = { executors = 4, cores = 2 }
    [[jobs]]
    name = 'batch'
    pool = 'etl'
    stages = [{ partitions = 60, cost = { dist = 'lognormal', median = '3s', sigma = 0.3 } }]
    [[jobs]]
    name = 'query'
    pool = 'bi'
    arrivals = { kind = 'poisson', every = '3s', count = 6 }
    stages = [{ partitions = 4, cost = { dist = 'lognormal', median = '500ms', sigma = 0.3 } }]";
