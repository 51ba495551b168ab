//! A folder of event logs: what each application cost, and what could be saved.
//!
//! Each log becomes a [`Record`] that depends on nothing but that log and the prices. Records can therefore be stored,
//! made on other machines and joined. A [`Survey`] is folded from them, in the order of their files.

mod examine;
mod groups;
mod listing;
mod record;
mod recurring;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub use groups::{Advice, Cohort, Group, Survey};
pub use listing::{Entry, Selection, Shard};
pub use record::{Application, Outcome, Record, Saving, Spending, Use};
pub use recurring::Slowdown;
use stagesim_engine::Policies;
use stagesim_model::{Prices, Problem};

use crate::{Cancel, Error, OnProgress, Progress};

/// More threads than this only cost memory.
const MOST_THREADS: usize = 256;

/// What all logs of a survey are examined with.
pub struct Surveyor {
    pub prices: Prices,
    pub policies: Policies,
    /// `None` uses every core. It changes no result.
    pub threads: Option<usize>,
    pub cancel: Cancel,
}

impl Surveyor {
    /// Each thread holds one log at a time. `on_record` gets each record once it is finished, in no fixed order, and an
    /// error from it ends the survey.
    pub fn examine_all(
        &self,
        entries: &[Entry],
        on_record: &mut dyn FnMut(Record) -> Result<(), Problem>,
        progress: OnProgress,
    ) -> Result<(), Error> {
        let threads = self.threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
        let (next, total) = (&AtomicUsize::new(0), entries.len() as u64);
        progress(Progress::Logs { done: 0, total });
        thread::scope(|scope| {
            let (sender, finished) = mpsc::sync_channel(0);
            for _ in 0..threads.min(MOST_THREADS).min(entries.len()) {
                let sender = sender.clone();
                let work = move || {
                    while let Some(entry) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let record = self.record(entry);
                        // What was cut short by a cancellation is no finished record.
                        if self.cancel.is_cancelled() || sender.send(record).is_err() {
                            return;
                        }
                    }
                };
                let started = thread::Builder::new().spawn_scoped(scope, work);
                started.map_err(|error| Problem::new(format!("cannot start threads: {error}"), "lower --threads"))?;
            }
            drop(sender);
            (1..).zip(finished).try_for_each(|(done, record)| {
                progress(Progress::Logs { done, total });
                on_record(record)
            })
        })?;
        if self.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// A bug that one log brings out must not cost the rest of the folder.
    fn record(&self, entry: &Entry) -> Record {
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.examine(&entry.path))).unwrap_or_else(|_| Outcome::Unreadable {
                cause: "stagesim has a bug that this log brings out; please report it".into(),
                may_pass: true,
            });
        Record { file: entry.file.clone(), stamp: entry.stamp, outcome }
    }
}
