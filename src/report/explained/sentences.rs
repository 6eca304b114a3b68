//! What an explanation says in words.

use std::cmp::Reverse;

use itertools::{Itertools, chain};
use lazy_regex::regex;

use crate::base::{Time, grouped};
use crate::experiment::{
    Account, Basis, ExplainedKernel, Explanation, PAUSE, RECORDED_SKIPS, Saving, short_name,
};

/// A kernel with a smaller share of its GPU's kernel time is not worth recording.
const WORTH_RECORDING: f64 = 0.02;
const MOST_TO_RECORD: usize = 5;

fn pct(part: Time, whole: Time) -> String {
    match 100.0 * part.ratio(whole.max(Time::from_ps(1))) {
        pct @ (..9.95 | 99.0..) => format!("{pct:.1} %"),
        pct => format!("{pct:.0} %"),
    }
}

impl Explanation {
    pub(super) fn title(&self) -> String {
        format!("Where {} loses its GPU time", self.profile.title)
    }

    pub(super) fn kernels_of(&self, account: &Account) -> impl Iterator<Item = &ExplainedKernel> {
        let gpu = account.gpu;
        self.kernels.iter().filter(move |kernel| kernel.gpu == gpu)
    }

    /// What was found on each GPU, as sentences. The largest loss comes first.
    pub fn findings(&self) -> Vec<String> {
        let named = |account: &Account| {
            let gpu = (self.gpus.len() > 1).then(|| format!("GPU {}: ", account.gpu));
            self.findings_of(account)
                .into_iter()
                .map(move |it| gpu.clone().unwrap_or_default() + &it)
        };
        self.gpus.iter().flat_map(named).collect()
    }

    pub(super) fn findings_of(&self, account: &Account) -> Vec<String> {
        // Every recording starts with loading, which says nothing of the steps that follow.
        let start_up = if self.copies.is_some() { account.loading } else { Time::ZERO };
        let mut parts = [
            (
                (account.gaps + account.pauses).saturating_sub(start_up),
                Vec::from_iter(idle(account)),
            ),
            (account.losses.total(), self.within_kernels(account)),
            (account.communication, Vec::from_iter(communication(account))),
        ];
        parts.sort_by_key(|(time, _)| Reverse(*time));
        parts.into_iter().flat_map(|(_, sentences)| sentences).collect()
    }

    fn within_kernels(&self, account: &Account) -> Vec<String> {
        let (lost, kernel_time) = (account.losses.total(), account.kernel_time);
        let kernels = || self.kernels_of(account);
        let estimated = kernels().filter(|it| !it.basis.has_record()).map(|it| it.losses.total());
        let source = match estimated.sum::<Time>() {
            _ if kernels().all(|kernel| !kernel.basis.has_record()) => {
                " That is an estimate.".into()
            }
            Time::ZERO => String::new(),
            part => format!(" Of that, {part} is an estimate."),
        };
        let total = format!(
            "Kernels run for {kernel_time}, and lose {lost} of it ({}) to unevenly spread work.{source}",
            pct(lost, kernel_time)
        );
        let on_host = account.best_on_host.as_ref().map(|saving| {
            let helped = kernels().filter(|kernel| kernel.under(&saving.remedy).is_some());
            let helped = helped.map(|kernel| format!("`{}`", kernel.name)).join(", ");
            format!(
                "With no new kernel, use {} for {helped}: {}",
                saving.remedy,
                gain(saving, account)
            )
        });
        let best = kernels().filter_map(|kernel| Some((kernel, kernel.remedies.first()?)));
        let best = best
            .filter(|(_, saving)| !saving.is_within_noise())
            .min_by_key(|(_, saving)| Reverse(saving.saves))
            .filter(|it| !it.1.is_on_host);
        let best = best.map(|(kernel, saving)| {
            format!("In `{}`, use {}: {}", kernel.name, saving.remedy, gain(saving, account))
        });
        chain!([total], on_host, best).collect()
    }

    /// What the figures rest on, as sentences.
    pub fn assumptions(&self) -> Vec<String> {
        let any = |test: &dyn Fn(&ExplainedKernel) -> bool| self.kernels.iter().any(test);
        let has = |basis| any(&|kernel| kernel.basis == basis);
        let waits = self.gpus.iter().any(|gpu| gpu.gaps + gpu.pauses > Time::ZERO);
        let sentences = [
            (
                has(Basis::Estimate),
                "An estimate takes a launch's blocks to be equal, so it cannot see skips or imbalance.",
            ),
            (
                has(Basis::AlikeRecord),
                "A launch with no record of its own follows the most alike recorded launch of its kernel.",
            ),
            (
                has(Basis::Persistent),
                "A kernel that is named persistent, or has one block on most SMs and room for no more, is not blamed for its grid.",
            ),
            (
                any(&|kernel| kernel.basis.has_record() && !kernel.remedies.is_empty()),
                "You are taken to be free to reorder the data along any axis of a grid.",
            ),
            (any(&|kernel| kernel.losses.skip > Time::ZERO), RECORDED_SKIPS),
            (
                waits,
                "Copies and memsets count as time with no kernel. Where the card waits for the host, a faster kernel only lengthens the wait.",
            ),
        ];
        sentences.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect()
    }

    /// The command that would record the main kernels that have only estimates, if there are any.
    ///
    /// Skips and imbalance can hide in any kernel, so these are chosen by their time as well as their loss.
    pub fn record_command(&self) -> Option<String> {
        let most = self.gpus.iter().map(|gpu| gpu.kernel_time).max()?;
        let open = self.kernels.iter().filter(|kernel| {
            matches!(kernel.basis, Basis::Estimate | Basis::Unknown)
                && kernel.total >= most.scaled(WORTH_RECORDING)
        });
        // A part of a name will do, and such a part needs no quoting in any shell.
        let word = |kernel: &ExplainedKernel| {
            let name = short_name(&kernel.full_name);
            let words = regex!(r"[A-Za-z0-9_]+").find_iter(&name);
            Some(format!("--name {}", words.max_by_key(|word| word.len())?.as_str()))
        };
        let first = open.clone().take(1).filter(|kernel| !kernel.remedies.is_empty());
        let longest = open.sorted_by_key(|kernel| Reverse(kernel.total + kernel.losses.total()));
        let names = first.chain(longest).filter_map(word).unique().take(MOST_TO_RECORD).join(" ");
        (!names.is_empty()).then(|| format!("blocksim record {names} --out recording -- PROGRAM"))
    }

    pub(super) fn next_step(&self) -> Option<String> {
        Some(format!("To settle the estimates, run: {}", self.record_command()?))
    }

    pub(super) fn methods(&self) -> String {
        let recorded: u64 = self.kernels.iter().map(|kernel| kernel.recorded_launches).sum();
        format!(
            "blocksim {} read the launches: {} in all, {recorded} with a record. The span and the \
             kernels' times are as measured. A launch loses the time that it would save if its work \
             were spread evenly over the card. With a record, that comes from a discrete-event \
             model of block dispatch, fitted to the kernel's recorded launches, and each remedy has \
             a 90 % interval. Without one, it follows from the blocks on the fullest SM. Kernels \
             that run at once lose only what they leave empty together.",
            env!("CARGO_PKG_VERSION"),
            grouped(self.profile.launches.len() as u64),
        )
    }
}

fn idle(&Account { span, gaps, pauses, loading, graph_saves, .. }: &Account) -> Option<String> {
    let idle = Some(gaps + pauses).filter(|idle| *idle > Time::ZERO)?;
    let mut text =
        format!("The card is idle for {} of the span: {idle} of {span}.", pct(idle, span));
    if pauses > Time::ZERO {
        text += &format!(" Pauses of over {} ms take {pauses}.", PAUSE.as_us() / 1e3);
    }
    if loading > Time::ZERO {
        text += &format!(
            " Of that, {loading} comes before a kernel's first launch, as in starting up."
        );
    }
    if graph_saves > Time::ZERO {
        let share = pct(graph_saves, span);
        text += &format!(
            " A CUDA graph would save up to {graph_saves} of the gaps between kernels, {share} of the span."
        );
    }
    Some(text)
}

fn communication(&Account { communication, span, .. }: &Account) -> Option<String> {
    let share = pct(communication, span);
    (communication > Time::ZERO).then(|| {
        format!(
            "Communication that no other kernel hides takes {communication}, {share} of the span."
        )
    })
}

fn gain(saving: &Saving, account: &Account) -> String {
    let amount = match saving.interval_us.map(|(low, high)| [low, high].map(Time::from_us)) {
        Some([low, high]) => format!("a predicted {} ({low} to {high})", saving.saves),
        None => format!("an estimated {}", saving.saves),
    };
    let [of_kernels, of_span] =
        [account.kernel_time, account.span].map(|it| pct(saving.span_saves, it));
    format!("it saves {amount}, up to {of_kernels} of the kernel time and {of_span} of the span.")
}

impl ExplainedKernel {
    /// Its basis, for readers.
    pub(super) fn known_from(&self) -> String {
        match self.basis {
            Basis::AlikeRecord => format!("{} recorded", self.recorded_launches),
            basis => basis.name().into(),
        }
    }
}
