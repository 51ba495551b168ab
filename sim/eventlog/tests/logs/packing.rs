//! Packs text as Spark's codecs and people's tools do.

use std::collections::HashMap;
use std::io::{Cursor, Write};

use twox_hash::XxHash32;
use zip::write::{SimpleFileOptions, ZipWriter};

/// Takes the text and how much of it goes in a block or frame.
pub(crate) type Packer = fn(&[u8], usize) -> Vec<u8>;

pub(crate) const CODECS: [(&str, Packer); 5] =
    [("zstd", zstd), ("gzip", gzip), ("lz4", lz4), ("snappy", snappy), ("lzf", lzf)];

pub(crate) fn zstd(text: &[u8], block: usize) -> Vec<u8> {
    text.chunks(block).flat_map(|chunk| zstd::bulk::compress(chunk, 1).unwrap()).collect()
}

pub(crate) fn gzip(text: &[u8], block: usize) -> Vec<u8> {
    let member = |chunk| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(chunk).unwrap();
        encoder.finish().unwrap()
    };
    text.chunks(block).flat_map(member).collect()
}

pub(crate) fn lz4(text: &[u8], block: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in text.chunks(block).chain([&[][..]]) {
        let packed = lz4_flex::block::compress(chunk);
        let (token, body) = if packed.len() < chunk.len() { (0x25, &packed[..]) } else { (0x15, chunk) };
        let checksum = if chunk.is_empty() { 0 } else { XxHash32::oneshot(0x9747_b28c, chunk) & 0x0fff_ffff };
        out.extend(b"LZ4Block".iter().chain(&[token]));
        out.extend([body.len() as u32, chunk.len() as u32, checksum].map(u32::to_le_bytes).concat());
        out.extend(body);
    }
    out
}

pub(crate) fn snappy(text: &[u8], block: usize) -> Vec<u8> {
    let mut out = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    for chunk in text.chunks(block) {
        let packed = snap::raw::Encoder::new().compress_vec(chunk).unwrap();
        out.extend((packed.len() as u32).to_be_bytes().iter().chain(&packed));
    }
    out
}

pub(crate) fn lzf(text: &[u8], block: usize) -> Vec<u8> {
    let length = |bytes: &[u8]| (bytes.len() as u16).to_be_bytes();
    let framed = |chunk| match lzf_block(chunk) {
        packed if packed.len() < chunk.len() => [b"ZV\x01", &length(&packed)[..], &length(chunk), &packed].concat(),
        _ => [b"ZV\0", &length(chunk)[..], chunk].concat(),
    };
    text.chunks(block).flat_map(framed).collect()
}

fn lzf_block(chunk: &[u8]) -> Vec<u8> {
    let (mut out, mut seen, mut at) = (Vec::new(), HashMap::new(), 0);
    while at < chunk.len() {
        let earlier = chunk.get(at..at + 3).and_then(|three| seen.insert(three, at)).filter(|from| at - from <= 8192);
        let Some(from) = earlier else {
            out.extend([0, chunk[at]]);
            at += 1;
            continue;
        };
        let length = chunk[at..].iter().zip(&chunk[from..]).take(264).take_while(|(a, b)| a == b).count();
        let (run, [high, low]) = (length - 2, ((at - from - 1) as u16).to_be_bytes());
        out.push((run.min(7) as u8) << 5 | high);
        out.extend(run.checked_sub(7).map(|extra| extra as u8).into_iter().chain([low]));
        at += length;
    }
    out
}

pub(crate) fn zip(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub(crate) fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}
