//! A text file that messages can point into.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use stagesim_model::{Key, Problem};

use crate::diagnostics::{Diagnostics, Place, Severity};

/// Characters shown on each side of a marked span, and of the span itself.
const EXCERPT_CHARS: usize = 60;

#[derive(Debug)]
pub(crate) struct TextFile {
    pub(crate) name: String,
    /// Where the paths that it names start from.
    pub(crate) folder: PathBuf,
    pub(crate) text: String,
    /// Whether some bytes were no text, and were replaced.
    damaged: bool,
}

impl TextFile {
    pub(crate) fn read(path: &Path, most_bytes: usize) -> Result<Self, Problem> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| {
            let size = file.metadata()?.len();
            if size <= most_bytes as u64 {
                bytes.reserve(size as usize + 1);
                // A pipe or a device has no size to go by.
                file.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
            }
            Ok(size)
        });
        match read {
            Err(error) => Err(Problem::new(format!("cannot read `{name}`: {error}"), "check the path")),
            Ok(size) if size > most_bytes as u64 => Err(too_large(&name, most_bytes)),
            Ok(_) => {
                let folder = path.parent().map(Path::to_owned).unwrap_or_default();
                Ok(Self { folder, ..Self::decode(&name, bytes, most_bytes)? })
            }
        }
    }

    /// UTF-8, or whatever a byte-order mark or an XML declaration names.
    pub(crate) fn decode(name: &str, bytes: Vec<u8>, most_bytes: usize) -> Result<Self, Problem> {
        if bytes.len() > most_bytes {
            return Err(too_large(name, most_bytes));
        }
        let (text, _, damaged) = declared_encoding(&bytes).unwrap_or(UTF_8).decode(&bytes);
        if memchr::memchr(0, text.as_bytes()).is_some() {
            let fix = "save it as UTF-8, or as UTF-16 with a byte-order mark";
            return Err(Problem::new(format!("`{name}` is not a text file: it holds zero bytes"), fix));
        }
        let text = match text {
            // Clean UTF-8 keeps its buffer, to spare a copy of a large file.
            Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).expect("it decoded unchanged"),
            text => text.into_owned(),
        };
        Ok(Self { name: name.into(), folder: PathBuf::new(), text, damaged })
    }

    /// What there is to say of the file before it is parsed.
    pub(crate) fn opening_warnings(&self) -> Diagnostics {
        let mut warnings = Diagnostics::default();
        if let Some(at) = self.damaged.then(|| self.text.find(char::REPLACEMENT_CHARACTER)).flatten() {
            let problem = Problem::new("bytes that are not UTF-8 are read as `\u{fffd}`", "save the file as UTF-8");
            warnings.push(Severity::Warning, problem, Some(self.place(at..at, &[])));
        }
        warnings
    }

    /// A place in text that could not be parsed, and so may be some other kind of file.
    pub(crate) fn unparsed_place(&self, span: Range<usize>) -> Place {
        self.place(span.clone(), &unmodelled_values(&self.text, span))
    }

    /// The first line of `span`, clipped to a readable length and with the `hidden` spans masked.
    pub(crate) fn place(&self, span: Range<usize>, hidden: &[Range<usize>]) -> Place {
        let text = self.text.as_str();
        let start = text.floor_char_boundary(span.start);
        let line_start = memchr::memrchr(b'\n', &text.as_bytes()[..start]).map_or(0, |at| at + 1);
        let line_end = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[start..]).map_or(text.len(), |at| start + at);
        let forward = |from: usize, to: usize| {
            text[from..to].char_indices().nth(EXCERPT_CHARS).map_or(to, |(offset, _)| from + offset)
        };
        let back = text[line_start..start].char_indices().nth_back(2 * EXCERPT_CHARS);
        let from = back.map_or(line_start, |_| text.floor_char_boundary(start - EXCERPT_CHARS));
        let end = forward(start, text.floor_char_boundary(span.end).clamp(start, line_end));
        let to = forward(end, line_end);

        let hidden: Vec<_> = hidden.iter().filter(|span| span.start < to && from < span.end).collect();
        let masked = |range: Range<usize>| -> String {
            let is_hidden = |offset| hidden.iter().any(|span| span.contains(&(range.start + offset)));
            text[range.clone()].char_indices().map(|(offset, c)| if is_hidden(offset) { '*' } else { c }).collect()
        };
        let ellipsis = |clipped| if clipped { "..." } else { "" };
        Place {
            file: self.name.clone(),
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..line_start]).count() + 1,
            column: text[line_start..start].chars().count() + 1,
            before: format!("{}{}", ellipsis(from > line_start), masked(from..start)),
            marked: masked(start..end),
            after: format!("{}{}", masked(end..to), ellipsis(to < line_end)),
        }
    }
}

fn too_large(name: &str, most_bytes: usize) -> Problem {
    let cause = format!("`{name}` is past the limit on file size, {} MiB", most_bytes >> 20);
    Problem::new(cause, "check that it is the right file, or make it smaller")
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let after_key = &declaration[memchr::memmem::find(declaration, b"encoding")?..];
    let label = after_key.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)?;
    // The declaration has just been read as ASCII, so one that names UTF-16 is wrong.
    Encoding::for_label(label).filter(|encoding| encoding.is_ascii_compatible())
}

/// What an excerpt near `span` must mask, found without a tree: the rest of the line after a Spark key that is not
/// modelled, or after a key that sounds secret.
fn unmodelled_values(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    const MARKS: [&str; 4] = ["spark.", "secret", "password", "token"];
    const REACH: usize = 10_000;
    let from = text.floor_char_boundary(span.start.saturating_sub(REACH));
    let near = &text[from..text.floor_char_boundary(span.start + REACH)];
    let values = MARKS.into_iter().flat_map(|mark| near.match_indices(mark)).filter_map(|(start, _)| {
        let key_end = start + near[start..].find(|c: char| c.is_whitespace() || "\"'=:".contains(c))?;
        let line_end = near[key_end..].find('\n').map_or(near.len(), |length| key_end + length);
        let value = near[key_end..line_end].trim_start_matches(['"', '\'']).trim_start_matches([' ', '=', ':']);
        Key::named(&near[start..key_end]).is_none().then(|| from + line_end - value.len()..from + line_end)
    });
    values.collect()
}
