//! Spreads jobs over threads, and hands their results on in order, so that neither the output nor
//! the error that is reported depends on the number of threads.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// A thread is started only for this many instructions, which take far longer than the start.
const INSTRUCTIONS_FOR_A_THREAD: usize = 1 << 11;

/// Results that wait for those before them.
struct Queue<T, F> {
    /// The job whose result is the front of `waiting`.
    next: usize,
    waiting: VecDeque<Option<Result<T>>>,
    take: F,
    error: Option<Error>,
}

impl<T, F: FnMut(T) -> Result<()>> Queue<T, F> {
    fn put(&mut self, job: usize, result: Result<T>) {
        let at = job - self.next;
        self.waiting.resize_with(self.waiting.len().max(at + 1), || None);
        self.waiting[at] = Some(result);
        while self.error.is_none()
            && let Some(result) = self.waiting.pop_front_if(|front| front.is_some()).flatten()
        {
            self.next += 1;
            self.error = result.and_then(&mut self.take).err();
        }
    }
}

/// Runs `work` for each job of `sizes`, on up to `threads` threads that each have a state from
/// `start`, and gives each result to `take` in the jobs' order. Returns the states.
pub fn run_in_order<S: Send, T: Send>(
    sizes: &[usize],
    threads: usize,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> Result<T> + Sync,
    take: impl FnMut(T) -> Result<()> + Send,
) -> Result<Vec<S>> {
    let total: usize = sizes.iter().sum();
    let most = (total / INSTRUCTIONS_FOR_A_THREAD).min(sizes.len());
    let threads = match threads {
        _ if most < 2 => 1,
        0 => std::thread::available_parallelism().map_or(1, usize::from).min(most),
        asked => asked.min(most),
    };
    // A large job that started late would leave the other threads idle at the end.
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    if threads > 1 {
        order.sort_by_key(|&job| sizes[job] < total / threads / 8);
    }

    let taken = AtomicUsize::new(0);
    let first_failure = AtomicUsize::new(usize::MAX);
    let queue = Mutex::new(Queue { next: 0, waiting: VecDeque::new(), take, error: None });
    let serve = || {
        let mut state = start();
        while let Some(&job) = order.get(taken.fetch_add(1, Relaxed)) {
            if job < first_failure.load(Relaxed) {
                let result = work(&mut state, job);
                if result.is_err() {
                    first_failure.fetch_min(job, Relaxed);
                }
                queue.lock().unwrap_or_else(PoisonError::into_inner).put(job, result);
            }
        }
        state
    };
    let states = std::thread::scope(|scope| {
        // A thread that the system refuses only leaves more for the others.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, serve).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = serve();
        let joined = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.chain([own]).collect()
    });
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(states), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes() -> Vec<usize> {
        (0..200).map(|job| if job % 50 == 49 { 1 << 24 } else { 1 << 12 }).collect()
    }

    #[test]
    fn results_arrive_in_order() {
        for threads in [1, 2, 7] {
            let mut seen = Vec::new();
            let take = |job| {
                seen.push(job);
                Ok(())
            };
            let states = run_in_order(&sizes(), threads, || (), |(), job| Ok(job), take).unwrap();
            assert_eq!(states.len(), threads);
            assert_eq!(seen, (0..200).collect::<Vec<_>>());
        }
    }

    #[test]
    fn the_earliest_failure_is_reported() {
        let work = |(): &mut (), job: usize| match job {
            30 | 49 | 120 => Err(Error::new(job.to_string())),
            _ => Ok(()),
        };
        for threads in [1, 2, 7] {
            let error = run_in_order(&sizes(), threads, || (), work, Ok).unwrap_err();
            assert_eq!(error.message(), "30");
        }
    }
}
