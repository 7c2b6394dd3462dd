//! A stand-in for an inference server, on a free port of the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock};
use std::thread;

use chatparity::{Renderer, Request};
use serde_json::{Value, json};

pub static TINY: LazyLock<Renderer> = LazyLock::new(|| Renderer::load(&super::tiny()).unwrap());

pub struct Call {
    pub path: String,
    pub authorization: Option<String>,
    pub body: Value,
}

pub type Reply = (u16, Value);

/// Serves until the tests end, and returns its URL.
pub fn serve(handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let handler = Arc::new(handler);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let handler = handler.clone();
            thread::spawn(move || {
                let (status, body) = handler(&read_call(&stream));
                let body = body.to_string();
                let head =
                    format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}", body.len());
                write!(stream, "{head}\r\n\r\n{body}")
            });
        }
    });
    url
}

fn read_call(stream: &TcpStream) -> Call {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name).map(str::to_owned));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Call {
        path: head[0].split(' ').nth(1).unwrap().into(),
        authorization: header("authorization: "),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    }
}

pub fn error(status: u16, message: &str) -> Reply {
    (status, json!({"error": {"message": message}}))
}

/// The text for a chat-completions body, with the changes that servers make to one.
pub fn render(body: &Value, template: Option<&str>) -> Result<String, String> {
    let mut messages = body["messages"].as_array().unwrap().clone();
    for message in &mut messages {
        if message["role"] == "developer" {
            message["role"] = "system".into();
        }
        if let Some(arguments) = message.pointer_mut("/tool_calls/0/function/arguments") {
            *arguments =
                serde_json::from_str(arguments.as_str().expect("arguments travel as a string")).unwrap();
        }
    }
    let mut request = Request::new(messages);
    request.add_generation_prompt = body["add_generation_prompt"] != false;
    request.chat_template = template.map(Into::into);
    TINY.render(&request).map(|rendered| rendered.text).map_err(|error| error.to_string())
}

pub fn ids(text: &str) -> Vec<u32> {
    let mut request = Request::new([json!({"content": text})]);
    request.chat_template = Some("{{ messages[0].content }}".into());
    TINY.encode(&request).unwrap().input_ids
}
