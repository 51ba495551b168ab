//! Splits text into lines and hands the events among them on, in constant memory but for the longest line of use.

use std::io::{ErrorKind, Read};

use stagesim_model::Problem;

use super::collect::{Collector, Line};
use super::events::Kind;
use crate::limits;

const BUFFER: usize = 256 << 10;

/// The text of one log, which may come in several files.
#[derive(Default)]
pub(super) struct Lines {
    pub collector: Collector,
    /// Lines so far.
    count: u64,
    bytes: u64,
    /// `count` and `bytes` after the last event.
    last_event: (u64, u64),
}

/// The start of a line that the buffer does not hold in full.
#[derive(Default)]
struct Partial {
    text: Vec<u8>,
    length: u64,
    /// It is an event of no use, so the rest of it is not kept.
    ignored: bool,
    last_byte: u8,
}

impl Partial {
    fn extend(&mut self, piece: &[u8]) {
        self.length += piece.len() as u64;
        self.last_byte = piece.trim_ascii_end().last().copied().unwrap_or(self.last_byte);
        if !self.ignored {
            self.text.extend_from_slice(piece);
            self.ignored = Kind::at_start(&self.text) == Some(Kind::Other);
        }
    }
}

impl Lines {
    /// Reads one file to its end, or as far as it unpacks. `on_progress` returns the stored bytes read so far.
    pub(super) fn read(
        &mut self,
        mut text: impl Read,
        on_progress: &mut dyn FnMut() -> Result<u64, Problem>,
    ) -> Result<(), Problem> {
        let mut buffer = vec![0; BUFFER];
        let mut partial = Partial::default();
        loop {
            let filled = match text.read(&mut buffer) {
                Ok(0) => break,
                Ok(filled) => filled,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(_) => {
                    self.collector.damage.broken_streams += 1;
                    break;
                }
            };
            self.split(&buffer[..filled], &mut partial)?;
            limits::check_size(self.bytes, on_progress()?)?;
        }
        if partial.last_byte != 0 {
            let whole = partial.last_byte == b'}' && self.collector.line(&partial.text)? == Line::Event;
            self.collector.damage.cut_lines += u64::from(!whole);
            self.count += 1;
        }
        Ok(())
    }

    fn split(&mut self, mut text: &[u8], partial: &mut Partial) -> Result<(), Problem> {
        while let Some(end) = memchr::memchr(b'\n', text) {
            if partial.length == 0 {
                self.line(&text[..end], end as u64)?;
            } else {
                partial.extend(&text[..end]);
                let whole = std::mem::take(partial);
                self.line(&whole.text, whole.length)?;
            }
            text = &text[end + 1..];
        }
        partial.extend(text);
        if partial.length > limits::LINE_BYTES {
            return Err(limits::line_too_long(self.count + 1));
        }

        Ok(())
    }

    fn line(&mut self, text: &[u8], length: u64) -> Result<(), Problem> {
        self.count += 1;
        self.bytes += length + 1;
        if length > limits::LINE_BYTES {
            return Err(limits::line_too_long(self.count));
        }
        match self.collector.line(text)? {
            Line::Event => self.last_event = (self.count, self.bytes),
            Line::Blank => {}
            Line::Bad => self.collector.damage.bad_line(self.count),
        }
        if self.count - self.last_event.0 > limits::BARREN_LINES || self.bytes - self.last_event.1 > limits::LINE_BYTES
        {
            return Err(limits::too_barren(self.count));
        }
        Ok(())
    }
}
