//! The paths that passes have taken: for each item, a tree that forks where a read gave another value.

use std::ops::Range;

use minijinja::Value;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access::{Access, Outside};
use super::seen::Seen;
use crate::jinja::budget;
use crate::jinja::python::{namespace, py};

/// A turn reads one way while it is the last, another while its round lasts, and a third as history.
/// An item that keeps reading differently is not worth noting.
const MOST_PATHS: usize = 8;

/// Past this much, passes are only run. It is well within a render's own allowance.
const MOST_BYTES: usize = 32 << 20;

/// The number of a loop, and the address of one of its items.
pub(super) type Key = (usize, usize);

#[derive(Default)]
pub(super) struct Paths {
    trees: FxHashMap<Key, Tree>,
    /// Each path lies in a row, from where it leaves an older one.
    nodes: Vec<Node>,
    /// Those after this many belong to the pass that is running.
    finished_nodes: usize,
    text: String,
    bytes: usize,
}

struct Tree {
    /// Held so that no other item gets its address.
    _item: Value,
    root: usize,
    paths: usize,
}

enum Node {
    /// An access, the value that it read or assigned, and the node to try for another value.
    Access(usize, Seen, Option<usize>),
    /// The pass's text, and its generation blocks from the start of that.
    End(Range<usize>, Vec<Range<usize>>),
}

pub(super) enum Followed<'p> {
    /// The pass would write this text, with these spans. Its assignments have been made.
    ToTheEnd(&'p str, &'p [Range<usize>]),
    /// The pass must be run. With a fork, its path is worth noting.
    Partly(Option<Fork>),
}

/// Where a new path leaves the known ones.
#[derive(Default)]
pub(super) struct Fork {
    /// How many accesses come before.
    pub shared: usize,
    /// The last node that was tried, unless the item is new.
    tried: Option<usize>,
}

impl Paths {
    /// With room for a usual conversation, which spares it being copied as it grows.
    pub fn new() -> Self {
        let trees = FxHashMap::with_capacity_and_hasher(28, FxBuildHasher);
        Self { trees, nodes: Vec::with_capacity(96), text: String::with_capacity(8 << 10), ..Self::default() }
    }

    /// Makes the accesses of the item's earlier passes, for as long as they go as one of those did.
    pub fn follow(&self, key: Key, accesses: &[Access], outside: &Outside) -> Followed<'_> {
        let Some(tree) = self.trees.get(&key) else { return Followed::Partly(Some(Fork::default())) };
        let (mut at, mut shared, mut replaced) = (tree.root, 0, Vec::new());
        let fork = loop {
            let (index, seen) = match &self.nodes[at] {
                Node::End(text, spans) => return Followed::ToTheEnd(&self.text[text.clone()], spans),
                Node::Access(index, seen, _) => (*index, seen),
            };
            match &accesses[index] {
                _ if budget::spend(4).is_err() => break None,
                Access::Read(reading) => match outside.read(reading).map(|value| self.branch(at, &value)) {
                    Ok(Ok(taken)) => at = taken,
                    Ok(Err(tried)) => break Some(Fork { shared, tried: Some(tried) }),
                    Err(_) => break None,
                },
                // Later reads must see it, so it is made now, and undone if one of them differs.
                Access::Assign(target, name) => {
                    let (Ok(target), Seen::Data(value)) = (outside.read(target), seen) else { break None };
                    let Some(before) = namespace::replace(&target, name, value.clone()) else { break None };
                    replaced.push((target, name, before));
                }
            }
            (at, shared) = (at + 1, shared + 1);
        };
        for (target, name, before) in replaced.into_iter().rev() {
            namespace::replace(&target, name, before);
        }
        Followed::Partly(fork.filter(|_| tree.paths < MOST_PATHS))
    }

    /// The node for this value among those of one read, or else the last of them.
    fn branch(&self, mut at: usize, value: &Value) -> Result<usize, usize> {
        loop {
            match &self.nodes[at] {
                Node::Access(_, seen, _) if seen.is(value) => return Ok(at),
                Node::Access(.., Some(other)) => at = *other,
                _ => return Err(at),
            }
        }
    }

    /// Adds to the path of the pass that is running. `None` if that path cannot be kept.
    pub fn note(&mut self, access: usize, value: &Value) -> Option<()> {
        let seen = self.hold(value)?;
        self.nodes.push(Node::Access(access, seen, None));
        Some(())
    }

    /// The value as it is kept for later renders, if it can be and there is room.
    pub fn hold(&mut self, value: &Value) -> Option<Seen> {
        let seen = Seen::of(value)?;
        // Each render has a list of messages of its own.
        let bytes = value.as_str().map_or_else(|| py(value).items().map_or(0, size_of_val), str::len);
        self.take_room(bytes).map(|()| seen)
    }

    /// Ends that path with what the pass wrote.
    pub fn finish(&mut self, key: Key, item: Value, fork: Fork, text: &str, spans: Vec<Range<usize>>) {
        if self.take_room(text.len() + size_of_val(spans.as_slice())).is_none() {
            return self.abandon();
        }
        self.nodes.push(Node::End(self.text.len()..self.text.len() + text.len(), spans));
        self.text.push_str(text);
        let first = std::mem::replace(&mut self.finished_nodes, self.nodes.len());
        self.trees.entry(key).or_insert(Tree { _item: item, root: first, paths: 0 }).paths += 1;
        if let Some(Node::Access(.., other)) = fork.tried.map(|tried| &mut self.nodes[tried]) {
            *other = Some(first);
        }
    }

    pub fn abandon(&mut self) {
        self.nodes.truncate(self.finished_nodes);
    }

    fn take_room(&mut self, bytes: usize) -> Option<()> {
        self.bytes += size_of::<Node>() + bytes;
        (self.bytes <= MOST_BYTES).then_some(())
    }
}
