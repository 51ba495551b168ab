//! A long call. The work has a thread of its own, so that the caller's is free to see Ctrl-C and holds no GIL meanwhile.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use stagesim_session::{Cancel, Error, OnProgress};

use crate::refused;

/// How soon Ctrl-C is seen.
const TICK: Duration = Duration::from_millis(50);
/// That of a main thread, on which the command does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Ends a call with a Python exception, from any thread. Clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Abort {
    pub cancel: Cancel,
    error: Arc<Mutex<Option<PyErr>>>,
}

impl Abort {
    /// The first error is the one that the caller sees.
    pub(crate) fn raise(&self, error: PyErr) {
        self.error.lock().expect("nothing panics under this lock").get_or_insert(error);
        self.cancel.cancel();
    }

    /// Takes the error, if one was raised.
    pub(crate) fn check(&self) -> PyResult<()> {
        self.error.lock().expect("nothing panics under this lock").take().map_or(Ok(()), Err)
    }
}

/// `work` must end soon after `abort.cancel` is set.
pub(crate) fn long<T: Send>(
    py: Python<'_>,
    abort: &Abort,
    work: impl FnOnce(OnProgress) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let outcome = py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _alive = alive;
                work(&mut |_| {})
            })?;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).unwrap_or_else(|error| abort.raise(error));
            }
            PyResult::Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    })?;
    abort.check()?;
    outcome.map_err(refused)
}
