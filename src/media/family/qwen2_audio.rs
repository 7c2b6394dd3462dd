//! Qwen2-Audio: Whisper's log-mel frames, four to a token.

use std::sync::Arc;

use super::{Family, Plan, Tokens};
use crate::media::MediaKind;
use crate::media::decode::audio;
use crate::media::error::Result;
use crate::media::features::Features;
use crate::media::log_mel::{self, LogMel};
use crate::media::sampling::Sampling;
use crate::media::settings::Config;
use crate::media::source::Source;
use crate::media::tensor::{Tensor, Values};

#[derive(Debug)]
struct Qwen2Audio {
    tokens: Tokens,
    log_mel: Arc<LogMel>,
    /// Samples that every recording is cut or padded to.
    window: usize,
}

pub(super) fn load(config: &Config) -> Result<Arc<dyn Family>> {
    let audio = &config.audio;
    audio.of_class("feature_extractor_type", &["WhisperFeatureExtractor"])?;
    audio.only("sampling_rate", log_mel::RATE)?;
    audio.only("n_fft", log_mel::FRAME)?;
    audio.only("hop_length", log_mel::HOP)?;
    audio.only("dither", 0.0)?;
    audio.only("padding_value", 0.0)?;
    audio.only("padding_side", String::from("right"))?;
    let token = config.processor.or("audio_token", "<|AUDIO|>".into())?;
    Ok(Arc::new(Qwen2Audio {
        tokens: Tokens::repeated(config.tokens.or("audio_token", token)?),
        log_mel: Arc::new(LogMel::new(audio.count("feature_size", 80, 512)?)),
        window: audio.count("chunk_length", 30, 3600)? * log_mel::RATE,
    }))
}

impl Family for Qwen2Audio {
    fn tokens(&self, kind: MediaKind) -> Option<&Tokens> {
        (kind == MediaKind::Audio).then_some(&self.tokens)
    }

    fn plan(&self, _: MediaKind, source: &Source, _: Sampling) -> Result<Plan> {
        let (log_mel, window) = (self.log_mel.clone(), self.window);
        let found = audio::measure(source, log_mel::RATE, window + 1)?;
        let samples = found.min(window);
        let (heard, frames) = (samples.div_ceil(log_mel::HOP), window / log_mel::HOP);
        // The encoder halves the frames twice: by a strided convolution, then by pooling.
        let tokens = heard.div_ceil(2) / 2;
        let plan = Plan::new(self.tokens.features(tokens)?, tokens, move |source| {
            let bands = log_mel.spectrogram(&audio::decode(source, log_mel::RATE, samples)?, window)?;
            let mask = (0..frames).map(|frame| i64::from(frame < heard)).collect();
            Ok(Features::new([
                ("input_features", Tensor::new(&[1, bands.len() / frames, frames], Values::Floats(bands))),
                ("feature_attention_mask", Tensor::new(&[1, frames], Values::Integers(mask))),
            ]))
        });
        Ok(Plan { cut_short: found > window, ..plan })
    }
}
