//! From a view of a conversation to tokens: render, escape, expand media, tokenize.

use std::ops::Range;
use std::path::Path;

use super::conversation::{Conversation, View};
use super::escape::Escaper;
use super::media::{self, Attached};
use super::tokens::{self, Earlier};
use super::{Error, Rendered};
use crate::chat::Escape;
use crate::model::{Piece, Tokenizer};

/// A conversation as text and tokens.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The text that the tokens encode.
    pub rendered: Rendered,
    /// The token ids.
    pub input_ids: Vec<u32>,
    /// How many control tokens from the request were encoded as ordinary text.
    pub escapes: usize,
    /// For each generation span, its tokens. Only [`Encoder::encode_with_masks`] fills it in.
    pub(super) generated: Result<Vec<Range<usize>>, Error>,
    pub(crate) media: Option<Attached>,
    pieces: Vec<(Piece, usize)>,
}

impl Encoded {
    /// Which tokens lie in generation blocks, as Transformers' `assistant_masks`. If the template has no
    /// such block, none does; [`Renderer::rows`](super::Renderer::rows) can label those too.
    ///
    /// It fails where [`Rendered::generation_spans`] does.
    pub fn assistant_masks(&self) -> Result<Vec<bool>, Error> {
        let mut mask = vec![false; self.input_ids.len()];
        for tokens in self.generated.as_ref().map_err(Clone::clone)? {
            mask[tokens.clone()].fill(true);
        }
        Ok(mask)
    }
}

/// What is done to a text on its way to the tokenizer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Treatment<'p> {
    pub escape: Escape,
    /// Gives each media item its placeholders, as a processor does and a tokenizer does not.
    pub expand_media: bool,
    pub media_root: Option<&'p Path>,
}

impl Treatment<'_> {
    pub fn text(escape: Escape) -> Self {
        Self { escape, expand_media: false, media_root: None }
    }
}

pub(super) struct Encoder<'c> {
    pub conversation: &'c Conversation<'c>,
    pub tokenizer: &'c Tokenizer,
    escaper: Option<Escaper<'c>>,
    treatment: Treatment<'c>,
}

impl<'c> Encoder<'c> {
    pub fn new(conversation: &'c Conversation<'c>, treatment: Treatment<'c>) -> Result<Self, Error> {
        let model = conversation.renderer.model();
        let guard = conversation.compiled.guard(model, treatment.escape)?;
        let escaper = guard.map(|guard| Escaper::new(conversation, guard)).transpose()?;
        Ok(Self { conversation, tokenizer: model.tokenizer()?, escaper, treatment })
    }

    /// Takes over the ids of `earlier` for as far as its text is the same.
    pub fn encode(&self, view: View, earlier: Option<&Encoded>) -> Result<Encoded, Error> {
        let longest =
            || self.tokenizer.added_tokens().iter().map(|token| token.text.len()).max().unwrap_or_default();
        let longest_token = *self.conversation.renderer.longest_token.get_or_init(longest);
        let earlier = earlier.map(|it| Earlier {
            text: &it.rendered.text,
            ids: &it.input_ids,
            pieces: &it.pieces,
            longest_token,
        });
        self.run(view, false, earlier)
    }

    pub fn encode_with_masks(&self, view: View) -> Result<Encoded, Error> {
        self.run(view, true, None)
    }

    fn run(&self, view: View, with_masks: bool, earlier: Option<Earlier<'_>>) -> Result<Encoded, Error> {
        let mut rendered = self.conversation.render(view)?;
        let mut escaped = match &self.escaper {
            Some(escaper) => escaper.forged(view, &rendered.text)?,
            None => Vec::new(),
        };
        let expand =
            || media::expand(self.conversation, view, self.treatment.media_root, &mut rendered, &mut escaped);
        let media = self.treatment.expand_media.then(expand).transpose()?;

        let tokenize = |spans| tokens::tokenize(self.tokenizer, &rendered.text, &escaped, spans, earlier);
        let masked = if with_masks { rendered.generation_spans() } else { Ok(&[][..]) }.and_then(tokenize);
        // The ids are good even where the masks are not known.
        let (tokens, mask_error) = match masked {
            Ok(tokens) => (tokens, None),
            Err(error) => (tokenize(&[])?, Some(error)),
        };
        if let Some(escaper) = &self.escaper {
            escaper.check_ids(&rendered.text, &escaped, &tokens.ids)?;
        }
        Ok(Encoded {
            media: media.map(|media| media.locate(self.conversation, &tokens.ids)).transpose()?,
            rendered,
            input_ids: tokens.ids,
            escapes: escaped.len(),
            generated: mask_error.map_or(Ok(tokens.spanned), Err),
            pieces: tokens.pieces,
        })
    }
}
