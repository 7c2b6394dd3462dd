//! Parallel work on a stream, with the results in order and only a few held at once.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use rayon::ThreadPool;

/// The items that have been read, and that no thread has begun.
#[derive(Default)]
pub(super) struct Backlog(AtomicUsize);

impl Backlog {
    /// Only then should work split itself among threads. One that waits for its parts takes up the next
    /// item meanwhile, and so holds back the result that is due first.
    pub fn is_empty(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

/// Runs `work` on the pool. The items are read, and the results taken, on the calling thread.
pub(super) fn map<T: Send, U: Send, B>(
    pool: &ThreadPool,
    mut items: impl Iterator<Item = T>,
    work: impl Fn(T, &Backlog) -> U + Sync,
    mut take: impl FnMut(U) -> ControlFlow<B>,
) -> ControlFlow<B> {
    // One item for each thread to work on, and one for it to go on with behind a slow neighbour.
    let window = 2 * pool.current_num_threads();
    let backlog = Backlog::default();
    let work = &|item| {
        backlog.0.fetch_sub(1, Relaxed);
        work(item, &backlog)
    };
    pool.in_place_scope_fifo(|scope| {
        let mut results = VecDeque::new();
        loop {
            for item in items.by_ref().take(window - results.len()) {
                backlog.0.fetch_add(1, Relaxed);
                let (sender, receiver) = mpsc::sync_channel(1);
                // Sending fails only if the results are no longer wanted.
                scope.spawn_fifo(move |_| drop(sender.send(work(item))));
                results.push_back(receiver);
            }
            // Receiving fails only if the work panicked, and the scope passes that on.
            match results.pop_front().and_then(|receiver| receiver.recv().ok()) {
                Some(result) => take(result)?,
                None => return ControlFlow::Continue(()),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use super::*;

    #[test]
    fn results_keep_their_order_and_reading_stays_just_ahead() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let (read, mut taken) = (Cell::new(0), Vec::new());
        let slow_at_times = |item: u64, _: &Backlog| {
            std::thread::sleep(Duration::from_millis(3 - item % 4));
            item
        };
        let end = map(&pool, (0..).inspect(|item| read.set(*item)), slow_at_times, |item| {
            assert!(read.get() < item + 6);
            taken.push(item);
            if item == 20 { ControlFlow::Break("enough") } else { ControlFlow::Continue(()) }
        });
        assert_eq!((end, taken), (ControlFlow::Break("enough"), (0..=20).collect()));
    }
}
