//! Reads video with the `ffprobe` and `ffmpeg` programs.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::media::error::{MediaError, Result};
use crate::media::memo::Memo;
use crate::media::picture::{Picture, Size};
use crate::media::source::{Identity, Source, unreadable};

/// Containers that hold their own frames. Playlists, which name other files and URLs, are left out.
const CONTAINERS: &str = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif";
/// The first video stream that is not cover art.
const STREAM: &str = "V:0";

/// Up to this many pixels in all, starting ffmpeg costs more than decoding every frame.
const SHORT_CLIP_PIXELS: usize = 1 << 20;

// Either program takes about 70 ms to start, and a file comes back with each turn, model and sampling.
static STREAMS: LazyLock<Memo<Identity, Stream, 1024>> = LazyLock::new(Memo::default);
static SHORT_CLIPS: LazyLock<Memo<Identity, Arc<[Picture]>, 8>> = LazyLock::new(Memo::default);

/// A video's frames, once upright.
#[derive(Clone, Copy, Debug)]
pub(in crate::media) struct Stream {
    pub size: Size,
    pub frames: usize,
    /// Frames a second, on average.
    pub rate: f64,
}

#[derive(Deserialize)]
struct Probe {
    #[serde(default)]
    streams: Vec<ProbedStream>,
    #[serde(default)]
    packets: Vec<ProbedPacket>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedStream {
    width: usize,
    height: usize,
    avg_frame_rate: String,
    r_frame_rate: String,
    nb_frames: String,
    duration_ts: Option<i64>,
    side_data_list: Vec<SideData>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SideData {
    rotation: i32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedPacket {
    flags: String,
}

pub(in crate::media) fn measure(source: &Source) -> Result<Stream> {
    STREAMS.get_or(source.identity(), || run_ffprobe(source))
}

/// Hands over the frames at these rising indices, one at a time.
pub(in crate::media) fn decode(
    source: &Source,
    stream: Stream,
    indices: &[usize],
    take: impl FnMut(Picture) -> Result<()>,
) -> Result<()> {
    if stream.frames.saturating_mul(stream.size.area()) > SHORT_CLIP_PIXELS {
        return run_ffmpeg(source, stream.size, indices, take);
    }
    let clip = SHORT_CLIPS.get_or(source.identity(), || {
        let mut frames = Vec::new();
        run_ffmpeg(source, stream.size, &Vec::from_iter(0..stream.frames), |frame| {
            frames.push(frame);
            Ok(())
        })?;
        Ok(frames.into())
    })?;
    indices.iter().filter_map(|index| clip.get(*index)).cloned().try_for_each(take)
}

/// Counts the frames without decoding them, since many containers do not state the number.
fn run_ffprobe(source: &Source) -> Result<Stream> {
    const ENTRIES: &str = "stream=width,height,avg_frame_rate,r_frame_rate,nb_frames,duration_ts:\
        stream_side_data=rotation:packet=flags";
    let input = Input::new(source)?;
    let output = (input.command("ffprobe"))
        .args(["-select_streams", STREAM, "-show_entries", ENTRIES, "-of", "json=compact=1"])
        .output()
        .map_err(|cause| cannot_run("ffprobe", &cause))?;
    if !output.status.success() {
        let cause = input.first_complaint(&output.stderr);
        return Err(MediaError::Input(format!("the file is not a video, or is truncated: {cause}")));
    }
    let probe: Probe = serde_json::from_slice(&output.stdout).map_err(MediaError::damaged)?;
    let stream = probe.streams.first().ok_or_else(|| MediaError::input("the file holds no video"))?;
    let stated = stream.nb_frames.parse().unwrap_or(0).max(probe.packets.len());
    // AVI counts empty slots as frames. If it is whole, it lasts as many ticks as it has slots.
    if probe.packets.len() < stated && stream.duration_ts != i64::try_from(stated).ok() {
        return Err(MediaError::damaged(format_args!("it holds {} of {stated} frames", probe.packets.len())));
    }
    if !output.stderr.is_empty() {
        return Err(MediaError::damaged(input.first_complaint(&output.stderr)));
    }
    // An edit list marks the frames that it cuts as discarded.
    let frames = probe.packets.iter().filter(|packet| !packet.flags.contains('D')).count();
    let rate = ratio(&stream.avg_frame_rate).or_else(|| ratio(&stream.r_frame_rate)).filter(|_| frames > 0);
    let rate = rate.ok_or_else(|| MediaError::damaged("it has no frames"))?
        * (probe.packets.len() as f64 / stated as f64);
    let size = Size { width: stream.width, height: stream.height }.checked()?;
    let sideways = stream.side_data_list.iter().any(|data| data.rotation.rem_euclid(180) == 90);
    Ok(Stream { size: if sideways { size.transposed() } else { size }, frames, rate })
}

fn run_ffmpeg(
    source: &Source,
    size: Size,
    indices: &[usize],
    mut take: impl FnMut(Picture) -> Result<()>,
) -> Result<()> {
    let input = Input::new(source)?;
    let failed = |cause| cannot_run("ffmpeg", &cause);
    // A pipe could fill up while we wait for frames.
    let mut log = tempfile::tempfile().map_err(failed)?;
    let mut ffmpeg = (input.command("ffmpeg"))
        .args(["-nostdin", "-xerror", "-map", &format!("0:{STREAM}"), "-fps_mode", "passthrough"])
        .args(["-vf", &format!("select='{}'", selection(indices)), "-frames:v", &indices.len().to_string()])
        .args(["-sws_flags", "bilinear", "-pix_fmt", "rgb24", "-f", "rawvideo", "pipe:1"])
        .stdout(Stdio::piped())
        .stderr(log.try_clone().map_err(failed)?)
        .spawn()
        .map_err(failed)?;

    let mut decoded = 0;
    // Dropping the pipe ends ffmpeg, should `take` fail.
    let taken = ffmpeg.stdout.take().map_or(Ok(()), |mut pipe| {
        loop {
            let mut rgb = vec![0; 3 * size.area()];
            if pipe.read_exact(&mut rgb).is_err() {
                return Ok(());
            }
            take(Picture { size, rgb })?;
            decoded += 1;
        }
    });
    let status = ffmpeg.wait().map_err(failed)?;
    taken.and_then(|()| {
        let mut complaints = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut complaints)).map_err(failed)?;
        if !status.success() {
            return Err(MediaError::Input(format!(
                "ffmpeg cannot decode it: {}",
                input.first_complaint(&complaints)
            )));
        }
        if decoded != indices.len() {
            return Err(MediaError::damaged(format_args!("{decoded} of {} frames decode", indices.len())));
        }
        Ok(())
    })
}

/// An ffmpeg expression that holds for these frame numbers. It bisects, as ffmpeg limits nesting.
fn selection(indices: &[usize]) -> String {
    match *indices {
        [] => "0".into(),
        [only] => format!("eq(n,{only})"),
        [first, .., last] if last - first + 1 == indices.len() => format!("between(n,{first},{last})"),
        _ => {
            let (early, late) = indices.split_at(indices.len() / 2);
            format!("if(lt(n,{}),{},{})", late[0], selection(early), selection(late))
        }
    }
}

fn ratio(text: &str) -> Option<f64> {
    let (numerator, denominator) = text.split_once('/')?;
    Some(numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?).filter(|ratio| ratio.is_normal())
}

fn cannot_run(program: &str, cause: &io::Error) -> MediaError {
    MediaError::Unsupported(match cause.kind() {
        io::ErrorKind::NotFound => {
            format!("video needs ffmpeg, but `{program}` is not on PATH; install ffmpeg")
        }
        _ => format!("cannot run {program}: {cause}"),
    })
}

/// A video as a file that both programs can seek in.
struct Input {
    url: OsString,
    _copy: Option<NamedTempFile>,
}

impl Input {
    fn new(source: &Source) -> Result<Self> {
        // With its protocol spelt out, no name reads as an option or as another protocol.
        let url = |path: &Path| OsString::from_iter(["file:".as_ref(), path.as_os_str()]);
        Ok(match source {
            Source::File(file) => Self { url: url(&file.path), _copy: None },
            Source::Inline(bytes) => {
                let mut copy = NamedTempFile::new().map_err(unreadable)?;
                copy.write_all(bytes).map_err(unreadable)?;
                Self { url: url(copy.path()), _copy: Some(copy) }
            }
        })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.args(["-v", "error", "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS]);
        command.args(["-max_pixels", &Size::MAX_AREA.to_string(), "-i"]).arg(&self.url).stdin(Stdio::null());
        command
    }

    /// The first line of a log, less the file's name and the `[demuxer @ address]` that changes each run.
    fn first_complaint(&self, log: &[u8]) -> String {
        let log = String::from_utf8_lossy(log).replace(&format!("{}: ", self.url.display()), "");
        let line = log.lines().next().unwrap_or("no reason given");
        match line.rsplit_once("] ").filter(|_| line.starts_with('[')).map_or(line, |(_, rest)| rest) {
            refusal if refusal.contains("not on whitelist") => format!("the formats read are {CONTAINERS}"),
            complaint => complaint.into(),
        }
    }
}
