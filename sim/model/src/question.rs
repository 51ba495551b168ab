//! What a scenario asks: the variants to compare, and the results that it expects.

use crate::{Change, Expectation, Measure};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    /// The question in words.
    pub text: Option<String>,
    /// Named variants. With `grid` as well, each is crossed with it.
    pub variants: Vec<Variant>,
    /// One list of alternatives for each varied key.
    pub grid: Vec<Vec<Change>>,
    /// How many seeds a comparison takes by default.
    pub seeds: Option<u32>,
    /// What a comparison ranks its variants by. `None` leaves the choice to it.
    pub by: Option<Measure>,
    pub expectations: Vec<Expectation>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub name: String,
    pub changes: Vec<Change>,
}
