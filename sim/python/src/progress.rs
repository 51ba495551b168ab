//! The command's progress bars as a line of text, which Python shows in a terminal or a notebook.

use std::io;
use std::sync::{Arc, Mutex};

use indicatif::{ProgressBar, ProgressDrawTarget, TermLike};
use stagesim_session::Progress;

const WIDTH: u16 = 200;
const DRAWS_PER_SECOND: u8 = 10;

/// Clones share it.
#[derive(Clone)]
pub(crate) struct Line {
    bar: ProgressBar,
    screen: Screen,
}

impl Line {
    pub(crate) fn new() -> Self {
        Self { bar: ProgressBar::hidden(), screen: Screen::default() }
    }

    pub(crate) fn on_progress(self) -> impl FnMut(Progress) {
        let mut show = stagesim_cli::progress_on(self.bar);
        show(Progress::Preparing);
        show
    }

    /// Nothing is drawn until this is first called, which a short call never does.
    pub(crate) fn text(&self) -> String {
        if self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::term_like_with_hz(
                Box::new(self.screen.clone()),
                DRAWS_PER_SECOND,
            ));
        }
        self.bar.tick();
        self.screen.0.lock().expect("nothing panics under this lock").clone()
    }
}

/// A terminal of one line, which keeps what was drawn last.
#[derive(Clone, Debug, Default)]
struct Screen(Arc<Mutex<String>>);

impl TermLike for Screen {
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
