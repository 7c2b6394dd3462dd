//! Seats for children: at most one a core, each used by one thread at a time.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::child::Child;

pub(super) struct Pool {
    free: Mutex<Vec<Seat>>,
    returned: Condvar,
}

#[derive(Default)]
struct Seat {
    child: Option<Child>,
    /// The model that the child has loaded most recently.
    model: String,
}

/// A seat, until this is dropped. An empty one is for its holder to fill.
pub(super) struct Lease<'a> {
    pool: &'a Pool,
    model: &'a str,
    pub child: Option<Child>,
}

impl Pool {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { free: Mutex::new((0..cores).map(|_| Seat::default()).collect()), returned: Condvar::new() }
    }

    /// Waits for a seat. A child that knows the model is best, and any child beats starting one.
    pub fn lease<'a>(&'a self, model: &'a str) -> Lease<'a> {
        let mut free = self.free();
        loop {
            let best = (0..free.len()).max_by_key(|&at| (free[at].child.is_some(), free[at].model == model));
            match best {
                Some(at) => return Lease { pool: self, model, child: free.swap_remove(at).child },
                None => free = self.returned.wait(free).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }

    fn free(&self) -> MutexGuard<'_, Vec<Seat>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pool {
    /// Lets the children wind down together, before each is waited for.
    fn drop(&mut self) {
        self.free().iter_mut().filter_map(|seat| seat.child.as_mut()).for_each(Child::dismiss);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.free().push(Seat { child: self.child.take(), model: self.model.into() });
        self.pool.returned.notify_one();
    }
}
