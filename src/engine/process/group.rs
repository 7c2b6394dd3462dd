//! Ends a child and all that it started, even when we are killed ourselves.

use std::io;
use std::process::{Child, Command};

/// A process group that lasts as long as this value.
///
/// Its leader is a shell that waits on a pipe from us and then kills the group. The pipe closes
/// however we end, so this also covers the signals that no handler could.
#[cfg(unix)]
pub(super) struct Group {
    leader: Child,
}

#[cfg(unix)]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = Self { leader };
        let child = command.process_group(group.leader.id().cast_signed()).spawn()?;
        Ok((group, child))
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.leader.wait();
    }
}

/// Elsewhere only the child itself is ended.
#[cfg(not(unix))]
pub(super) struct Group;

#[cfg(not(unix))]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        Ok((Self, command.spawn()?))
    }
}
