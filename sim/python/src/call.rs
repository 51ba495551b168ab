//! A long call. The work has a thread of its own, so that the caller's is free to see Ctrl-C and holds no GIL meanwhile.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use stagesim_model::Problem;
use stagesim_session::{Cancel, Error, OnProgress, Progress};

use crate::progress::Line;
use crate::refused;

/// How soon Ctrl-C is seen.
const TICK: Duration = Duration::from_millis(50);
/// A call that is over within so many ticks shows no progress.
const QUIET_TICKS: u32 = 10;
/// That of a main thread, on which the command does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Ends a call with a Python exception, from any thread. Clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Abort {
    pub cancel: Cancel,
    error: Arc<Mutex<Option<PyErr>>>,
    /// Python's ids of the threads that may be inside a policy.
    in_python: Arc<Mutex<Vec<u64>>>,
}

impl Abort {
    /// The first error is the one that the caller sees.
    pub(crate) fn raise(&self, error: PyErr) {
        self.error.lock().expect("nothing panics under this lock").get_or_insert(error);
        self.cancel.cancel();
    }

    /// Does work that calls Python code, which [`Self::interrupt`] can stop even if it would never return.
    pub(crate) fn interruptible(&self, py: Python<'_>, work: &mut dyn FnMut()) {
        let id = py.import("threading").and_then(|threading| threading.call_method0("get_ident")?.extract::<u64>());
        let id = id.map_err(|error| self.raise(error)).ok();
        self.in_python.lock().expect("nothing panics under this lock").extend(id);
        work();
        self.in_python.lock().expect("nothing panics under this lock").retain(|other| Some(*other) != id);
    }

    /// Python raises `KeyboardInterrupt` in the main thread alone, so this passes it on.
    fn interrupt(&self, py: Python<'_>) -> PyResult<()> {
        let threads = self.in_python.lock().expect("nothing panics under this lock").clone();
        threads.into_iter().try_for_each(|id| py.import("stagesim._policy")?.call_method1("interrupt", (id,)).map(drop))
    }

    /// Takes the error, if one was raised.
    pub(crate) fn check(&self) -> PyResult<()> {
        self.error.lock().expect("nothing panics under this lock").take().map_or(Ok(()), Err)
    }
}

/// A long call that only writes a report.
pub(crate) fn writing<T: Send>(py: Python<'_>, write: impl FnOnce() -> Result<T, Problem> + Send) -> PyResult<T> {
    long(py, &Abort::default(), |progress| {
        progress(Progress::Writing);
        Ok(write()?)
    })
}

/// `work` must end soon after `abort.cancel` is set.
pub(crate) fn long<T: Send>(
    py: Python<'_>,
    abort: &Abort,
    work: impl FnOnce(OnProgress) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let line = Line::new();
    let drawn = line.clone();
    let outcome = py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _alive = alive;
                work(&mut drawn.on_progress())
            })?;
            let mut watcher = None;
            for tick in (1..).take_while(|_| ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)) {
                let look = |py: Python<'_>| {
                    py.check_signals()?;
                    if abort.cancel.is_cancelled() {
                        abort.interrupt(py)?;
                    }
                    if tick == QUIET_TICKS {
                        watcher = Some(py.import("stagesim._progress")?.call_method0("start")?.unbind());
                    }
                    watcher.iter().try_for_each(|show: &Py<PyAny>| show.call1(py, (line.text(),)).map(drop))
                };
                Python::attach(look).unwrap_or_else(|error| abort.raise(error));
            }
            PyResult::Ok((worker.join().unwrap_or_else(|panic| resume_unwind(panic)), watcher))
        })
    });
    let (outcome, watcher) = outcome?;
    let cleared = watcher.iter().try_for_each(|show| show.call1(py, ("",)).map(drop));
    abort.check().and(cleared)?;
    outcome.map_err(refused)
}
