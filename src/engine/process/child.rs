//! One running program. A thread serves each of its pipes, so that it can never block us.

use std::io::{self, BufReader, Read, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::group::Group;
use crate::engine::protocol::{self, Line};
use crate::engine::{Response, excerpt};

/// How long a program gets to end by itself, once it has no more to do.
const GRACE: Duration = Duration::from_millis(500);
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 12;

pub(super) struct Child {
    process: process::Child,
    group: Option<Group>,
    requests: Option<Sender<Vec<u8>>>,
    lines: Receiver<Line>,
    /// Yields the end of stderr when it closes.
    stderr: Receiver<String>,
    has_answered: bool,
}

/// How a program failed to answer.
pub(super) enum Fault {
    Ended,
    Silent(Duration),
    Rubbish(String),
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (group, mut process) = Group::spawn(command)?;
        let (Some(mut stdin), Some(stdout), Some(errors)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

        let (requests, unwritten) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new().spawn(move || unwritten.iter().try_for_each(|line| stdin.write_all(&line)))?;

        let (read, lines) = mpsc::sync_channel(super::WINDOW);
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            while let Ok(Some(line)) = protocol::read_line(&mut stdout)
                && read.send(line).is_ok()
            {}
        })?;

        let (closed, stderr) = mpsc::channel();
        thread::Builder::new().spawn(move || closed.send(tail(errors)))?;

        Ok(Self { process, group: Some(group), requests: Some(requests), lines, stderr, has_answered: false })
    }

    /// A program that has stopped reading is found out by [`Self::receive`].
    pub fn send(&self, line: Vec<u8>) {
        if let Some(requests) = &self.requests {
            let _ = requests.send(line);
        }
    }

    pub fn receive(&mut self, id: u64, timeout: Duration) -> Result<Response, Fault> {
        let patience = if self.has_answered { timeout } else { timeout * 2 };
        let line = match self.lines.recv_timeout(patience) {
            Ok(line) => line.map_err(Fault::Rubbish)?,
            Err(RecvTimeoutError::Timeout) => return Err(Fault::Silent(patience)),
            Err(RecvTimeoutError::Disconnected) => return Err(Fault::Ended),
        };
        let response = protocol::parse_response(&line, id)
            .map_err(|cause| Fault::Rubbish(format!("{cause}: {}", excerpt(line.trim()))))?;
        self.has_answered = true;
        Ok(response)
    }

    /// Ends the program, and tells what happened to it with its last words.
    pub fn post_mortem(mut self, fault: Fault) -> String {
        let mut account = match fault {
            Fault::Ended => match self.wait_briefly() {
                Some(status) => format!("ended without an answer ({status})"),
                None => "closed its output without an answer".into(),
            },
            Fault::Silent(patience) => format!(
                "gave no answer in {} s (it must flush each line; --timeout allows more time)",
                patience.as_secs_f64()
            ),
            Fault::Rubbish(cause) => format!("printed a line that is not the response, as {cause}"),
        };
        self.kill();
        if let Ok(last_words) = self.stderr.recv_timeout(GRACE)
            && !last_words.is_empty()
        {
            account += &format!("\nits stderr ends:\n{last_words}");
        }
        account
    }

    fn wait_briefly(&mut self) -> Option<process::ExitStatus> {
        const STEPS: u32 = 250;
        (0..STEPS).find_map(|_| {
            let status = self.process.try_wait().ok().flatten();
            if status.is_none() {
                thread::sleep(GRACE / STEPS);
            }
            status
        })
    }

    fn kill(&mut self) {
        self.group = None;
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Closes the program's input, which asks it to end.
    pub fn dismiss(&mut self) {
        self.requests = None;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.dismiss();
        self.wait_briefly();
        self.kill();
    }
}

/// Reads to the end, and keeps the last few lines.
fn tail(mut stream: impl Read) -> String {
    let mut kept = Vec::new();
    let mut chunk = [0; STDERR_BYTES];
    while let Ok(count @ 1..) = stream.read(&mut chunk) {
        kept.extend_from_slice(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
}
