//! Lists the files that the binary embeds: the standard cases and the reference scripts.
//! It also finds the MiniJinja version for `--version`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rustc-env=MINIJINJA_VERSION={}", minijinja_version()?);
    // A case file that names no models runs on all of them, which makes it standard.
    embed("cases", "standard_cases.rs", |name, text| {
        name.ends_with(".yaml") && !text.lines().any(|line| line.starts_with("models:"))
    })?;
    embed("scripts/reference", "reference_scripts.rs", |name, _| {
        name.ends_with(".py") || name.ends_with(".txt")
    })
}

/// The exact pin, in the manifest as we write it or as `cargo package` rewrites it.
fn minijinja_version() -> io::Result<String> {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let manifest = fs::read_to_string("Cargo.toml")?;
    let entry =
        manifest.split_once("\nminijinja = ").or_else(|| manifest.split_once("[dependencies.minijinja]"));
    let pin = entry.and_then(|(_, rest)| rest.split_once("\"=")?.1.split_once('"'));
    pin.map(|(version, _)| version.into()).ok_or_else(|| io::Error::other("minijinja has no exact pin"))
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
