//! Reads sound as Transformers does: channels are averaged, then resampled.

use std::io::{self, Read, Seek, SeekFrom};

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};

use crate::media::error::{MediaError, Result};
use crate::media::source::{Reader, Source};

const RATES: std::ops::RangeInclusive<usize> = 1_000..=768_000;

/// Samples of the lower rate in the resampler's filter. This many give it about the cut-off of soxr's.
const FILTER_LENGTH: usize = 320;

/// The number of samples at `rate`. It may stop counting at `enough`.
pub(in crate::media) fn measure(source: &Source, rate: usize, enough: usize) -> Result<usize> {
    let recording = Recording::open(source)?;
    let own_rate = recording.rate;
    let length = match recording.stated_length {
        Some(length) => length,
        None => recording.read_mono((enough * own_rate).div_ceil(rate))?.len(),
    };
    if length == 0 {
        return Err(MediaError::input("the recording holds no samples"));
    }
    Ok(length.saturating_mul(rate).div_ceil(own_rate))
}

/// The first `length` samples at `rate`, where [`measure`] found at least so many.
pub(in crate::media) fn decode(source: &Source, rate: usize, length: usize) -> Result<Vec<f32>> {
    let recording = Recording::open(source)?;
    let own_rate = recording.rate;
    // The resampler's filter looks a little past the last sample that is kept.
    let mono = recording.read_mono((length * own_rate).div_ceil(rate) + own_rate)?;
    let found = (mono.len() * rate).div_ceil(own_rate);
    if found < length {
        let seconds = |samples| samples as f64 / rate as f64;
        return Err(MediaError::damaged(format_args!(
            "it ends after {:.3} of {:.3} s",
            seconds(found),
            seconds(length)
        )));
    }
    let mut samples = if own_rate == rate { mono } else { resample(&mono, own_rate, rate)? };
    samples.resize(length, 0.0);
    Ok(samples)
}

fn resample(samples: &[f32], from: usize, to: usize) -> Result<Vec<f32>> {
    let chunk = FILTER_LENGTH * from / from.min(to);
    let mut resampler =
        Fft::new_custom(from, to, chunk, 1, 1, WindowFunction::BlackmanHarris2, FixedSync::Both)
            .map_err(MediaError::input)?;
    let input = InterleavedSlice::new(samples, 1, samples.len()).map_err(MediaError::input)?;
    Ok(resampler.process_all(&input, samples.len(), None).map_err(MediaError::input)?.take_data())
}

struct Recording {
    container: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    rate: usize,
    stated_length: Option<usize>,
}

impl Recording {
    fn open(source: &Source) -> Result<Self> {
        let unknown = || MediaError::input("the file is not a WAV, FLAC, MP3 or Ogg Vorbis recording");
        let failure = |error| match error {
            Error::Unsupported(_) => unknown(),
            other => MediaError::damaged(other),
        };
        let seekable = Seekable { reader: source.open()?, length: source.length() };
        let stream = MediaSourceStream::new(Box::new(seekable), Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(failure)?;
        let track = container.default_track(TrackType::Audio).ok_or_else(unknown)?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(unknown)?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &AudioDecoderOptions::default())
            .map_err(|error| match error {
                Error::Unsupported(_) => MediaError::unsupported("its codec is not PCM, FLAC, MP3 or Vorbis"),
                other => MediaError::damaged(other),
            })?;
        let rate = codec.sample_rate.unwrap_or(0) as usize;
        if !RATES.contains(&rate) {
            return Err(MediaError::Input(format!("its sampling rate of {rate} Hz is outside {RATES:?}")));
        }
        // Without its encoder's tag, the length of an MP3 is a guess from the bit rate.
        let is_exact = codec.codec != CODEC_ID_MP3 || track.delay.is_some();
        let stated_length = track.num_frames.filter(|_| is_exact).map(|length| length as usize);
        Ok(Self { track: track.id, container, decoder, rate, stated_length })
    }

    /// Decodes until the recording ends or `enough` samples are read.
    fn read_mono(mut self, enough: usize) -> Result<Vec<f32>> {
        let (mut mono, mut interleaved) = (Vec::new(), Vec::<f32>::new());
        while mono.len() < enough {
            let packet = match self.container.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => packet,
                Ok(Some(_)) => continue,
                Ok(None) => break,
                // A stream of unknown length ends this way. If the length is known, the caller finds it short.
                Err(Error::IoError(cause)) if cause.kind() == io::ErrorKind::UnexpectedEof => break,
                Err(error) => return Err(MediaError::damaged(error)),
            };
            let decoded = self.decoder.decode(&packet).map_err(MediaError::damaged)?;
            let channels = decoded.spec().channels().count().max(1);
            interleaved.resize(decoded.samples_interleaved(), 0.0);
            decoded.copy_to_slice_interleaved(&mut interleaved);
            mono.extend(
                interleaved.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32),
            );
        }
        if !mono.iter().all(|sample| sample.is_finite()) {
            return Err(MediaError::damaged("some samples are not numbers"));
        }
        mono.truncate(self.stated_length.unwrap_or(usize::MAX));
        Ok(mono)
    }
}

/// A source in the form that Symphonia takes.
struct Seekable {
    reader: Box<dyn Reader>,
    length: u64,
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

impl Seek for Seekable {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.reader.seek(position)
    }
}

impl MediaSource for Seekable {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
