//! Earliest-finish placement of tasks on queues. It is arithmetic on plain values, and knows no device.

use crate::device::link::Link;

/// The CPU's queue. Data that is there is on the host.
pub const HOST: usize = 0;
/// Starting threads for other queues, filling their pipelines, and waiting for the last piece.
const SHARING_SECONDS: f64 = 1.2e-3;
const SHARING_FACTOR: f64 = 1.06;

pub struct Queue {
    /// Seconds of other evaluations' work.
    pub backlog: f64,
    pub link: Link,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub run: f64,
    /// Start-up and builds that are still to be paid.
    pub warm_up: f64,
}

/// Each cost is by queue, and None where the queue cannot do it.
pub struct Task {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    pub alone: Vec<Option<Cost>>,
    /// For all of the task, run in pieces.
    pub in_pieces: Vec<Option<Cost>>,
}

#[derive(Clone, Default)]
pub struct Datum {
    pub bytes: f64,
    /// The queues that hold it.
    pub places: Vec<usize>,
    /// How many evaluations have read it, or have led up to it in a loop. As many are expected to follow, and to share
    /// an upload's cost.
    pub reads: f64,
    /// The chance that it must end on the host.
    pub fetched: f64,
    pub ready: f64,
}

/// One queue's part of a shared task.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    pub queue: usize,
    pub fraction: f64,
    /// The time that this queue would need for the whole task, with its transfers overlapping its kernels.
    pub seconds: f64,
    /// The same time with the upload, the run and the download one after the other.
    pub latency: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Assignment {
    On(usize),
    Shared(Vec<Share>),
}

/// One task's place, and what decided it.
#[derive(Clone)]
pub struct Choice {
    pub assignment: Assignment,
    pub finish: f64,
    pub warm_up: f64,
    /// The data that must move first.
    pub moved: Vec<usize>,
    /// When each queue would have finished it alone.
    pub finishes_alone: Vec<Option<f64>>,
    /// The seconds for which it keeps each queue from other work.
    load: Vec<(usize, f64)>,
}

#[derive(Clone)]
pub struct Placement {
    pub choices: Vec<Choice>,
    pub finish: f64,
}

impl Assignment {
    /// The queue that starts the task and holds its results.
    pub fn owner(&self) -> usize {
        if let Assignment::On(queue) = self { *queue } else { HOST }
    }

    pub fn queues(&self) -> Vec<usize> {
        match self {
            Assignment::On(queue) => vec![*queue],
            Assignment::Shared(shares) => shares.iter().map(|share| share.queue).collect(),
        }
    }
}

impl Placement {
    pub fn warm_up(&self) -> f64 {
        self.choices.iter().map(|choice| choice.warm_up).sum()
    }

    pub fn queues(&self) -> impl Iterator<Item = usize> {
        self.choices.iter().flat_map(|choice| choice.assignment.queues())
    }

    pub fn load(&self) -> impl Iterator<Item = (usize, f64)> {
        self.choices.iter().flat_map(|choice| choice.load.iter().copied())
    }

    pub fn is_on_one_queue(&self) -> bool {
        self.choices.iter().all(|choice| {
            matches!(choice.assignment, Assignment::On(_)) && choice.assignment == self.choices[0].assignment
        })
    }
}

/// A queue that could take a share of the host's task.
struct Helper {
    share: Share,
    /// How long after the host it can start.
    delay: f64,
    /// The host's seconds that each of its seconds saves.
    relief: f64,
    warm_up: f64,
}

struct Placer<'a> {
    queues: &'a [Queue],
    data: Vec<Datum>,
    /// When each queue is free.
    free: Vec<f64>,
    /// 1 to count warm-up, and 0 to see what paying for it would bring.
    warm_up_weight: f64,
}

/// Producers come before their consumers. The host can do every task.
pub fn place(queues: &[Queue], tasks: &[Task], data: &[Datum], counts_warm_up: bool) -> Placement {
    let free = queues.iter().map(|queue| queue.backlog).collect();
    let mut placer = Placer { queues, data: data.to_vec(), free, warm_up_weight: f64::from(u8::from(counts_warm_up)) };
    let choices = Vec::from_iter(tasks.iter().map(|task| placer.place(task)));
    Placement { finish: choices.iter().map(|choice| choice.finish).fold(0.0, f64::max), choices }
}

impl Placer<'_> {
    fn place(&mut self, task: &Task) -> Choice {
        let alone =
            Vec::from_iter((0..self.queues.len()).map(|queue| Some(self.alone(task, queue, task.alone[queue]?))));
        let finishes_alone = alone.iter().map(|choice| Some(choice.as_ref()?.finish)).collect();
        let choices = alone.into_iter().flatten().chain(self.shared(task));
        let choice = choices.min_by(|a, b| a.finish.total_cmp(&b.finish)).expect("the host can do every task");
        let place = choice.assignment.owner();
        choice.assignment.queues().into_iter().for_each(|queue| self.free[queue] = choice.finish);
        choice.moved.iter().for_each(|&datum| self.data[datum].places.extend([HOST, place]));
        for &datum in &task.writes {
            (self.data[datum].places, self.data[datum].ready) = (vec![place], choice.finish);
        }
        Choice { finishes_alone, ..choice }
    }

    fn absent<'a>(&'a self, task: &'a Task, queue: usize) -> impl Iterator<Item = usize> {
        task.reads
            .iter()
            .copied()
            .filter(move |&datum| self.data[datum].bytes > 0.0 && !self.data[datum].places.contains(&queue))
    }

    /// The seconds to bring to the host what the queue lacks.
    fn gathering(&self, task: &Task, queue: usize) -> f64 {
        let away =
            self.absent(task, queue).map(|datum| &self.data[datum]).filter(|datum| !datum.places.contains(&HOST));
        away.map(|datum| datum.places.first().map_or(0.0, |&holder| self.queues[holder].link.download(datum.bytes)))
            .sum()
    }

    fn ready(&self, task: &Task) -> f64 {
        task.reads.iter().map(|&datum| self.data[datum].ready).fold(0.0, f64::max)
    }

    fn alone(&self, task: &Task, queue: usize, cost: Cost) -> Choice {
        let link = &self.queues[queue].link;
        let absent = || self.absent(task, queue);
        let up: f64 = absent().map(|datum| link.upload(self.data[datum].bytes) / (1.0 + self.data[datum].reads)).sum();
        let results = task.writes.iter().map(|&datum| &self.data[datum]);
        let down: f64 = results.map(|datum| datum.fetched * link.download(datum.bytes)).sum();
        let start = self.free[queue].max(self.ready(task)) + self.warm_up_weight * cost.warm_up;
        Choice {
            assignment: Assignment::On(queue),
            finish: start + self.gathering(task, queue) + up + cost.run + down,
            warm_up: cost.warm_up,
            moved: absent().collect(),
            finishes_alone: Vec::new(),
            // The next evaluation's upload overlaps this one's kernels and download.
            load: vec![(queue, cost.run.max(up).max(down)), (HOST, link.host_share * up)],
        }
    }

    /// All queues end together, so each takes a share in proportion to its speed. The host also copies the others'.
    fn shared(&self, task: &Task) -> Option<Choice> {
        let host = task.in_pieces[HOST]?.run;
        let start = self.free[HOST].max(self.ready(task)) + self.gathering(task, HOST);
        let helper = |queue: usize| {
            let cost = task.in_pieces[queue]?;
            let link = &self.queues[queue].link;
            let up: f64 = self.absent(task, queue).map(|datum| link.upload(self.data[datum].bytes)).sum();
            let down: f64 = task.writes.iter().map(|&datum| link.download(self.data[datum].bytes)).sum();
            let share =
                Share { queue, fraction: 0.0, seconds: cost.run.max(up).max(down), latency: up + cost.run + down };
            let delay = (self.free[queue] - start).max(0.0) + self.warm_up_weight * cost.warm_up;
            let relief = (host - link.host_share * (up + down)) / share.seconds;
            (relief > 0.0 && delay < host).then_some(Helper { share, delay, relief, warm_up: cost.warm_up })
        };
        let helpers = Vec::from_iter((HOST + 1..self.queues.len()).filter_map(helper));
        let sum = |of: &dyn Fn(&Helper) -> f64| -> f64 { helpers.iter().map(of).sum() };
        let with_host = (host + sum(&|helper| helper.delay * helper.relief)) / (1.0 + sum(&|helper| helper.relief));
        // `without` is the time if the helpers take the whole task, and the host only copies for them.
        let without =
            (1.0 + sum(&|helper| helper.delay / helper.share.seconds)) / sum(&|helper| 1.0 / helper.share.seconds);
        let copying = sum(&|helper| (without - helper.delay) * (host / helper.share.seconds - helper.relief));
        let seconds = if without < with_host { without.max(copying) } else { with_host };
        let fraction = |Helper { share, delay, .. }: &Helper| Share {
            fraction: (with_host.min(without) - delay).max(0.0) / share.seconds,
            ..share.clone()
        };
        let mut shares = Vec::from_iter(helpers.iter().map(fraction));
        let rest = 1.0 - shares.first().map(|_| shares.iter().map(|share| share.fraction).sum::<f64>())?;
        if rest > 0.02 {
            shares.insert(0, Share { queue: HOST, fraction: rest, seconds: host, latency: host });
        }
        Some(Choice {
            finish: start + SHARING_FACTOR * seconds + SHARING_SECONDS,
            warm_up: sum(&|helper| helper.warm_up),
            moved: self.absent(task, HOST).collect(),
            finishes_alone: Vec::new(),
            load: shares.iter().map(|share| (share.queue, seconds)).collect(),
            assignment: Assignment::Shared(shares),
        })
    }
}
