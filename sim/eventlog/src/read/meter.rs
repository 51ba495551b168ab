//! Watches the bytes that come in, beneath all decompression.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Seek, SeekFrom};

use stagesim_model::Problem;

use super::unreadable;

/// Counts the bytes that are read as they are stored, and keeps the first error in reading them.
#[derive(Default)]
pub(super) struct Meter {
    pub bytes: Cell<u64>,
    pub failure: RefCell<Option<Problem>>,
}

impl Meter {
    pub(super) fn on<R>(&self, source: R) -> Metered<'_, R> {
        Metered { source, meter: self }
    }
}

pub(super) struct Metered<'a, R> {
    pub source: R,
    meter: &'a Meter,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(out).map_err(|error| {
            let kind = error.kind();
            if kind != io::ErrorKind::Interrupted {
                self.meter.failure.borrow_mut().get_or_insert(unreadable(error));
            }
            kind
        })?;
        self.meter.bytes.set(self.meter.bytes.get() + count as u64);
        Ok(count)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}
