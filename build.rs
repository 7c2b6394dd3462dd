//! Lists the files that the binary embeds: the standard cases and the reference scripts.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // A case file that names no models runs on all of them, which makes it standard.
    embed("cases", "standard_cases.rs", |name, text| {
        name.ends_with(".yaml") && !text.lines().any(|line| line.starts_with("models:"))
    })?;
    embed("scripts/reference", "reference_scripts.rs", |name, _| {
        name.ends_with(".py") || name.ends_with(".txt")
    })
}

/// Writes an array of `(file name, contents)` for `include!`.
fn embed(folder: &str, output: &str, wanted: impl Fn(&str, &str) -> bool) -> io::Result<()> {
    println!("cargo::rerun-if-changed={folder}");
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if fs::read_to_string(Path::new(folder).join(&name)).is_ok_and(|text| wanted(&name, &text)) {
            let path = format!("/{folder}/{name}");
            entries.push(format!(
                "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n"
            ));
        }
    }
    entries.sort();
    let out_dir =
        PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?);
    fs::write(out_dir.join(output), format!("&[\n{}]", entries.concat()))
}
