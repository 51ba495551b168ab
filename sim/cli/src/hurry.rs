//! The two ways to end a search early and still get an answer: `--time-limit` and Ctrl-C.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use stagesim_model::Problem;
use stagesim_session::TimeLimit;

/// The limit counts from here, so it covers the reading of the input too.
pub(crate) static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Call it once the input is read. Before that there is no answer to save, and Ctrl-C ends the process as usual.
pub(crate) fn begin_search(limit: Option<Duration>) -> Result<TimeLimit, Problem> {
    let limit = TimeLimit::new(limit, *STARTED)?;
    #[cfg(unix)]
    catch_ctrl_c(limit.hurry.clone());
    Ok(limit)
}

pub(crate) fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// If that fails, Ctrl-C goes on ending the process.
#[cfg(unix)]
fn catch_ctrl_c(hurry: stagesim_session::Cancel) {
    use signal_hook::consts::SIGINT;

    // The listener starts first, since a handler that nobody listens to would swallow the signal.
    let (listening, wait) = std::sync::mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT]) else { return };
        drop(listening);
        for _ in &mut signals {
            if INTERRUPTED.swap(true, Ordering::SeqCst) {
                crate::console::end_progress();
                let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
            }
            hurry.cancel();
            crate::console::note("Finishing with the best settings found so far. Press Ctrl-C again to quit at once.");
        }
    });
    let _ = wait.recv();
}
