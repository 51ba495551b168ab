//! Data for the script: deflated, and then in base64, which no name can break out of. `script/data.js` reads it.

use std::io::{self, Write};

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;

/// A `script` element that holds the bytes.
pub(super) fn block(bytes: &[u8]) -> io::Result<String> {
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::new(2));
    packed.write_all(bytes)?;
    let text = base64::engine::general_purpose::STANDARD.encode(packed.finish()?);
    Ok(format!("<script type=\"application/octet-stream\">{text}</script>\n"))
}
