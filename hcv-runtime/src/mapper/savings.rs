//! What a GPU would have saved some kernels, in this process and in earlier ones.

use crate::base::digest::digest;
use crate::base::sync::lock;
use crate::graph::Graph;
use crate::learn::record::Savings;
use crate::learn::store::DeviceStore;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

const MOST_ACCOUNTS: usize = 4096;
/// The seconds are stored again once they have changed by this much, and by this share.
const LEAST_STORED_SECONDS: f64 = 0.02;
const LEAST_STORED_SHARE: f64 = 0.25;

#[derive(Default)]
pub(super) struct Account {
    pub savings: Savings,
    /// What a GPU has saved this process, or would have.
    own_seconds: f64,
    /// The process before this one repaid a start-up, so this one probably will.
    pub is_trusted: bool,
    key: String,
    stored: Savings,
}

pub(super) struct Accounts {
    /// By kernels and not by graph, so that images of many sizes add up.
    all: Mutex<HashMap<u64, Account>>,
    store: Option<DeviceStore>,
    is_learning: bool,
}

impl Accounts {
    pub fn new(store: Option<DeviceStore>, is_learning: bool) -> Accounts {
        Accounts { all: Mutex::default(), store, is_learning }
    }

    /// No file is read or written under the lock.
    pub fn update<T>(&self, graph: &Graph, update: impl FnOnce(&mut Account) -> T) -> T {
        let kernels = Vec::from_iter(graph.stages.iter().map(|stage| stage.kernel));
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(kernels);
        let mut all = lock(&self.all);
        if !all.contains_key(&hash) {
            drop(all);
            let opened = self.open(graph);
            all = lock(&self.all);
            if all.len() > MOST_ACCOUNTS {
                all.clear();
            }
            all.entry(hash).or_insert(opened);
        }
        let account = all.get_mut(&hash).expect("it was there or has been added");
        let before = account.savings;
        let result = update(account);
        let store = self.store.as_ref().filter(|_| self.is_learning && account.savings != before);
        if let Some(store) = store.filter(|_| account.is_worth_storing()) {
            account.stored = account.savings;
            let (key, savings) = (account.key.clone(), account.savings);
            drop(all);
            // Without the file, the next process only saves up again.
            _ = store.set_savings(&key, savings);
        }
        result
    }

    fn open(&self, graph: &Graph) -> Account {
        let Some(store) = &self.store else { return Account::default() };
        let key = digest(&Vec::from_iter(graph.stages.iter().map(|stage| stage.kernel.fingerprint())).concat());
        let stored = store.savings(&key).unwrap_or_default();
        // A process that stores nothing could never withdraw its trust.
        let is_trusted = stored.repaid_start && self.is_learning;
        let savings = Savings { repaid_start: false, ..stored };
        Account { savings, own_seconds: 0.0, is_trusted, key, stored }
    }
}

impl Account {
    pub fn gain(&mut self, seconds: f64, start_up_seconds: f64) {
        self.own_seconds += seconds;
        self.savings.repaid_start |= self.own_seconds >= start_up_seconds;
    }

    fn is_worth_storing(&self) -> bool {
        let change = (self.savings.seconds - self.stored.seconds).abs();
        change >= LEAST_STORED_SECONDS.max(LEAST_STORED_SHARE * self.stored.seconds)
            || Savings { seconds: self.stored.seconds, ..self.savings } != self.stored
    }
}
