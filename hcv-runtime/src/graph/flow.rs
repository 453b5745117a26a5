//! Orders tasks so that their intermediates die early.
//!
//! Take a hundred steps of a filter, each with a sum. With all the sums last, a hundred images are alive at once; with
//! each sum right after its step, two are. The best order is hard to find in general, so a few cheap ones are compared.

use super::Graph;
use std::cmp::Reverse;

/// Up to this peak, the order and the fusion are chosen for speed alone.
pub(crate) const MODEST_BYTES: u128 = 64 << 20;
/// A task that shrinks what it reads by this factor, as a reduction does, counts as writing nothing.
const SHRINKING: u128 = 64;

/// Tasks that write and read buffers. Producers are added before their consumers.
#[derive(Default)]
pub(crate) struct Flow {
    pub tasks: Vec<Task>,
    pub buffers: Vec<Buffer>,
}

pub(crate) struct Task {
    /// Each once, and only those that another task writes: the rest are alive throughout.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

pub(crate) struct Buffer {
    pub bytes: u128,
    /// It outlives all the tasks.
    pub kept: bool,
    pub producer: Option<usize>,
    pub readers: Vec<usize>,
}

impl Flow {
    /// A graph's buffers, with no tasks yet.
    pub fn over(graph: &Graph) -> Flow {
        let mut flow = Flow::default();
        graph.buffers.iter().for_each(|buffer| _ = flow.add_buffer(buffer.bytes(), buffer.kept));
        flow
    }

    pub fn add_buffer(&mut self, bytes: usize, kept: bool) -> usize {
        self.buffers.push(Buffer { bytes: bytes as u128, kept, producer: None, readers: Vec::new() });
        self.buffers.len() - 1
    }

    pub fn add_task(&mut self, reads: impl Iterator<Item = usize>, writes: impl Iterator<Item = usize>) {
        let task = self.tasks.len();
        let mut reads = Vec::from_iter(reads.filter(|&buffer| self.buffers[buffer].producer.is_some()));
        reads.sort_unstable();
        reads.dedup();
        let writes = Vec::from_iter(writes);
        reads.iter().for_each(|&buffer| self.buffers[buffer].readers.push(task));
        writes.iter().for_each(|&buffer| self.buffers[buffer].producer = Some(task));
        self.tasks.push(Task { reads, writes });
    }

    pub fn producers(&self, task: usize) -> impl Iterator<Item = usize> {
        self.tasks[task].reads.iter().flat_map(|&buffer| self.buffers[buffer].producer)
    }

    fn consumers(&self, task: usize) -> impl Iterator<Item = usize> {
        self.tasks[task].writes.iter().flat_map(|&buffer| self.buffers[buffer].readers.iter().copied())
    }

    pub fn bytes<'a>(&self, buffers: impl IntoIterator<Item = &'a usize>) -> u128 {
        buffers.into_iter().map(|&buffer| self.buffers[buffer].bytes).sum()
    }

    /// Of the buffers that tasks write.
    pub fn largest_bytes(&self) -> u128 {
        self.buffers.iter().filter(|buffer| buffer.producer.is_some()).map(|buffer| buffer.bytes).max().unwrap_or(0)
    }

    /// The order with the lowest peak that was found, and that peak. The tasks' own order stays unless it is beaten.
    pub fn frugal_order(&self) -> (Vec<usize>, u128) {
        let given = Vec::from_iter(0..self.tasks.len());
        let mut best = (given.clone(), self.peak(&given));
        if best.1 > MODEST_BYTES {
            let depths = self.depths();
            for order in [given, self.depth_first(&depths), self.just_in_time(&depths)] {
                let order = self.with_early_releases(&order);
                let peak = self.peak(&order);
                if peak < best.1 {
                    best = (order, peak);
                }
            }
        }
        best
    }

    fn peak(&self, order: &[usize]) -> u128 {
        let mut walk = Walk::new(self);
        let mut alive = 0;
        let mut peak = 0;
        for &task in order {
            alive += self.bytes(&self.tasks[task].writes);
            peak = alive.max(peak);
            alive -= self.bytes(&walk.run(task));
        }
        peak
    }

    /// For each task, the longest chain of tasks before it.
    fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.tasks.len());
        for task in 0..self.tasks.len() {
            depths.push(self.producers(task).map(|producer| depths[producer] + 1).max().unwrap_or(0));
        }
        depths
    }

    /// Finishes one branch before it starts the next, the longest first. It suits trees and separate chains.
    fn depth_first(&self, depths: &[usize]) -> Vec<usize> {
        let ends = (0..self.tasks.len()).filter(|&task| self.consumers(task).next().is_none());
        // Each task is met twice: to put its producers on the stack, and after them.
        let mut stack = Vec::from_iter(ends.map(|task| (task, false)));
        stack.sort_by_key(|&(task, _)| Reverse((depths[task], task)));
        let mut is_seen = vec![false; self.tasks.len()];
        let mut order = Vec::new();
        while let Some((task, has_inputs)) = stack.pop() {
            if has_inputs {
                order.push(task);
            } else if !std::mem::replace(&mut is_seen[task], true) {
                stack.push((task, true));
                let first = stack.len();
                stack.extend(self.producers(task).map(|producer| (producer, false)));
                stack[first..].sort_by_key(|&(producer, _)| (depths[producer], Reverse(producer)));
            }
        }
        order
    }

    /// Puts each task just before its first consumer. It suits chains that feed each other as they go.
    fn just_in_time(&self, depths: &[usize]) -> Vec<usize> {
        let mut times = depths.to_vec();
        for task in (0..self.tasks.len()).rev() {
            times[task] = self.consumers(task).map(|consumer| times[consumer] - 1).min().unwrap_or(depths[task]);
        }
        let mut order = Vec::from_iter(0..self.tasks.len());
        order.sort_by_key(|&task| times[task]);
        order
    }

    /// Runs each task that frees as much as it takes as soon as it can.
    fn with_early_releases(&self, order: &[usize]) -> Vec<usize> {
        let mut walk = Walk::new(self);
        let mut hastened = Vec::with_capacity(order.len());
        for &planned in order {
            let mut candidates = vec![planned];
            while let Some(task) = candidates.pop() {
                if walk.has_run[task] || (task != planned && !walk.costs_nothing_now(task)) {
                    continue;
                }
                walk.run(task);
                hastened.push(task);
                candidates.extend(self.consumers(task));
                let nearly_dead = self.tasks[task].reads.iter().filter(|&&buffer| walk.readers_left[buffer] == 1);
                candidates.extend(nearly_dead.flat_map(|&buffer| &self.buffers[buffer].readers));
            }
        }
        hastened
    }
}

/// The state of a flow part of the way through an order.
pub(crate) struct Walk<'a> {
    flow: &'a Flow,
    has_run: Vec<bool>,
    readers_left: Vec<usize>,
}

impl Walk<'_> {
    pub fn new(flow: &Flow) -> Walk<'_> {
        let readers_left = flow.buffers.iter().map(|buffer| buffer.readers.len()).collect();
        Walk { flow, has_run: vec![false; flow.tasks.len()], readers_left }
    }

    /// Gives the buffers that are dead after the task.
    pub fn run(&mut self, task: usize) -> Vec<usize> {
        let Task { reads, writes } = &self.flow.tasks[task];
        self.has_run[task] = true;
        reads.iter().for_each(|&buffer| self.readers_left[buffer] -= 1);
        let is_dead = |&buffer: &usize| self.readers_left[buffer] == 0 && !self.flow.buffers[buffer].kept;
        reads.iter().chain(writes).copied().filter(is_dead).collect()
    }

    fn costs_nothing_now(&self, task: usize) -> bool {
        let flow = self.flow;
        let Task { reads, writes } = &self.flow.tasks[task];
        let freed = reads.iter().filter(|&&buffer| self.readers_left[buffer] == 1 && !flow.buffers[buffer].kept);
        flow.producers(task).all(|producer| self.has_run[producer])
            && flow.bytes(writes) <= flow.bytes(freed) + flow.bytes(reads) / SHRINKING
    }
}
