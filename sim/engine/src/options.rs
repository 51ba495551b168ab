//! What a run records beyond the usual.

use crate::trace::TaskSetId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub declines: Declines,
}

/// Which offers declined for locality the trace lists. Listing them slows the run and changes no decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declines {
    #[default]
    None,
    Of(TaskSetId),
    All,
}

impl Declines {
    /// A listed task set is offered every slot at every tick, as in Spark. That makes it the plain version that tests
    /// hold the shortcuts against.
    pub(crate) fn lists(self, id: TaskSetId) -> bool {
        self == Self::All || self == Self::Of(id)
    }
}
