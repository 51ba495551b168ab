//! Stops a study from outside.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use stagesim_model::Problem;

/// Asks work to stop, from any thread. Clones share one flag, and it stays set.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// An error once it is cancelled.
    pub fn check(&self) -> Result<(), Problem> {
        if self.is_cancelled() { Err(Problem::new("it was cancelled", "run it again")) } else { Ok(()) }
    }
}
