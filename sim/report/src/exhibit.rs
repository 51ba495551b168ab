//! The runs that a page carries for its script to look into.

use crate::document::Block;
use crate::records::Records;
use crate::schedule::Schedule;

/// A simulated or a recorded run.
pub(crate) trait Exhibit {
    fn schedule(&self) -> &Schedule<'_>;
    fn job_count(&self) -> usize;
    /// The first `jobs` jobs with their stages, and the queries and executors.
    fn tables(&self, jobs: usize) -> Records;
    /// The first `most` attempts of those jobs.
    fn tasks(&self, jobs: usize, most: usize) -> Records;
    /// What each [`Block::Slot`] of that id holds while this run is looked at.
    fn parts(&self) -> Vec<(&'static str, Vec<Block<'static>>)>;
}

/// A run that a reader can ask for.
pub(crate) struct Choice<'a> {
    /// Its name in the page's address.
    pub key: String,
    pub label: String,
    /// `None` for a variant that the page has no room for.
    pub exhibit: Option<Box<dyn Exhibit + 'a>>,
}

pub(crate) struct Exhibition<'a> {
    pub choices: Vec<Choice<'a>>,
    /// The key of the run that the report is about.
    pub main: String,
    /// The key of the run that it is first held against.
    pub against: Option<String>,
    /// The id of the job that the report is about, if it is about one.
    pub job: Option<u64>,
    /// The bytes of the page that the offer rounds take.
    pub taken: usize,
}
