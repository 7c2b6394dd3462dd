//! Loading models: from files, and from a mock of the Hub.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::json;

use crate::support::{Folder, Run, in_repository};

const CHAT: &str = r#"[{"role": "user", "content": "Hi"}]"#;
const RENDERED: &str = "<|im_start|>user\nHi<|im_end|>\n";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const FILES: [&str; 4] = ["chat_template.jinja", "config.json", "tokenizer.json", "tokenizer_config.json"];

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("chat.json", CHAT);
    folder
}

fn tiny_file(name: &str) -> Vec<u8> {
    fs::read(in_repository("tests/fixtures/models/tiny").join(name)).unwrap()
}

/// Serves the tiny model under any name of `org`. The name may say how the Hub misbehaves.
struct Hub {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
    folder: Folder,
}

impl Hub {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                let log = log.clone();
                thread::spawn(move || answer(stream.unwrap(), &log));
            }
        });
        Self { url, requests, folder: folder() }
    }

    fn render(&self, model: &str) -> Command {
        let mut command = self.folder.command(&["render", "-m", model, "chat.json"]);
        command.env_clear().env("HF_ENDPOINT", &self.url);
        command.env("HF_HOME", self.folder.path("hf")).env("CHATPARITY_CACHE", self.folder.path("cache"));
        command
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn answer(mut stream: TcpStream, log: &Mutex<Vec<String>>) {
    let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
    let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let Some((method, path)) = head.first().and_then(|line| line.strip_suffix(" HTTP/1.1")?.split_once(' '))
    else {
        return;
    };
    log.lock().unwrap().push(path.into());
    let has_token = head.iter().any(|line| line.ends_with("Bearer key"));
    let file = path.rsplit('/').next().unwrap();

    let (status, code, body) = match path {
        _ if !path.contains("/org/") => (401, "", Vec::new()),
        _ if path.contains("/revision/none") => (404, "RevisionNotFound", Vec::new()),
        _ if path.contains("/org/unreachable") => return,
        _ if path.starts_with("/api/") => {
            let files = FILES.iter().chain(&["model.safetensors"]).map(|name| json!({"rfilename": name}));
            let info = json!({"id": "org/tiny", "sha": COMMIT, "siblings": Vec::from_iter(files)});
            (200, "", info.to_string().into())
        }
        _ if path.starts_with("/org/gated") && !has_token => (401, "GatedRepo", Vec::new()),
        _ if path.starts_with("/org/silent") => return lines.for_each(drop),
        _ => (200, "", tiny_file(file)),
    };
    let head = format!(
        "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}\r\nETag: \"{file}\"\r\n\
         X-Repo-Commit: {COMMIT}\r\nX-Error-Code: {code}\r\n\r\n",
        body.len()
    );
    let is_cut_short = path.starts_with("/org/cut") && file == "tokenizer.json";
    let sent = if method == "HEAD" { 0 } else { body.len() - usize::from(is_cut_short) };
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).ok();
}

#[test]
fn a_hub_model_is_downloaded_once_and_without_its_weights() {
    let hub = Hub::start();
    assert_eq!(Run::of(&mut hub.render("org/tiny")).exits(0).stdout, RENDERED);
    assert!(!hub.take_requests().iter().any(|path| path.contains("safetensors")));
    assert_eq!(hub.folder.read("hf/hub/models--org--tiny/refs/main"), COMMIT);

    Run::of(hub.render("org/tiny").arg("--tokens")).exits(0);
    assert_eq!(Run::of(&mut hub.render(&format!("org/tiny@{COMMIT}"))).exits(0).stdout, RENDERED);
    assert_eq!(hub.take_requests(), [""; 0]);
}

#[test]
fn runs_at_the_same_time_share_one_download() {
    let hub = Hub::start();
    let runs: Vec<_> =
        (0..4).map(|_| hub.render("org/tiny").stdout(Stdio::piped()).spawn().unwrap()).collect();
    for run in runs {
        assert_eq!(run.wait_with_output().unwrap().stdout, RENDERED.as_bytes());
    }
    let heads_and_gets = hub.take_requests().iter().filter(|path| path.contains("/resolve/")).count();
    assert_eq!(heads_and_gets, 2 * FILES.len());
}

#[test]
fn offline_uses_what_python_cached_and_asks_nothing() {
    let hub = Hub::start();
    let offline = || Run::of(hub.render("org/tiny").env("HF_HUB_OFFLINE", "1"));
    offline().exits(2).complains("HF_HUB_OFFLINE is set");

    hub.folder.write("hf/hub/models--org--tiny/refs/main", COMMIT);
    for file in FILES {
        hub.folder.write(&format!("hf/hub/models--org--tiny/snapshots/{COMMIT}/{file}"), tiny_file(file));
    }
    assert_eq!(offline().exits(0).stdout, RENDERED);
    assert_eq!(hub.take_requests(), [""; 0]);
}

#[test]
fn a_download_cut_short_is_not_taken_for_the_model() {
    let hub = Hub::start();
    let model = format!("org/cut@{COMMIT}");
    Run::of(&mut hub.render(&model)).exits(2).complains("cannot download org/cut");
    Run::of(hub.render(&model).env("HF_HUB_OFFLINE", "1")).exits(2).complains("not in the cache");
}

#[test]
fn a_gated_model_needs_a_token() {
    let hub = Hub::start();
    Run::of(&mut hub.render("org/gated")).exits(2).complains("org/gated is gated").complains("HF_TOKEN");
    assert_eq!(Run::of(hub.render("org/gated").env("HF_TOKEN", "key")).exits(0).stdout, RENDERED);
}

#[test]
fn each_fault_of_the_hub_has_its_cause_and_next_step() {
    let hub = Hub::start();
    for (model, cause, next_step) in [
        ("nobody/tiny", "was not found on the Hub", "check the spelling"),
        ("org/tiny@none", "has no revision `none`", "name a branch"),
        ("org/unreachable", "cannot download org/unreachable", "check the network"),
    ] {
        Run::of(&mut hub.render(model)).exits(2).complains(cause).complains(next_step);
    }
    Run::of(hub.render("org/silent").env("HF_HUB_DOWNLOAD_TIMEOUT", "1"))
        .exits(2)
        .complains("no answer in 1 s");
}

#[test]
fn a_model_with_no_template_gets_chatml_and_says_so() {
    let folder = folder();
    folder.write("base model/tokenizer.json", tiny_file("tokenizer.json"));
    let run = folder.run(&["render", "-m", "base model", "chat.json"]).exits(0).complains("ChatML");
    assert_eq!(run.stdout, RENDERED);
}

#[test]
fn a_template_file_gives_text_however_it_was_saved() {
    let folder = folder();
    folder.write("模板.JINJA", "\u{feff}{{ messages[0].content }}\r\n!\r\n");
    assert_eq!(folder.run(&["render", "-m", "模板.JINJA", "chat.json"]).exits(0).stdout, "Hi\n!");
    folder.run(&["render", "-m", "模板.JINJA", "chat.json", "--tokens"]).exits(2).complains("text only");
}

#[test]
fn a_gguf_file_gives_its_template_and_special_tokens() {
    let number = |value: u64, width: usize| value.to_le_bytes()[..width].to_vec();
    let string = |text: &str| [number(text.len() as u64, 8), text.into()].concat();
    let header = [
        [b"GGUF".into(), number(3, 4), number(0, 8), number(3, 8)].concat(),
        [string("tokenizer.chat_template"), number(8, 4), string("{{ messages[0].content + eos_token }}")]
            .concat(),
        [string("tokenizer.ggml.tokens"), number(9, 4), number(8, 4), number(1, 8), string("</s>")].concat(),
        [string("tokenizer.ggml.eos_token_id"), number(4, 4), number(0, 4)].concat(),
    ]
    .concat();
    let folder = folder();
    folder.write("whole.gguf", &header).write("cut.gguf", &header[..60]);
    assert_eq!(folder.run(&["render", "-m", "whole.gguf", "chat.json"]).exits(0).stdout, "Hi</s>");
    folder.run(&["render", "-m", "cut.gguf", "chat.json"]).exits(2).complains("ends inside its header");
}

#[test]
fn what_is_not_a_model_is_named() {
    let folder = folder();
    folder.write("empty/notes.txt", "");
    for (model, cause) in [
        ("empty", "empty is not a model folder"),
        ("chat.json", "chat.json is not a model"),
        ("./missing", "no such file or folder"),
    ] {
        folder.run(&["render", "-m", model, "chat.json"]).exits(2).complains(cause);
    }
}
