//! Tells compression by its first bytes, since people rename and recompress logs, and takes it off.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use stagesim_model::Problem;

use super::blocks::{Blocks, Framing, LZ4_MAGIC, SNAPPY_MAGIC};
use super::unreadable;
use crate::{SNIFF_BYTES, limits};

const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_AT: usize = 257;

type Stream<'a> = Box<dyn Read + 'a>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Codec {
    Zstd,
    Gzip,
    Zip,
    Tar,
    Java(Framing),
}

impl Codec {
    fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            // The second is a skippable frame, which parallel compressors start with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [b'Z', b'V', 0 | 1, ..] => Self::Java(Framing::Lzf),
            _ if head.starts_with(LZ4_MAGIC) => Self::Java(Framing::Lz4),
            _ if head.starts_with(SNAPPY_MAGIC) => Self::Java(Framing::Snappy),
            // A header pads its fields with zeros, which no text does.
            _ if head
                .get(TAR_MAGIC_AT - 1..)
                .is_some_and(|rest| rest.starts_with(b"\0") && rest[1..].starts_with(TAR_MAGIC)) =>
            {
                Self::Tar
            }
            _ => return None,
        })
    }
}

pub(super) enum Content<'a> {
    /// UTF-8, or else some charset that agrees with it on ASCII.
    Text(Stream<'a>),
    Zip(Stream<'a>),
    Tar(Stream<'a>),
}

/// Takes off every layer of compression. `layers` counts them, with those that are already off.
pub(super) fn unpack<'a>(stream: impl Read + 'a, layers: &mut u32) -> Result<Content<'a>, Problem> {
    const BUFFER: usize = 128 << 10;
    let mut stream: Stream<'a> = Box::new(stream);
    loop {
        let (head, error) = head(&mut stream, TAR_MAGIC_AT + TAR_MAGIC.len());
        let codec = Codec::of(&head);
        let rest: Stream<'a> = if let Some(error) = error { Box::new(Broken(error.kind())) } else { stream };
        let whole = Cursor::new(head).chain(rest);
        let Some(codec) = codec else { return Ok(Content::Text(Box::new(decoded(whole)))) };
        *layers += 1;
        if *layers > limits::LAYERS {
            return Err(limits::too_many_layers());
        }
        let whole = BufReader::with_capacity(BUFFER, whole);
        stream = match codec {
            Codec::Zip => return Ok(Content::Zip(Box::new(whole))),
            Codec::Tar => return Ok(Content::Tar(Box::new(whole))),
            Codec::Zstd => Box::new(zstd::Decoder::with_buffer(whole).map_err(unreadable)?),
            Codec::Gzip => Box::new(MultiGzDecoder::new(whole)),
            Codec::Java(framing) => Box::new(Blocks::new(framing, whole)),
        };
    }
}

fn decoded(stream: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream)
}

/// Up to `count` bytes, and the error that came after fewer.
pub(super) fn head(stream: impl Read, count: usize) -> (Vec<u8>, Option<io::Error>) {
    let mut head = Vec::new();
    let error = stream.take(count as u64).read_to_end(&mut head).err();
    (head, error)
}

/// What is left of a stream that has failed.
struct Broken(io::ErrorKind);

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.into())
    }
}

/// Whether these first bytes are those of something packed, or of text with an event.
pub(crate) fn looks_like_log(first_bytes: &[u8]) -> bool {
    Codec::of(first_bytes).is_some() || has_event(&head(decoded(first_bytes), SNIFF_BYTES).0)
}

pub(super) fn has_event(text: &[u8]) -> bool {
    const KEY: &[u8] = br#""Event""#;
    let objects = text.split(|byte| *byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"{"));
    objects.into_iter().any(|line| {
        memchr::memmem::find_iter(line, KEY).any(|at| line[at + KEY.len()..].trim_ascii_start().starts_with(b":"))
    })
}

pub(super) fn is_zip(first_bytes: &[u8]) -> bool {
    Codec::of(first_bytes) == Some(Codec::Zip)
}
