//! Builds the scenarios and event logs of `scenarios/` into the binary, so that `stagesim example` works in an empty folder.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut names = Vec::new();
    for entry in fs::read_dir("scenarios")? {
        let file = entry?.file_name();
        names.extend(file.into_string().ok().filter(|file| file.ends_with(".toml") || file.ends_with(".zstd")));
    }
    names.sort();
    let bytes = |name| format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/{name}"))"#);
    let entries: Vec<String> = names.iter().map(|name| format!("({name:?}, {})", bytes(name))).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("examples.rs"), format!("&[{}]", entries.join(", ")))
}
