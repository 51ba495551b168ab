//! The command's progress bars as a line of text, which Python shows in a terminal or a notebook.

use std::io;
use std::sync::{Arc, Mutex};

use indicatif::{ProgressDrawTarget, TermLike};
use stagesim_session::Progress;

const WIDTH: u16 = 200;
const DRAWS_PER_SECOND: u8 = 10;

/// A terminal of one line, which keeps what was drawn last. Clones share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line(Arc<Mutex<String>>);

impl Line {
    pub(crate) fn on_progress(self) -> impl FnMut(Progress) {
        stagesim_cli::progress_on(move || {
            ProgressDrawTarget::term_like_with_hz(Box::new(self.clone()), DRAWS_PER_SECOND)
        })
    }

    pub(crate) fn text(&self) -> String {
        self.0.lock().expect("nothing panics under this lock").clone()
    }
}

impl TermLike for Line {
    fn width(&self) -> u16 {
        WIDTH
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        // The rest is padding.
        if !text.trim().is_empty() {
            *self.0.lock().expect("nothing panics under this lock") = text.trim().into();
        }
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }
}
