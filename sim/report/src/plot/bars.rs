//! Horizontal bars, each a stack of parts.

use plotters::style::RGBColor;

use super::{Axis, Mark, Panel, Plot, Subject, Symbol, Unit};
use crate::text;

pub(crate) struct Stacks {
    pub subject: Subject,
    pub title: String,
    pub subtitle: String,
    pub parts: Vec<(String, RGBColor)>,
    /// What their length measures.
    pub measure: (&'static str, Unit),
    /// A name, and an amount for each part.
    pub rows: Vec<(String, Vec<f64>)>,
}

impl Stacks {
    pub(crate) fn plot(self) -> Plot {
        let longest = self.rows.iter().map(|(_, amounts)| amounts.iter().sum()).fold(0.0, f64::max);
        let mut marks = Vec::new();
        for (row, (_, amounts)) in self.rows.iter().enumerate() {
            let (y, total, mut from) = (row as f64, amounts.iter().sum::<f64>(), 0.0);
            for (amount, (name, colour)) in amounts.iter().zip(&self.parts).filter(|(amount, _)| **amount > 0.0) {
                let share = format!("{:.0}%", amount / total * 100.0);
                let texts = vec![format!("{share} {name}"), share];
                marks.push(Mark::Part((from, y + 0.14), (from + amount, y + 0.86), *colour, texts));
                from += amount;
            }
        }
        let is_used = |part: usize| self.rows.iter().any(|(_, amounts)| amounts[part] > 0.0);
        let used = self.parts.iter().enumerate().filter(|(part, _)| is_used(*part));
        let names = self.rows.iter().map(|(name, _)| text::clipped(name, 44)).collect();
        let panel = Panel {
            title: String::new(),
            height: (self.rows.len() as u32 * 27).max(54),
            x: Axis::exact(self.measure.0, self.measure.1, longest, 10),
            y: Axis::named("", names, usize::MAX).downwards(),
            marks,
        };
        Plot {
            subject: self.subject,
            title: self.title,
            subtitle: self.subtitle,
            legend: used.map(|(_, (name, colour))| (name.clone(), Symbol::Square, *colour)).collect(),
            columns: 1,
            panels: vec![panel],
        }
    }
}
