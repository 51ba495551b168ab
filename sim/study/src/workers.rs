//! Work spread over cores, with its results taken in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use rayon::prelude::*;
use stagesim_model::Problem;

/// More threads than this only cost memory.
const MOST_THREADS: usize = 256;
/// How far each thread may run ahead of the oldest unfinished item.
const LEAD_PER_THREAD: usize = 32;

/// Does `aside` on a thread of its own while the caller's does `main`, or afterwards if no thread can be had.
pub fn side_by_side<A: Send, B>(aside: impl Fn() -> A + Sync, main: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &aside);
        let second = main();
        match thread {
            Ok(thread) => (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second),
            Err(_) => (aside(), second),
        }
    })
}

pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    /// `None` takes one thread for each core.
    pub(crate) fn new(threads: Option<usize>) -> Result<Self, Problem> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0).min(MOST_THREADS)).build();
        pool.map(Self).map_err(|error| Problem::new(format!("cannot start threads: {error}"), "lower --threads"))
    }

    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
        self.0.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    /// Hands each result to `take`, on the caller's thread and in the order of the items, and holds only a few at a
    /// time. An error from `take` ends it.
    pub(crate) fn stream<T: Send, R: Send>(
        &self,
        mut items: impl Iterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
        mut take: impl FnMut(R) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let (work, stopped) = (&work, &AtomicBool::new(false));
        let lead = self.0.current_num_threads() * LEAD_PER_THREAD;
        self.0.in_place_scope_fifo(|scope| {
            let mut pending = VecDeque::new();
            loop {
                for item in items.by_ref().take(lead - pending.len()) {
                    let (sender, receiver) = mpsc::sync_channel(1);
                    pending.push_back(receiver);
                    scope.spawn_fifo(move |_| {
                        if !stopped.load(Ordering::Relaxed) {
                            let _ = sender.send(work(item));
                        }
                    });
                }
                // A sender is dropped unused only by a panic, which the scope passes on.
                let Some(Ok(result)) = pending.pop_front().map(|receiver| receiver.recv()) else { return Ok(()) };
                take(result).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?;
            }
        })
    }
}
