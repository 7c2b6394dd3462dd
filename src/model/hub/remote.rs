//! Requests to the Hub, with a time limit and errors in the user's terms.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use hf_hub::progress::{Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError, HFRepositorySync, HFResult, RepoTypeModel};

use super::is_commit;
use crate::model::ModelError;

const DEFAULT_TIMEOUT_SECONDS: u64 = 20;

pub(super) struct Remote<'a> {
    pub id: &'a str,
    pub revision: &'a str,
}

impl Remote<'_> {
    /// The revision's commit, and the files in it.
    pub fn list(&self) -> Result<(String, Vec<String>), ModelError> {
        let revision = self.revision.to_owned();
        let info = self.watch(move |repository, _| repository.info().revision(revision).send())?;
        match (info.sha, info.siblings) {
            (Some(commit), Some(files)) if is_commit(&commit) => {
                Ok((commit, files.into_iter().map(|file| file.rfilename).collect()))
            }
            _ => Err(self.unreachable("its answer names no commit or no files")),
        }
    }

    pub fn download(&self, commit: &str, files: Vec<String>) -> Result<(), ModelError> {
        let commit = commit.to_owned();
        self.watch(move |repository, progress| {
            files.into_iter().try_for_each(|file| {
                let request = repository.download_file().filename(file).revision(&commit);
                request.progress(progress.clone()).send().map(drop)
            })
        })
    }

    /// Runs the job on a thread of its own and gives up when it stops making progress, because
    /// `hf-hub` has no timeout for some of its requests.
    fn watch<T: Send + 'static>(
        &self,
        job: impl FnOnce(HFRepositorySync<RepoTypeModel>, Progress) -> HFResult<T> + Send + 'static,
    ) -> Result<T, ModelError> {
        let (sender, receiver) = mpsc::channel();
        let id = self.id.to_owned();
        thread::spawn(move || {
            let (owner, name) = hf_hub::split_id(&id);
            let progress = Progress::new(Heartbeat(sender.clone()));
            let client = HFClient::builder().retry_max_attempts(2).build_sync();
            sender.send(Some(client.and_then(|client| job(client.model(owner, name), progress)))).ok();
        });
        let setting = env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
        let seconds = setting.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        loop {
            match receiver.recv_timeout(Duration::from_secs(seconds)) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome.map_err(|error| self.explain(&error)),
                Err(RecvTimeoutError::Timeout) => {
                    return Err(
                        self.unreachable(&format!("no answer in {seconds} s (HF_HUB_DOWNLOAD_TIMEOUT)"))
                    );
                }
                Err(stopped) => return Err(self.unreachable(&stopped.to_string())),
            }
        }
    }

    fn explain(&self, error: &HFError) -> ModelError {
        let Self { id, revision } = self;
        match error {
            HFError::AuthRequired { context } | HFError::Forbidden { context }
                if context.error_code.as_deref() == Some("GatedRepo") =>
            {
                ModelError::unavailable(format!(
                    "{id} is gated; accept its terms at https://huggingface.co/{id}, and set HF_TOKEN to a \
                     token of that account"
                ))
            }
            HFError::RevisionNotFound { context: Some(context), .. }
                if context.error_code.as_deref() == Some("RevisionNotFound") =>
            {
                ModelError::not_found(format!(
                    "{id} has no revision `{revision}`; name a branch, tag or commit"
                ))
            }
            // To a stranger, the Hub gives the same answer for a private model as for none.
            HFError::AuthRequired { .. }
            | HFError::Forbidden { .. }
            | HFError::RepoNotFound { .. }
            | HFError::RevisionNotFound { .. } => ModelError::not_found(format!(
                "{id}@{revision} was not found on the Hub, and there is no such folder; check the \
                     spelling, or set HF_TOKEN if the model is private or gated"
            )),
            HFError::Io(cause) => ModelError::unavailable(format!(
                "cannot store {id} in {}: {cause}; free some space, or set HF_HOME to another folder",
                hf_hub::resolve_cache_dir().display()
            )),
            _ => {
                let causes =
                    std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
                self.unreachable(&causes.last().unwrap_or(error).to_string())
            }
        }
    }

    fn unreachable(&self, cause: &str) -> ModelError {
        ModelError::unavailable(format!(
            "cannot download {} from the Hub: {cause}; check the network and HF_ENDPOINT, or give a local \
             model folder",
            self.id
        ))
    }
}

/// Sends `None` for each sign of life.
struct Heartbeat<T>(Sender<Option<T>>);

impl<T: Send> ProgressHandler for Heartbeat<T> {
    fn on_progress(&self, _: &ProgressEvent) {
        self.0.send(None).ok();
    }
}
