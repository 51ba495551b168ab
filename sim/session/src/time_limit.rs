//! The wall clock of a search, which the search itself never reads.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use stagesim_model::{Problem, units};

use crate::Cancel;

/// The rest of the limit is left for confirming the best settings, and for the report.
const SEARCH_SHARE: f64 = 0.8;

/// Hurries a search in time for it to end at about its limit. Dropping it stops the clock.
pub struct TimeLimit {
    /// For the search's request. Others may set it sooner.
    pub hurry: Cancel,
    _alive: Sender<()>,
}

impl TimeLimit {
    /// A bare number is refused: everywhere else it is milliseconds, and here nobody would mean that.
    pub fn parse(text: &str) -> Result<Duration, Problem> {
        if units::number(text).is_ok_and(|number| number > 0.0) {
            return Err(Problem::new(format!("`{text}` has no unit"), "write a duration such as 30s or 2min"));
        }
        units::duration(text).map(Duration::from_millis)
    }

    /// With no `limit`, the clock never hurries the search.
    pub fn new(limit: Option<Duration>, since: Instant) -> Result<Self, Problem> {
        let (hurry, (alive, dropped)) = (Cancel::default(), mpsc::channel());
        match limit.map(|limit| limit.mul_f64(SEARCH_SHARE).saturating_sub(since.elapsed())) {
            None => {}
            Some(Duration::ZERO) => hurry.cancel(),
            Some(left) => {
                let hurry = hurry.clone();
                let clock = thread::Builder::new().spawn(move || {
                    if dropped.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
                        hurry.cancel();
                    }
                });
                clock.map_err(|error| Problem::new(format!("cannot start a thread: {error}"), "drop --time-limit"))?;
            }
        }
        Ok(Self { hurry, _alive: alive })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_that_has_not_passed_at_the_start_hurries_the_search_later() {
        let limit = TimeLimit::new(Some(Duration::from_millis(20)), Instant::now()).unwrap();
        while !limit.hurry.is_cancelled() {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
